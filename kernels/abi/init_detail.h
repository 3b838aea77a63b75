// The last operand of Trap::Init: what an init prepared, for the checker to compare with the calls that follow.
#pragma once

#include "traps.h"

namespace tilesim::abi {

constexpr uint32_t copy_detail(Broadcast broadcast) { return static_cast<uint32_t>(broadcast); }
constexpr uint32_t binary_detail(BinaryOp op, Broadcast broadcast) {
  return static_cast<uint32_t>(op) << 4 | static_cast<uint32_t>(broadcast);
}
constexpr uint32_t reduce_detail(ReduceOp op, ReduceDim dim) {
  return static_cast<uint32_t>(op) << 4 | static_cast<uint32_t>(dim);
}
// For ComputeOp::Sfpu it is the SfpuRoutine.

// Of the one full init that must not be repeated.
inline constexpr uint32_t kStartupDetail = 1;

}  // namespace tilesim::abi
