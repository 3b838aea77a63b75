// Any workload file, by its kind.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

// Only a NoC trace, whose coordinates are a chip's own, depends on the chip.
Workload read_workload(const std::string& path, const ReadOptions& options, const ChipConfig& chip);

}  // namespace tilesim
