// The report as JSON: what --json prints, and what every other rendering is made from.
#pragma once

#include <cmath>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "sim/report/report.hpp"

namespace tilesim {

using Json = nlohmann::ordered_json;

inline constexpr int kReportVersion = 1;

// {"steps": [...], "findings": [...]}. `maps` adds the figures of each core, link and bank.
Json to_json(const ProgramReport& report, const ChipConfig& chip, bool maps);
Json to_json(ChipConfig chip);

// The whole report of a workload, from those of its programs.
Json assemble_report(const std::string& workload, std::vector<Json> programs, const ChipConfig& chip, bool timing_only);
// The report of a run that could not start.
Json failed_report(const Error& error);

// Figures are reported to a precision that means something.
inline double rounded(double value, double steps = 1e4) { return std::round(value * steps) / steps; }

Status status_of(const Json& report_or_step);
// Null if none took a cycle.
const Json* longest_step(const Json& steps);
// Text that is not UTF-8 is mended rather than refused.
std::string dump_json(const Json& value);

}  // namespace tilesim
