// The vector unit's routines on whole tiles of Dst words.
#pragma once

#include <array>
#include <cstdint>

#include "models/numerics/commands.hpp"

namespace tilesim::numerics {

// Tiles are 64-byte aligned, in face order, and may alias. An operand is null where the routine does not take it or
// it is Sfpu::kScalar. Without `dst_32bit` a float result is rounded to bf16, as Dst holds no more.
void run_sfpu(const Sfpu& command, const std::array<const std::uint32_t*, 3>& operands, std::uint32_t* result,
              bool dst_32bit);

}  // namespace tilesim::numerics
