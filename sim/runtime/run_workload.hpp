// Runs all the programs of a workload and gathers their reports.
#pragma once

#include <string>

#include "models/chip/chip.hpp"
#include "sim/program/program.hpp"
#include "sim/report/json_report.hpp"
#include "sim/runtime/run_options.hpp"

namespace tilesim {

struct WorkloadRun {
  std::string name;  // for the report
  RunOptions options;
  bool maps = true;  // report each core, link and bank
  DramFactory make_bank;
};

// For the tensors of its largest program.
std::int64_t most_host_bytes(const Workload& workload, const ChipConfig& config);

// Several programs run side by side in processes of their own, unless there are listeners.
Json run_workload(const Workload& workload, const ChipConfig& config, const WorkloadRun& run);

}  // namespace tilesim
