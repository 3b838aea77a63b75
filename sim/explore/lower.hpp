// Writes out the kernel-level programs that a workload becomes.
#pragma once

#include <string>
#include <vector>

#include "sim/report/json_report.hpp"
#include "sim/runtime/run_workload.hpp"

namespace tilesim {

// Runs each program, and writes its program.yaml, with what that needs, in `run.options.out`: in a folder of its own
// if there are several. Returns the report of the runs, and lists the descriptors in `written`.
Json lower_workload(const Workload& workload, const ChipConfig& chip, const WorkloadRun& run,
                    std::vector<std::string>& written);

}  // namespace tilesim
