// The matrix unit's float arithmetic on the host's own float instructions. It gives the definition's bits, and hands
// values near overflow or underflow back to matrix_unit.hpp. Both functions return how many totals they misnormalised.
#pragma once

#include <span>

#include "models/numerics/commands.hpp"
#include "models/numerics/matrix_definition.hpp"
#include "models/numerics/unpacker.hpp"

namespace tilesim::numerics {

// Adds each left operand times each right one to a row-major block of Dst tiles.
int multiply_block(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
                   std::span<const TileBuffer> dst);

// Adds a op b to Dst.
int combine_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                  TileWords& dst);

}  // namespace tilesim::numerics
