// Compute calls that the vendor's API lacks: they take at run time what it takes as template arguments or by name,
// so that one compiled kernel serves many ops. The inits are short ones.
#pragma once

#include "tilesim/compute.h"
#include "tilesim/compute/reduce.h"

TILESIM_API void sfpu_op_init(uint32_t call) { tilesim::init_math(tilesim::ComputeOp::Sfpu, call & 0xff); }

// `call` is an abi::sfpu_call(); a, b and c are Dst indices, or abi::kSfpuScalar for the word p0.
TILESIM_API void sfpu_op(uint32_t call, uint32_t dst, uint32_t a, uint32_t b = 0, uint32_t c = 0, uint32_t p0 = 0,
                         uint32_t p1 = 0, uint32_t p2 = 0) {
  tilesim::on_math<tilesim::Trap::Sfpu>(call, dst, a, b, c, p0, p1, p2);
}

TILESIM_API void binary_op_init(tilesim::abi::BinaryOp op, tilesim::abi::Broadcast broadcast) {
  tilesim::binary_init(op, broadcast);
}
TILESIM_API void binary_op_tiles(tilesim::abi::BinaryOp op, tilesim::abi::Broadcast broadcast, uint32_t cb_a,
                                 uint32_t cb_b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,
                                 bool accumulate = false) {
  tilesim::binary(op, broadcast, cb_a, cb_b, tile_a, tile_b, dst, accumulate);
}

// A copy, through SrcA whether or not it broadcasts.
TILESIM_API void broadcast_tile_init(tilesim::abi::Broadcast broadcast) {
  tilesim::datacopy_init(tilesim::ComputeOp::Copy, broadcast);
}
TILESIM_API void broadcast_tile(tilesim::abi::Broadcast broadcast, uint32_t cb, uint32_t tile, uint32_t dst) {
  tilesim::copy(cb, tile, dst, 0, broadcast);
}

// Ended by reduce_uninit().
TILESIM_API void reduce_op_init(tilesim::abi::ReduceOp op, tilesim::abi::ReduceDim dim) {
  tilesim::reduction_init(op, dim);
}
TILESIM_API void reduce_op_tile(tilesim::abi::ReduceOp op, tilesim::abi::ReduceDim dim, uint32_t cb, uint32_t scaler_cb,
                                uint32_t tile, uint32_t scaler_tile, uint32_t dst) {
  tilesim::reduction(op, dim, cb, scaler_cb, tile, scaler_tile, dst);
}

// After tilize_init: one tile into Dst. Its first row lies `first` rows of 32 values past the read pointer, and the
// others follow every `pitch` such rows.
TILESIM_API void tilize_tile(uint32_t cb, uint32_t first, uint32_t pitch, uint32_t dst) {
  tilesim::on_unpack<tilesim::Trap::UnpackTilize>(cb, 0, first, pitch);
  tilesim::on_math<tilesim::Trap::MathCopy>(dst, tilesim::abi::Broadcast::None);
}

// After pack_untilize_dest_init: see tilesim::pack_rows.
using tilesim::pack_rows;
// After pack_untilize_init: see tilesim::untilize_row.
using tilesim::untilize_row;

// From here on, matmuls take the buffer's tiles as N:M sparse along K, compressed as abi::structured_tile_bytes() says.
// It needs a chip with math.structured_sparsity.
TILESIM_API void structured_tiles_init(uint32_t cb, uint32_t n, uint32_t m) {
  tilesim::on_unpack<tilesim::Trap::UnpackStructured>(cb, n, m);
}
