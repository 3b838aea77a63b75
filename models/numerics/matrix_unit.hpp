// The matrix unit's work on whole tiles, as matrix_definition.hpp defines it, for operands of any size.
// The functions on floats return how many totals they misnormalised.
#pragma once

#include "models/numerics/commands.hpp"
#include "models/numerics/matrix_definition.hpp"
#include "models/numerics/tile_buffer.hpp"

namespace tilesim::numerics {

// Adds `rows` rows of left * right, from `first_row`, to Dst. The left operand is SrcB.
int multiply_rows(const TileWords& left, const TileWords& right, std::uint32_t first_row, std::uint32_t rows,
                  const Arithmetic& arithmetic, TileWords& dst);
void multiply_integer_tiles(const TileWords& left, const TileWords& right, int phases, TileWords& dst);

// Adds a op b to Dst.
int combine_any_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                      TileWords& dst);
void combine_integer_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, int phases, TileWords& dst);

// Into a 32-bit Dst a copy is an addition of zero, which makes NaN infinity.
void saturate_nans(TileWords& tile);

void broadcast(abi::Broadcast kind, TileWords& tile);

// Folds a tile into the results that Dst holds. A maximum ignores what a `cleared` Dst holds.
int reduce_tile(const MathReduce& command, const TileWords& tile, const TileWords& scaler, const Arithmetic& arithmetic,
                bool cleared, TileWords& dst);

}  // namespace tilesim::numerics
