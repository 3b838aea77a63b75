// Add, subtract and multiply on the matrix unit, with the second operand broadcast or not.
#pragma once

#include "tilesim/compute/setup.h"

namespace tilesim {

TILESIM_API void eltwise_init(ckernel::EltwiseBinaryType op, ckernel::BroadcastType broadcast,
                              bool accumulate = false) {
  if (kIsMath) binary_accumulates = accumulate;
  binary_init(static_cast<abi::BinaryOp>(op), static_cast<abi::Broadcast>(broadcast));
}

}  // namespace tilesim

namespace ckernel {

TILESIM_API void binary_op_init_common(uint32_t a, uint32_t b, uint32_t output = tt::c_16) {
  tilesim::configure_hardware(a, b, output);
  tilesim::init_unpack(tilesim::ComputeOp::Binary);
}

template <bool kUnpackToo, EltwiseBinaryType kOp>
TILESIM_API void binary_tiles_init(uint32_t /*a*/, uint32_t /*b*/, bool acc_to_dest = false) {
  if (kUnpackToo || tilesim::kIsMath) tilesim::eltwise_init(kOp, NONE, acc_to_dest);
}

template <EltwiseBinaryType kOp, BroadcastType kBroadcast>
TILESIM_API void bcast_init(uint32_t /*a*/, uint32_t /*b*/) {
  tilesim::eltwise_init(kOp, kBroadcast);
}

template <EltwiseBinaryType kOp, BroadcastType kBroadcast>
TILESIM_API void init_bcast(uint32_t a, uint32_t b, uint32_t output = tt::c_16) {
  tilesim::configure_hardware(a, b, output);
  bcast_init<kOp, kBroadcast>(a, b);
}

template <EltwiseBinaryType kOp, BroadcastType kBroadcast>
TILESIM_API void any_tiles_bcast(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,
                                 uint32_t row = 0) {
  TILESIM_REFUSE_IF(row != 0, "a broadcast of any row but the first");
  tilesim::binary(static_cast<tilesim::abi::BinaryOp>(kOp), static_cast<tilesim::abi::Broadcast>(kBroadcast), a, b,
                  tile_a, tile_b, dst, tilesim::binary_accumulates);
}

// The vendor has spelt these inits in three ways.
#define TILESIM_BROADCAST(op, kOp, along, kBroadcast)                                                               \
  TILESIM_API void op##_bcast_##along##_init(uint32_t a, uint32_t b) { bcast_init<kOp, kBroadcast>(a, b); }         \
  TILESIM_API void op##_bcast_##along##_init_short(uint32_t a = 0, uint32_t b = 1) {                                \
    op##_bcast_##along##_init(a, b);                                                                                \
  }                                                                                                                 \
  TILESIM_API void op##_tiles_bcast_##along##_init_short(uint32_t a = 0, uint32_t b = 1) {                          \
    op##_bcast_##along##_init(a, b);                                                                                \
  }                                                                                                                 \
  TILESIM_API void op##_tiles_bcast_##along(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst, \
                                            uint32_t row = 0) {                                                     \
    any_tiles_bcast<kOp, kBroadcast>(a, b, tile_a, tile_b, dst, row);                                               \
  }

#define TILESIM_BINARY(op, kOp)                                                                                        \
  TILESIM_API void op##_tiles_init(uint32_t a = 0, uint32_t b = 1, bool acc_to_dest = false) {                         \
    binary_tiles_init<true, kOp>(a, b, acc_to_dest);                                                                   \
  }                                                                                                                    \
  TILESIM_API void op##_init(uint32_t a, uint32_t b, bool acc_to_dest = false) { op##_tiles_init(a, b, acc_to_dest); } \
  TILESIM_API void op##_tiles(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst) {                \
    any_tiles_bcast<kOp, NONE>(a, b, tile_a, tile_b, dst);                                                             \
  }                                                                                                                    \
  TILESIM_API void op##_block(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,                  \
                              uint32_t tiles) {                                                                        \
    for (uint32_t i = 0; i < tiles; ++i) op##_tiles(a, b, tile_a + i, tile_b + i, dst + i);                            \
  }                                                                                                                    \
  template <BroadcastType kBroadcast>                                                                                  \
  TILESIM_API void op##_tiles_bcast(uint32_t a, uint32_t b, uint32_t tile_a, uint32_t tile_b, uint32_t dst,            \
                                    uint32_t row = 0) {                                                                \
    any_tiles_bcast<kOp, kBroadcast>(a, b, tile_a, tile_b, dst, row);                                                  \
  }                                                                                                                    \
  TILESIM_BROADCAST(op, kOp, rows, ROW)                                                                                \
  TILESIM_BROADCAST(op, kOp, cols, COL)                                                                                \
  TILESIM_BROADCAST(op, kOp, scalar, SCALAR)

TILESIM_BINARY(add, ELWADD)
TILESIM_BINARY(sub, ELWSUB)
TILESIM_BINARY(mul, ELWMUL)
#undef TILESIM_BINARY
#undef TILESIM_BROADCAST

template <EltwiseBinaryType kOp = ELWADD, EltwiseBinaryReuseDestType kReuse = EltwiseBinaryReuseDestType::NONE>
TILESIM_API void binary_dest_reuse_tiles_init(uint32_t /*cb*/) {
  tilesim::eltwise_init(kOp, NONE);
}

// The other operand is the Dst tile that the result replaces.
template <EltwiseBinaryType kOp = ELWADD, EltwiseBinaryReuseDestType kReuse = EltwiseBinaryReuseDestType::NONE>
TILESIM_API void binary_dest_reuse_tiles(uint32_t cb, uint32_t tile, uint32_t dst) {
  using tilesim::abi::kFromDst;
  TILESIM_REFUSE_IF(kReuse == EltwiseBinaryReuseDestType::NONE, "binary_dest_reuse_tiles that reuses neither operand");
  if (kReuse == EltwiseBinaryReuseDestType::DEST_TO_SRCA) any_tiles_bcast<kOp, NONE>(kFromDst, cb, 0, tile, dst);
  if (kReuse == EltwiseBinaryReuseDestType::DEST_TO_SRCB) any_tiles_bcast<kOp, NONE>(cb, kFromDst, tile, 0, dst);
}

#define TILESIM_DEST_REUSE(op, kOp)                                                  \
  template <EltwiseBinaryReuseDestType kReuse>                                       \
  TILESIM_API void op##_reuse_dest_init(uint32_t cb) {                               \
    binary_dest_reuse_tiles_init<kOp, kReuse>(cb);                                   \
  }                                                                                  \
  template <EltwiseBinaryReuseDestType kReuse, auto... kOptions>                     \
  TILESIM_API void op##_reuse_dest_tiles(uint32_t cb, uint32_t tile, uint32_t dst) { \
    binary_dest_reuse_tiles<kOp, kReuse>(cb, tile, dst);                             \
  }
TILESIM_DEST_REUSE(add, ELWADD)
TILESIM_DEST_REUSE(sub, ELWSUB)
TILESIM_DEST_REUSE(mul, ELWMUL)
#undef TILESIM_DEST_REUSE

}  // namespace ckernel
