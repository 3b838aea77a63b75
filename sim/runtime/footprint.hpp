// How much memory a program will take, known before it runs.
#pragma once

#include "sim/runtime/plan.hpp"

namespace tilesim {

// The most bytes that its tensors hold at once, with those that its larger ops make for themselves.
// A sparse tensor does not count, since its size is not known until its data is.
std::int64_t peak_bytes(const Program& program, const Plan& plan, const ChipConfig& chip);

}  // namespace tilesim
