// NoC traces of the tt-metal profiler, as programs that make the same calls again.
#pragma once

#include <string>

#include "models/config/chip_config.hpp"
#include "sim/program/program.hpp"

namespace tilesim {

// Whether a .json file holds an array, as a trace does, and not a descriptor's object.
bool is_noc_trace(const std::string& path);

// Keeps each processor's order of calls and nothing of their times.
Program read_noc_trace(const std::string& path, const ChipConfig& chip);

}  // namespace tilesim
