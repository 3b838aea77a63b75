// From a circular buffer to Dst: as it is, transposed or broadcast.
#pragma once

#include "tilesim/compute/pack.h"

namespace ckernel {

TILESIM_API void copy_tile_to_dst_init_short(uint32_t /*cb*/ = 0, uint32_t transpose_faces = 0,
                                             uint32_t transpose_within_faces = 0) {
  TILESIM_REFUSE_IF(transpose_faces || transpose_within_faces, "a transposing copy init (use transpose_tile)");
  tilesim::datacopy_init(tilesim::ComputeOp::Copy);
}
TILESIM_API void copy_tile_init(uint32_t cb = 0) { copy_tile_to_dst_init_short(cb); }
TILESIM_API void copy_init(uint32_t cb, uint32_t transpose_faces = 0, uint32_t transpose_within_faces = 0) {
  copy_tile_to_dst_init_short(cb, transpose_faces, transpose_within_faces);
}
TILESIM_API void copy_tile_to_dst_init_short_with_dt(uint32_t old_cb, uint32_t cb, uint32_t transpose = 0) {
  reconfig_data_format_srca(old_cb, cb);
  copy_tile_to_dst_init_short(cb, transpose);
}

TILESIM_API void unary_op_init_common(uint32_t input, uint32_t output = tt::c_16) {
  tilesim::configure_hardware(input, input, output);
  copy_tile_init(input);
}
TILESIM_API void init_sfpu(uint32_t input, uint32_t output = tt::c_16) { unary_op_init_common(input, output); }

TILESIM_API void copy_tile(uint32_t cb, uint32_t tile, uint32_t dst) { tilesim::copy(cb, tile, dst); }
TILESIM_API void copy_block(uint32_t cb, uint32_t first_tile, uint32_t first_dst, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i) copy_tile(cb, first_tile + i, first_dst + i);
}
TILESIM_API void copy_block_matmul_partials(uint32_t cb, uint32_t first_tile, uint32_t first_dst, uint32_t tiles) {
  copy_block(cb, first_tile, first_dst, tiles);
}

TILESIM_API void transpose_init(uint32_t /*cb*/) { tilesim::datacopy_init(tilesim::ComputeOp::Transpose); }
TILESIM_API void transpose_tile(uint32_t cb, uint32_t tile, uint32_t dst) {
  tilesim::copy(cb, tile, dst, tilesim::abi::kCopyTransposed);
}
TILESIM_API void transpose_block(uint32_t cb, uint32_t first_tile, uint32_t first_dst, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i) transpose_tile(cb, first_tile + i, first_dst + i);
}
TILESIM_API void transpose_wh_init_short(uint32_t cb) { transpose_init(cb); }
TILESIM_API void transpose_wh_init(uint32_t input, uint32_t output = tt::c_16) {
  tilesim::configure_hardware(input, input, output);
  transpose_init(input);
}
TILESIM_API void transpose_wh_tile(uint32_t cb, uint32_t tile, uint32_t dst) { transpose_tile(cb, tile, dst); }

template <BroadcastType kBroadcast>
TILESIM_API void unary_bcast_init(uint32_t /*cb*/) {
  tilesim::datacopy_init(tilesim::ComputeOp::Copy, static_cast<tilesim::abi::Broadcast>(kBroadcast));
}
template <BroadcastType kBroadcast>
TILESIM_API void unary_bcast_init(uint32_t input, uint32_t output) {
  tilesim::configure_hardware(input, input, output);
  unary_bcast_init<kBroadcast>(input);
}
template <BroadcastType kBroadcast>
TILESIM_API void unary_bcast(uint32_t cb, uint32_t tile, uint32_t dst) {
  tilesim::copy(cb, tile, dst, kBroadcast == NONE ? 0 : tilesim::abi::kCopyThroughSrcB,
                static_cast<tilesim::abi::Broadcast>(kBroadcast));
}
template <BroadcastType kBroadcast>
TILESIM_API void unary_bcast_uninit(uint32_t /*cb*/) {
  tilesim::init_unpack(tilesim::ComputeOp::None);
}
template <BroadcastType kOld, BroadcastType kNew>
TILESIM_API void reconfigure_unary_bcast(uint32_t old_input, uint32_t input, uint32_t old_output, uint32_t output) {
  reconfig_data_format(old_input, input, old_input, input);
  pack_reconfig_data_format(old_output, output);
  unary_bcast_init<kNew>(input);
}

}  // namespace ckernel
