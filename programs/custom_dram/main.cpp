// custom_dram WORKLOAD ROW_MISS_NS: runs a workload on a Wormhole whose banks are RowBufferDram, and prints the
// report as JSON.
#include <iostream>
#include <nlohmann/json.hpp>

#include "models/config/load_config.hpp"
#include "row_buffer_dram.hpp"
#include "sim/readers/workload.hpp"
#include "sim/runtime/run_workload.hpp"
#include "sim/runtime/shape_rule.hpp"

int main(int argc, char** argv) try {
  using namespace tilesim;
  if (argc != 3) throw std::invalid_argument("usage: custom_dram WORKLOAD ROW_MISS_NS");
  const double row_miss_ns = std::stod(argv[2]);

  WorkloadRun run{.name = argv[1]};
  run.make_bank = [&](const char* name, const ChipConfig& config, int /*bank*/) {
    return std::make_unique<RowBufferDram>(name, config.dram, row_miss_ns);
  };
  const ChipConfig chip = load_config("wormhole_n150");
  const Json report = run_workload(read_workload(argv[1], {.shape_rule = shape_in_mlir}, chip), chip, run);
  std::cout << dump_json(report);
  return static_cast<int>(status_of(report));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
