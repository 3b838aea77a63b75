#include "sim/explore/lowering_recorder.hpp"

#include <algorithm>

#include "models/interface/files.hpp"
#include "sim/explore/kernel_sources.hpp"
#include "sim/readers/npy.hpp"
#include "sim/runtime/kernel_cache.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDataFolder = "data";
constexpr const char* kBuiltinFolder = "kernels";
constexpr const char* kUsersFolder = "user_kernels";

std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int count = 2; !taken.insert(name).second; ++count) name = fmt::format("{}.{}", wanted, count);
  return name;
}

template <class Change>
void rename_tensors(KernelProgram& program, const Change& renamed) {
  const auto rename = [&](std::string& name) {
    if (!name.empty()) name = renamed(name);
  };
  const auto rename_all = [&](Arguments& arguments) {
    for (Argument& argument : arguments) rename(argument.tensor);
  };
  for (KernelSpec& kernel : program.kernels) {
    rename_all(kernel.compile_time_args);
    rename_all(kernel.common_runtime_args);
    for (auto& [name, argument] : kernel.named_compile_time_args) rename(argument.tensor);
    for (auto& [name, tensor] : kernel.bindings.tensors) rename(tensor);
    for (auto& [core, arguments] : kernel.runtime_args) rename_all(arguments);
  }
  for (CbSpec& cb : program.cbs) rename(cb.buffer);
}

// An op may leave a kernel or a buffer without cores, or give arguments to a core that does not run the kernel.
void drop_unused_parts(KernelProgram& program) {
  const auto has_no_cores = [](const auto& part) { return part.cores.empty(); };
  std::erase_if(program.kernels, has_no_cores);
  std::erase_if(program.cbs, has_no_cores);
  std::erase_if(program.semaphores, has_no_cores);
  for (KernelSpec& kernel : program.kernels) {
    const std::vector<Coord> listed = cores_in(kernel.cores);
    const std::set<Coord> cores(listed.begin(), listed.end());
    std::erase_if(kernel.runtime_args, [&](const auto& entry) { return !cores.contains(entry.first); });
  }
}

// The innermost folder that holds every one of the files, so that copies keep their places relative to each other.
fs::path common_folder(const KernelSources& sources) {
  fs::path folder = sources.main.parent_path();
  const auto is_outside = [&](const fs::path& path) { return *path.lexically_relative(folder).begin() == ".."; };
  while (std::ranges::any_of(sources.files, is_outside) || std::ranges::any_of(sources.include_paths, is_outside))
    folder = folder.parent_path();
  return folder;
}

}  // namespace

bool LoweringRecorder::writes_to(const std::string& subfolder) {
  return subfolder == kExpectedFolder || subfolder == kDataFolder || subfolder == kBuiltinFolder ||
         subfolder.starts_with(kUsersFolder);
}

void LoweringRecorder::placed(const DeviceTensor& tensor, const DeviceTensor* base) {
  Tensor own{{.name = tensor.name, .spec = tensor.spec}, base ? tensors_[numbers_.at(base)].base : tensors_.size()};
  // Tensors would come to L1 in another order, and might leave too little for the buffers that were sized to fit.
  if (!base && tensor.spec.memory != Memory::Dram) own.declaration.address = tensor.address;
  numbers_[&tensor] = tensors_.size();
  tensors_.push_back(std::move(own));
}

void LoweringRecorder::loaded(const DeviceTensor& tensor, Padding padding) {
  TensorDeclaration& declaration = tensors_[numbers_.at(&tensor)].declaration;
  declaration.file = fmt::format("{}/{}.npy", kDataFolder, claim_name(safe_file_name(tensor.name), data_files_));
  declaration.padding = padding;
  write_npy(folder_ / declaration.file, tensor);
}

void LoweringRecorder::launching(const LaunchContext& launch, Observers& /*observers*/) {
  KernelProgram program = launch.program;
  drop_unused_parts(program);
  for (KernelSpec& kernel : program.kernels) copy_sources(kernel);
  rename_tensors(program, [&](const std::string& name) {
    const std::size_t number = numbers_.at(&launch.memory.find(name));
    tensors_[number].is_named = tensors_[tensors_[number].base].is_named = true;
    return std::to_string(number);
  });
  steps_.push_back({std::move(program)});
}

