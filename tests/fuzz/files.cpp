// The targets that take their bytes as a user's file. They write it in the working directory.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "models/config/load_config.hpp"
#include "sim/explore/sweep_plan.hpp"
#include "sim/readers/matrix_market.hpp"
#include "sim/readers/npy.hpp"
#include "sim/readers/workload.hpp"
#include "sim/report/diff.hpp"
#include "sim/runtime/footprint.hpp"
#include "sim/runtime/run_program.hpp"
#include "tests/fuzz/targets.hpp"

namespace tilesim::fuzz {
namespace {

// Larger inputs are legal too, but would slow the search and pass for hangs.
constexpr std::int64_t kMostTensorBytes = 1 << 18;
constexpr std::int64_t kMostElements = 1 << 16;
constexpr Cycle kMostCycles = 200'000;
constexpr int kMostRouters = 256;

// A user's kernel would spend its time in the compiler.
bool needs_compiler(const Step& step) {
  const auto* program = std::get_if<KernelProgram>(&step.work);
  return program && !std::ranges::all_of(program->kernels, &KernelSpec::builtin);
}

// The allocator turns down at once what the chip cannot hold, so that is quick too.
bool is_quick(const Program& program, const ChipConfig& chip) {
  const Plan plan = plan_program(program);
  const auto is_large_and_sparse = [](const auto& named) {
    const TensorDeclaration& tensor = named.second.declaration;
    return (tensor.spec.encoding || tensor.density) && element_count(tensor.spec.shape) > kMostElements;
  };
  const std::int64_t bytes = peak_bytes(program, plan, chip);
  return (bytes <= kMostTensorBytes || bytes > 2 * chip.dram.banks * chip.dram.bank_bytes) &&
         std::ranges::none_of(plan.tensors, is_large_and_sparse) && std::ranges::none_of(program.steps, needs_compiler);
}

void read_and_run(const std::string& path, Chip& chip) { run_if_quick(read_workload(path, {}, chip.config()), chip); }

}  // namespace

std::string saved_as(const std::string& name, std::string_view bytes) {
  // Some file systems wait for the disk when a file is overwritten.
  std::remove(name.c_str());
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

void run_if_quick(const Workload& workload, Chip& chip) {
  for (const Program& program : workload) {
    if (program.refusal || !is_quick(program, chip.config())) continue;
    dump_json(
        to_json(run_program(program, chip, {.timing_only = true, .max_cycles = kMostCycles}), chip.config(), false));
  }
}

Chip& small_chip() {
  static Chip chip(load_config(kDefaultPreset, {{"grid", "2x2"}, {"dram.banks", "2"}, {"dram.bank_bytes", "4194304"}}));
  return chip;
}

void descriptor(std::string_view bytes) { read_and_run(saved_as("input.yaml", bytes), small_chip()); }

void table(std::string_view bytes) { read_and_run(saved_as("input.md", bytes), small_chip()); }

void noc_trace(std::string_view bytes) { read_and_run(saved_as("input.json", bytes), small_chip()); }

void config(std::string_view bytes) {
  static const std::string workload = saved_as("workload.yaml", R"(
tensors: {a: {shape: [64, 64], dtype: bf16}, b: {memory: l1}}
steps: [{op: matmul, inputs: [a, a], output: b}, {op: exp, inputs: [b], output: c}])");
  const ChipConfig config = load_config(saved_as("input.yaml", bytes));
  if (config.floorplan.routers.x * config.floorplan.routers.y > kMostRouters) return;
  Chip chip(config);
  read_and_run(workload, chip);
}

void npy(std::string_view bytes) { read_npy(saved_as("input.npy", bytes)); }

void mtx(std::string_view bytes) { read_matrix_market(saved_as("input.mtx", bytes)); }

void sweep(std::string_view bytes) {
  SweepPlan plan;
  plan.add_files({saved_as("input.yaml", bytes)});
  plan.points();
}

void report(std::string_view bytes) {
  static const std::string other = saved_as("other.json", R"({"version": 1, "status": "ok", "cycles": 9, "ns": 9.0,
      "steps": [{"op": "typecast", "name": "y", "status": "ok", "cycles": 9, "ns": 9.0}]})");
  const std::string path = saved_as("input.json", bytes);
  for (const Json& diff : {diff_reports(path, other), diff_reports(other, path)}) render_diff(diff, Painter(-1));
}

}  // namespace tilesim::fuzz
