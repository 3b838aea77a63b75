// One page that needs nothing else: the data as JSON, and the scripts in assets/ that draw it.
#pragma once

#include <string>

#include "sim/report/json_report.hpp"

namespace tilesim {

// Takes in the kernel sources that the report's findings and lines name.
std::string render_run_page(const Json& report);
// {"title", "keys", "cost", "config", "points"}; each point has the config keys in which it differs.
std::string render_sweep_page(const Json& sweep);

}  // namespace tilesim
