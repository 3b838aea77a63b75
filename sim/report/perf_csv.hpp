// A report as the CSV of tt-metal's profiler, which tt-perf-report reads: a row for each launch.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"

namespace tilesim {

std::string render_perf_csv(const Json& report);

}  // namespace tilesim
