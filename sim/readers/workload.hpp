// Any workload file, by its kind.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

Workload read_workload(const std::string& path, const ReadOptions& options);

}  // namespace tilesim
