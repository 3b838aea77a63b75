// Findings, printed lines and profiler zones, as text.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

std::string render_kernel_messages(const Json& report, const Painter& paint);

}  // namespace tilesim
