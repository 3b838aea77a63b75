// What sparse operands gain, as tables for a terminal.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

// A row for each step that has a sparse input; empty if none has.
std::string render_sparsity(const Json& report, const Painter& paint);

// One matrix in several formats: a step for each, with its name under "format" and the dense one first.
std::string render_formats(const Json& report, const Painter& paint);

}  // namespace tilesim
