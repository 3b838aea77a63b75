// The unpacker, matrix unit, vector unit and packer, with run-time operands. Each function acts on one hart or more.
#pragma once

#include "kernels/abi/init_detail.h"
#include "kernels/abi/sfpu.h"
#include "tilesim/common.h"

namespace tilesim {

using abi::ComputeOp;

template <Trap kTrap, class... Operands>
TILESIM_API void on_unpack(Operands... operands) {
  if constexpr (kIsUnpack) trap<kTrap>(word_of(operands)...);
}
template <Trap kTrap, class... Operands>
TILESIM_API void on_math(Operands... operands) {
  if constexpr (kIsMath) trap<kTrap>(word_of(operands)...);
}
template <Trap kTrap, class... Operands>
TILESIM_API void on_pack(Operands... operands) {
  if constexpr (kIsPack) trap<kTrap>(word_of(operands)...);
}

// What inits leave behind for later calls. The compiler drops a variable that is never set.
static bool matmul_transposes, binary_accumulates, packer_masks, packer_rectifies;

TILESIM_API void init_unpack(ComputeOp op) { on_unpack<Trap::Init>(op, false, 0); }
TILESIM_API void init_math(ComputeOp op, uint32_t detail = 0) { on_math<Trap::Init>(op, false, detail); }
TILESIM_API void init_pack(ComputeOp op) { on_pack<Trap::Init>(op, false, 0); }

TILESIM_API void set_pack_mask(abi::ReduceDim kept) {
  if (kIsPack && kept != abi::ReduceDim::None) packer_masks = true;
  on_pack<Trap::PackReduceMask>(kept);
}

TILESIM_API void set_pack_relu(abi::ReluMode mode, uint32_t threshold = 0) {
  if (kIsPack) packer_rectifies = true;
  on_pack<Trap::PackRelu>(mode, threshold);
}

// The part of a full init that short ones leave out.
TILESIM_API void configure_hardware(uint32_t src_a, uint32_t src_b, uint32_t output, uint32_t detail = 0) {
  trap<Trap::Init>(word_of(ComputeOp::None), true, detail);
  on_unpack<Trap::UnpackFormat>(0, src_a);
  on_unpack<Trap::UnpackFormat>(1, src_b);
  on_pack<Trap::PackFormat>(output);
  if (packer_masks) on_pack<Trap::PackReduceMask>(abi::ReduceDim::None);
  if (packer_rectifies) on_pack<Trap::PackRelu>(abi::ReluMode::None);
}

TILESIM_API void datacopy_init(ComputeOp unpack_mode, abi::Broadcast broadcast = abi::Broadcast::None) {
  init_unpack(unpack_mode);
  init_math(ComputeOp::Copy, copy_detail(broadcast));
}

TILESIM_API void copy(uint32_t cb, uint32_t tile, uint32_t dst, uint32_t flags = 0,
                      abi::Broadcast broadcast = abi::Broadcast::None) {
  on_unpack<Trap::UnpackCopy>(cb, tile, flags);
  on_math<Trap::MathCopy>(dst, broadcast);
}

TILESIM_API void binary_init(abi::BinaryOp op, abi::Broadcast broadcast = abi::Broadcast::None) {
  init_unpack(ComputeOp::Binary);
  init_math(ComputeOp::Binary, binary_detail(op, broadcast));
}

TILESIM_API void binary(abi::BinaryOp op, abi::Broadcast broadcast, uint32_t cb_a, uint32_t cb_b, uint32_t tile_a,
                        uint32_t tile_b, uint32_t dst, bool accumulate = false) {
  on_unpack<Trap::UnpackBinary>(cb_a, tile_a, cb_b, tile_b);
  on_math<Trap::MathBinary>(dst, op, broadcast, accumulate);
}

TILESIM_API void reduction_init(abi::ReduceOp op, abi::ReduceDim dim) {
  init_unpack(ComputeOp::Reduce);
  init_math(ComputeOp::Reduce, reduce_detail(op, dim));
  set_pack_mask(dim);
}

TILESIM_API void reduction(abi::ReduceOp op, abi::ReduceDim dim, uint32_t cb, uint32_t scaler_cb, uint32_t tile,
                           uint32_t scaler_tile, uint32_t dst) {
  on_unpack<Trap::UnpackReduce>(cb, tile, scaler_cb, scaler_tile);
  on_math<Trap::MathReduce>(dst, op, dim);
}

// The bytes of one row of a tile, for formats without shared exponents.
TILESIM_API uint32_t tile_row_bytes(uint32_t cb) { return static_cast<uint32_t>(get_tile_size(cb)) / abi::kTileSide; }

}  // namespace tilesim
