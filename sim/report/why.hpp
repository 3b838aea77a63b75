// A step's statistics in plain words.
#pragma once

#include <string>

#include "sim/report/report.hpp"

namespace tilesim {

// What set its pace, what would limit it next, and how much room DRAM had to spare.
std::string why_so_long(const StepReport& step, const ChipConfig& chip);

}  // namespace tilesim
