// The report as a person reads it in a terminal.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

// The table of steps and the totals, for standard output.
std::string render_summary(const Json& report, const Painter& paint);
// The findings, and why any step did not succeed, for standard error.
std::string render_problems(const Json& report, const Painter& paint);

}  // namespace tilesim
