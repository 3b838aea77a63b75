#include "sim/explore/kernel_sources.hpp"

#include <algorithm>
#include <sstream>

#include "sim/runtime/kernel_cache.hpp"
#include "sim/runtime/resources.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const fs::path& path) { return fs::absolute(path.empty() ? "." : path).lexically_normal(); }

std::vector<std::string> included_names(const fs::path& file) {
  std::vector<std::string> names;
  std::istringstream lines(read_binary_file(file).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t open = line.find_first_of("\"<"), close = line.find_first_of("\">", open + 1);
    if (open == std::string::npos || close == std::string::npos) continue;
    std::string directive = line.substr(0, open);
    std::erase_if(directive, [](char letter) { return letter == ' ' || letter == '\t'; });
    if (directive.ends_with("#include")) names.push_back(line.substr(open + 1, close - open - 1));
  }
  return names;
}

void add_with_headers(const fs::path& file, KernelSources& sources) {
  // Links may give one file endless names.
  constexpr std::size_t kMostFiles = 2000;
  if (sources.files.size() >= kMostFiles || std::ranges::count(sources.files, file) > 0) return;
  sources.files.push_back(file);
  std::vector<fs::path> folders = sources.include_paths;
  folders.insert(folders.begin(), file.parent_path());
  for (const std::string& name : included_names(file)) {
    const auto holder = std::ranges::find_if(folders, [&](const fs::path& folder) {
      std::error_code missing;
      return fs::is_regular_file(folder / name, missing);
    });
    if (holder != folders.end()) add_with_headers(full_path(*holder / name), sources);
  }
}

}  // namespace

KernelSources sources_of(const KernelSpec& kernel) {
  KernelSources sources;
  for (const std::string& folder : kernel.include_paths) sources.include_paths.push_back(full_path(folder));
  if (kernel.builtin) sources.include_paths.push_back(full_path(resource_folder() + "/kernels/builtin"));
  sources.main = full_path(kernel.builtin ? sources.include_paths.back() / kernel.source : fs::path(kernel.source));
  add_with_headers(sources.main, sources);
  return sources;
}

std::vector<std::string> files_named_by(const Program& program) {
  std::vector<std::string> files;
  for (const TensorDeclaration& tensor : program.tensors) {
    files.push_back(tensor.file);
    if (tensor.expect) files.push_back(tensor.expect->file);
  }
  for (const Step& step : program.steps) {
    const auto* kernels = std::get_if<KernelProgram>(&step.work);
    if (!kernels) continue;
    for (const KernelSpec& kernel : kernels->kernels) {
      if (!kernel.builtin) std::ranges::copy(sources_of(kernel).files, std::back_inserter(files));
    }
  }
  std::erase(files, "");
  return files;
}

}  // namespace tilesim
