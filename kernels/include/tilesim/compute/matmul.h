// Matrix products, added to Dst. The left operand goes through SrcB and the right one through SrcA.
#pragma once

#include "tilesim/compute/setup.h"

namespace ckernel {

// As on silicon, it is the init's `transpose` that sets the unpacker up to transpose each right tile.
TILESIM_API void matmul_block_init(uint32_t /*left*/, uint32_t /*right*/, uint32_t transpose = 0,
                                   uint32_t /*columns*/ = 1, uint32_t /*rows*/ = 1, uint32_t /*depth*/ = 1) {
  if (tilesim::kIsUnpack) tilesim::matmul_transposes = transpose;
  tilesim::init_unpack(tilesim::ComputeOp::Matmul);
  tilesim::init_math(tilesim::ComputeOp::Matmul);
}
TILESIM_API void matmul_init(uint32_t left, uint32_t right, uint32_t transpose = 0) {
  matmul_block_init(left, right, transpose);
}

// One step of the inner dimension: `rows` left tiles, `depth` apart, times `columns` consecutive right tiles.
TILESIM_API void matmul_block(uint32_t left, uint32_t right, uint32_t left_tile, uint32_t right_tile, uint32_t dst,
                              uint32_t /*transpose*/, uint32_t columns, uint32_t rows, uint32_t depth) {
  tilesim::on_unpack<tilesim::Trap::UnpackMatmul>(left, left_tile, right, right_tile, columns, rows, depth,
                                                  tilesim::matmul_transposes);
  tilesim::on_math<tilesim::Trap::MathMatmul>(dst, columns, rows);
}
TILESIM_API void matmul_tiles(uint32_t left, uint32_t right, uint32_t left_tile, uint32_t right_tile, uint32_t dst,
                              uint32_t transpose = 0) {
  matmul_block(left, right, left_tile, right_tile, dst, transpose, 1, 1, 1);
}

TILESIM_API void mm_block_init_short(uint32_t left, uint32_t right, uint32_t transpose = 0, uint32_t columns = 1,
                                     uint32_t rows = 1, uint32_t depth = 1) {
  matmul_block_init(left, right, transpose, columns, rows, depth);
}
TILESIM_API void mm_block_init(uint32_t left, uint32_t right, uint32_t output, uint32_t transpose = 0,
                               uint32_t columns = 1, uint32_t rows = 1, uint32_t depth = 1) {
  tilesim::configure_hardware(right, left, output);
  matmul_block_init(left, right, transpose, columns, rows, depth);
}
TILESIM_API void mm_block_init_short_with_dt(uint32_t left, uint32_t right, uint32_t old_right, uint32_t transpose = 0,
                                             uint32_t columns = 1, uint32_t rows = 1, uint32_t depth = 1) {
  reconfig_data_format_srca(old_right, right);
  matmul_block_init(left, right, transpose, columns, rows, depth);
}
TILESIM_API void mm_block_init_short_with_both_dt(uint32_t left, uint32_t right, uint32_t old_left, uint32_t old_right,
                                                  uint32_t transpose = 0, uint32_t columns = 1, uint32_t rows = 1,
                                                  uint32_t depth = 1) {
  reconfig_data_format(old_right, right, old_left, left);
  matmul_block_init(left, right, transpose, columns, rows, depth);
}

TILESIM_API void mm_init(uint32_t left = 0, uint32_t right = 1, uint32_t output = tt::c_16, uint32_t transpose = 0) {
  mm_block_init(left, right, output, transpose);
}
TILESIM_API void mm_init_short(uint32_t left = 0, uint32_t right = 1, uint32_t transpose = 0) {
  matmul_init(left, right, transpose);
}
TILESIM_API void mm_init_short_with_dt(uint32_t left, uint32_t right, uint32_t old_right, uint32_t transpose = 0) {
  mm_block_init_short_with_dt(left, right, old_right, transpose);
}

}  // namespace ckernel
