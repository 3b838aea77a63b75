#include "sim/readers/workload.hpp"

#include <set>

#include "models/interface/files.hpp"
#include "sim/readers/descriptor.hpp"
#include "sim/readers/mlir_reader.hpp"
#include "sim/readers/noc_trace.hpp"
#include "sim/readers/trace_table.hpp"

namespace tilesim {
namespace {

// Has `option` change the tensor of that name in every program.
template <class Change>
void change_tensor(Workload& workload, const char* option, const std::string& name, const Change& change) {
  std::set<std::string> known;
  bool found = false;
  for (Program& program : workload) {
    for (TensorDeclaration& tensor : program.tensors) {
      known.insert(tensor.name);
      if (tensor.name != name) continue;
      change(tensor);
      found = true;
    }
    found |= program.refusal && workload.size() == 1;
  }
  if (!found)
    throw bad_input("{} names tensor '{}', which the workload does not declare; {}", option, name,
                    suggest(name, {known.begin(), known.end()}));
}

Workload descriptor_with_inputs(const std::string& path, const ReadOptions& options) {
  Workload workload{read_descriptor(path, options)};
  for (const auto& input : options.inputs) {
    change_tensor(workload, "--input", input.first, [&](TensorDeclaration& tensor) { tensor.file = input.second; });
  }
  return workload;
}

Workload read_by_kind(const std::string& path, const ReadOptions& options, const ChipConfig& chip) {
  const std::string extension = extension_of(path);
  const bool is_table = extension == ".md" || extension == ".txt";
  const bool is_trace = extension == ".json" && is_noc_trace(path);
  const bool is_descriptor = !is_trace && (extension == ".yaml" || extension == ".yml" || extension == ".json");
  const auto refuse_if = [&](bool misplaced, const char* message) {
    if (misplaced) throw bad_input("{}", message).at({path});
  };
  refuse_if(
      !is_table && !is_trace && !is_descriptor && extension != ".mlir",
      "unknown kind of workload; name a descriptor or NoC trace (.yaml, .json), a table (.md, .txt) or an .mlir file");
  refuse_if(!is_table && (options.first_line != 1 || options.last_line != INT_MAX), "--lines is for op-trace tables");
  refuse_if(extension != ".mlir" && !options.function.empty(), "--function is for MLIR files");
  refuse_if(extension != ".mlir" && !options.shapes.empty(),
            "--shape is for MLIR files; this one states its own shapes");
  refuse_if(!is_descriptor && !options.overrides.empty(), "only a descriptor has 'steps' and 'tensors' keys to vary");
  refuse_if(is_trace && !options.inputs.empty(), "a NoC trace has no tensors for --input");
  if (is_table) return read_trace_table(path, options);
  if (is_trace) return {read_noc_trace(path, chip)};
  if (!is_descriptor) return read_mlir(path, options);
  return descriptor_with_inputs(path, options);
}

}  // namespace

Workload read_workload(const std::string& path, const ReadOptions& options, const ChipConfig& chip) {
  Workload workload = read_by_kind(path, options, chip);
  for (const auto& density : options.densities) {
    change_tensor(workload, "--density", density.first,
                  [&](TensorDeclaration& tensor) { tensor.density = density.second; });
  }
  return workload;
}

}  // namespace tilesim
