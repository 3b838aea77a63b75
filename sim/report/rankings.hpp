// Where the time of a run of many steps goes.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

// The slowest steps, and every kind of op, by time. Empty for a run of a few steps or of one kind of op.
std::string render_rankings(const Json& report, const Painter& paint);

}  // namespace tilesim