fs::path LoweringRecorder::folder_for_sources(const fs::path& root, bool builtin) {
  if (builtin) return kBuiltinFolder;
  const std::string name =
      source_folders_.empty() ? kUsersFolder : fmt::format("{}_{}", kUsersFolder, source_folders_.size() + 1);
  return source_folders_.try_emplace(root, name).first->second;
}

void LoweringRecorder::copy_sources(KernelSpec& kernel) {
  const KernelSources sources = sources_of(kernel);
  const fs::path root = common_folder(sources), copy = folder_for_sources(root, kernel.builtin);
  const auto moved = [&](const fs::path& path) {
    return path == root ? copy : (copy / path.lexically_relative(root)).lexically_normal();
  };
  for (const fs::path& file : sources.files) {
    if (!copied_.insert(moved(file)).second) continue;
    const std::optional<std::string> text = read_binary_file(file);
    if (!text) throw bad_input("cannot read the kernel's source").at({file});
    write_file(folder_ / moved(file), *text);
  }
  kernel.source = moved(sources.main);
  kernel.builtin = false;
  kernel.include_paths.clear();
  for (const fs::path& folder : sources.include_paths) kernel.include_paths.push_back(moved(folder));
}

// Returns, by tensor, the name under which the run wrote it. A name means the last tensor that had it.
std::map<std::size_t, std::string> LoweringRecorder::expect_results(const std::set<std::string>& outputs) {
  std::map<std::string, std::size_t> last_with_name;
  for (std::size_t number = 0; number < tensors_.size(); ++number)
    last_with_name[tensors_[number].declaration.name] = number;
  std::vector<Result> candidates;
  candidates.reserve(outputs.size());
  for (const std::string& name : outputs) candidates.push_back({name, name});

  std::map<std::size_t, std::string> results;
  for (const Result& result : source_.results.value_or(candidates)) {
    const std::string file = fmt::format("{}/{}.npy", kExpectedFolder, safe_file_name(result.file));
    if (!last_with_name.contains(result.tensor) || !fs::exists(folder_ / file)) continue;
    std::size_t number = last_with_name[result.tensor];
    if (!tensors_[tensors_[number].base].is_named) continue;
    // A function may return one value twice.
    if (results.contains(number)) {
      tensors_.push_back({{.spec = tensors_[number].declaration.spec}, tensors_[number].base});
      number = tensors_.size() - 1;
    }
    tensors_[number].is_named = true;
    tensors_[number].declaration.expect = {file};
    results[number] = result.file;
  }
  return results;
}

// Results have first claim on their names, so that --out writes the same files as for the workload.
void LoweringRecorder::choose_names(const std::map<std::size_t, std::string>& results) {
  std::set<std::string> taken;
  for (const auto& [number, name] : results) tensors_[number].declaration.name = claim_name(name, taken);
  for (std::size_t number = 0; number < tensors_.size(); ++number) {
    std::string& name = tensors_[number].declaration.name;
    if (tensors_[number].is_named && !results.contains(number)) name = claim_name(name, taken);
  }
}

Program LoweringRecorder::take_program(const std::set<std::string>& outputs) {
  choose_names(expect_results(outputs));
  Program program{.steps = std::move(steps_)};
  for (Step& step : program.steps) {
    rename_tensors(std::get<KernelProgram>(step.work),
                   [&](const std::string& number) { return tensors_[std::stoul(number)].declaration.name; });
  }
  for (const Tensor& tensor : tensors_) {
    if (!tensor.is_named) continue;
    TensorDeclaration& declaration = program.tensors.emplace_back(tensor.declaration);
    if (const Tensor& base = tensors_[tensor.base]; &base != &tensor) declaration.view_of = base.declaration.name;
  }
  return program;
}

}  // namespace tilesim
