// What changed from one report to another.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

// Reads both files. The result has the totals, the config keys that differ, each pair of steps, and the findings
// that only one side has.
Json diff_reports(const std::string& path_a, const std::string& path_b);

std::string render_diff(const Json& diff, const Painter& paint);

}  // namespace tilesim
