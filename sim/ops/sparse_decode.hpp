// From level arrays to tiles.
#pragma once

#include "sim/ops/sparse_operand.hpp"

namespace tilesim {

// Writes every tile of a tiled tensor that has the sparse one's shape and dtype.
void decode_to_dense(Lowering& lowering, const DeviceTensor& sparse, const DeviceTensor& dense,
                     const std::string& launch_name);

// The tiles that hold something, band after band.
struct FilledTiles {
  const DeviceTensor* positions = nullptr;
  const DeviceTensor* coordinates = nullptr;
  const DeviceTensor* tiles = nullptr;
  bool transposed = false;  // each tile's rows are columns of the view
  std::int64_t kept = 0;    // the N and M of tiles that are still compressed
  std::int64_t group = 0;
};

// The level arrays themselves where they have that form already; otherwise a launch decodes them.
FilledTiles filled_tiles(Lowering& lowering, const SparseOperand& operand, bool may_transpose);
// Only to compare plans by.
double guess_decode_cycles(const ChipConfig& chip, const SparseOperand& operand, bool may_transpose);

// The operand's last level, if it is N:M along the view's rows and the chip's matrix unit can take that.
const SparseLevel* structured_level(const ChipConfig& chip, const SparseOperand& operand);

}  // namespace tilesim
