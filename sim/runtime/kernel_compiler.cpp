#include "sim/runtime/kernel_compiler.hpp"

#include <algorithm>
#include <filesystem>

#include "models/interface/files.hpp"
#include "models/interface/memory_file.hpp"
#include "models/interface/process.hpp"
#include "sim/runtime/kernel_cache.hpp"
#include "sim/runtime/kernel_defines.hpp"
#include "sim/runtime/kernel_diagnostics.hpp"
#include "sim/runtime/resources.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::string full_path(const std::string& path) { return fs::absolute(path.empty() ? "." : path).string(); }

std::string flags_file() { return resource_folder() + "/compiler.flags"; }
std::string runtime_object() { return resource_folder() + "/runtime.o"; }
std::string linker_script() { return resource_folder() + "/kernels/runtime/kernel.ld"; }

Words compile_command(const KernelSpec& spec, const std::map<std::string, std::string>& defines,
                      bool with_standard_headers) {
  // However this process ends, `timeout` hears of it, and stops the compiler's processes too.
  Words command{"setpriv", "--pdeathsig=TERM", "timeout", "600"};
  // A source that sends the compiler into an endless expansion meets the limits. Its messages are read in English.
  command.insert(command.end(), {"prlimit", "--cpu=60", "--as=4000000000", "--fsize=200000000", "env", "LC_ALL=C"});
  command.insert(command.end(), {TILESIM_KERNEL_COMPILER, "-iprefix", resource_folder() + "/", "@" + flags_file()});
  for (const auto& [name, value] : defines) command.push_back(fmt::format("-D{}={}", name, value));
  // The vendor's own headers may lie on the include paths, so these are searched after ours.
  command.insert(command.end(), {"-iprefix", ""});
  for (const std::string& folder : spec.include_paths)
    command.insert(command.end(), {"-iwithprefixbefore", full_path(folder)});
  // Last, so that copies of the built-in kernels' headers come before the originals.
  command.insert(command.end(), {"-iwithprefixbefore", resource_folder() + "/kernels/builtin"});
  command.insert(command.end(), {"-fmax-errors=10", "-include", "tilesim/prelude.h"});
  if (with_standard_headers) command.insert(command.end(), {"-include", "tilesim/standard_library.h"});
  std::string main_file = full_path(spec.source);
  if (defines.contains(kEntryCallMacro)) {
    command.insert(command.end(), {"-include", main_file});
    main_file = resource_folder() + "/kernels/include/tilesim/named_entry.h";
  }
  command.insert(command.end(),
                 {"-x", "c++", main_file, "-x", "none", runtime_object(), "-T", linker_script(), "-lgcc"});
  return command;
}

std::string cache_key(const Words& command) {
  std::error_code missing;
  const fs::file_time_type installed = fs::last_write_time(TILESIM_KERNEL_COMPILER, missing);
  if (missing) throw bad_input("cannot find {}; install gcc-riscv64-unknown-elf", TILESIM_KERNEL_COMPILER);
  std::string key = std::to_string(installed.time_since_epoch().count());
  for (const std::string& word : command) key += fmt::format("\n{}", word);
  return key;
}

// The files named by a rule in Make's syntax.
Words prerequisites(std::string_view rule) {
  Words files(1);
  for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (rule[i] != ' ' && rule[i] != '\n' && pair != "\\\n") {
      files.back() += rule[i];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  std::erase(files, "");
  return files;
}

// Where a new header would be found ahead of one of those that came from an include path.
Words shadowing_paths(const KernelSpec& spec, const Words& files) {
  Words ahead{fs::path(full_path(spec.source)).parent_path()}, paths;
  for (const std::string& include_path : spec.include_paths) {
    const std::string folder = full_path(include_path);
    for (const std::string& file : files) {
      if (!file.starts_with(folder)) continue;
      for (const std::string& earlier : ahead) paths.push_back(earlier + "/" + file.substr(folder.size()));
    }
    ahead.push_back(folder);
  }
  return paths;
}

bool changed_since(const Words& files, fs::file_time_type start) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    std::error_code missing;
    const fs::file_time_type written = fs::last_write_time(file, missing);
    return missing || (written >= start && written <= fs::file_time_type::clock::now());
  });
}

}  // namespace

std::string compile_kernel(const KernelRequest& request, Processor processor, const ChipConfig& chip) {
  const KernelSpec& spec = *request.spec;
  const std::map<std::string, std::string> defines =
      kernel_defines(request, read_text_file(spec.source), processor, chip);
  const KernelCacheEntry entry(cache_key(compile_command(spec, defines, false)));
  if (std::optional<std::string> elf = entry.load()) return *std::move(elf);

  const MemoryFile rule, output;
  const fs::file_time_type start = fs::file_time_type::clock::now();
  const auto compile = [&](bool with_standard_headers) {
    Words command = compile_command(spec, defines, with_standard_headers);
    command.insert(command.end(), {"-MMD", "-MT", "kernel", "-MF", rule.path(), "-o", output.path()});
    return run_process(command);
  };
  ProcessResult result = compile(false);
  // They take several times longer to compile than the whole API, so only kernels that need them get them.
  if (!result.succeeded && lacks_standard_headers(result.errors)) result = compile(true);
  if (!result.succeeded) {
    throw compile_error(spec, result.errors, [&] {
      Words command = compile_command(spec, defines, false);
      command.emplace_back("-E");
      return run_process(command).output;
    });
  }

  std::string elf = output.contents();
  Words files = prerequisites(rule.contents());
  files.insert(files.end(), {flags_file(), runtime_object(), linker_script()});
  if (!changed_since(files, start)) {
    std::ranges::move(shadowing_paths(spec, files), std::back_inserter(files));
    entry.store(elf, files);
  }
  return elf;
}

}  // namespace tilesim
