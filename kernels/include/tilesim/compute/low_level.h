// The few low-level calls that ordinary kernels make, and the calls that are refused.
#pragma once

#include "tilesim/compute/binary.h"

#ifdef TILESIM_CB_FORMATS
namespace tilesim {
// SrcA and SrcB cannot hold an f32.
constexpr DataFormat unpacked_format_of(uint32_t cb) {
  if (get_dataformat(cb) != DataFormat::Float32 || ckernel::kComputeConfig[4] >> cb & 1) return get_dataformat(cb);
  return ckernel::DST_ACCUM_MODE ? DataFormat::Tf32 : DataFormat::Float16_b;
}
}  // namespace tilesim

inline constexpr tilesim::BufferTable<tilesim::unpacked_format_of> unpack_dst_format;
#endif

namespace ckernel {

constexpr uint32_t get_operand_id(uint32_t cb) { return cb; }
constexpr uint32_t get_output_id(uint32_t cb) { return cb; }

template <EltwiseBinaryType kOp, BroadcastType kBroadcast, auto... kOptions>
TILESIM_API void llk_math_eltwise_binary_init(uint32_t transpose = 0, uint32_t acc_to_dest = 0) {
  TILESIM_REFUSE_IF(transpose, "a transposing llk_math_eltwise_binary_init");
  tilesim::eltwise_init(kOp, kBroadcast, acc_to_dest);
}

template <BroadcastType kBroadcast = NONE>
TILESIM_API void llk_unpack_AB_init(uint32_t /*a*/, uint32_t /*b*/, uint32_t transpose = 0, uint32_t = 0) {
  TILESIM_REFUSE_IF(transpose, "a transposing llk_unpack_AB_init");
  tilesim::init_unpack(tilesim::ComputeOp::Binary);
}

#define TILESIM_REFUSED_TILE(name) TILESIM_REFUSED_CALL(name##_tile) TILESIM_REFUSED_CALL(name##_tile_init)
// clang-format off
TILESIM_REFUSED_TILE(rand) TILESIM_REFUSED_TILE(dropout) TILESIM_REFUSED_CALL(dropout_kernel_init)
TILESIM_REFUSED_TILE(quant) TILESIM_REFUSED_TILE(requant) TILESIM_REFUSED_TILE(dequant)
TILESIM_REFUSED_TILE(gcd) TILESIM_REFUSED_TILE(lcm) TILESIM_REFUSED_TILE(reshuffle_rows)
TILESIM_REFUSED_TILE(tiled_prod) TILESIM_REFUSED_TILE(alt_complex_rotate90) TILESIM_REFUSED_TILE(topk)
TILESIM_REFUSED_TILE(asinh) TILESIM_REFUSED_TILE(acosh) TILESIM_REFUSED_TILE(atanh) TILESIM_REFUSED_TILE(selu)
TILESIM_REFUSED_TILE(celu) TILESIM_REFUSED_TILE(softsign) TILESIM_REFUSED_TILE(softshrink)
TILESIM_REFUSED_TILE(hardshrink) TILESIM_REFUSED_TILE(threshold) TILESIM_REFUSED_TILE(xlogy_binary)
TILESIM_REFUSED_TILE(div_int32) TILESIM_REFUSED_TILE(exp_packthread)
TILESIM_REFUSED_TILE(hardmish) TILESIM_REFUSED_TILE(xielu) TILESIM_REFUSED_TILE(logsigmoid) TILESIM_REFUSED_TILE(logit)
TILESIM_REFUSED_TILE(lgamma) TILESIM_REFUSED_TILE(digamma) TILESIM_REFUSED_TILE(polygamma) TILESIM_REFUSED_TILE(lerp)
TILESIM_REFUSED_TILE(addcmul) TILESIM_REFUSED_TILE(addcdiv) TILESIM_REFUSED_TILE(div_int32_floor)
TILESIM_REFUSED_CALL(sfpu_reduce) TILESIM_REFUSED_CALL(sfpu_reduce_init)
TILESIM_REFUSED_CALL(max_reduce_with_indices) TILESIM_REFUSED_CALL(max_reduce_with_indices_init)
TILESIM_REFUSED_CALL(topk_local_sort) TILESIM_REFUSED_CALL(topk_merge) TILESIM_REFUSED_CALL(topk_rebuild)
TILESIM_REFUSED_CALL(tilizeA_B_reduce_init) TILESIM_REFUSED_CALL(unpack_tilizeA_B_block)
TILESIM_REFUSED_CALL(tilizeA_B_dot_product_init) TILESIM_REFUSED_CALL(unpack_tilizeA_B_dot_product_block)
TILESIM_REFUSED_CALL(tilize_init_unpack) TILESIM_REFUSED_CALL(unpack_tilize_block)
TILESIM_REFUSED_CALL(reduce_tile_math) TILESIM_REFUSED_CALL(matmul_tiles_math)
TILESIM_REFUSED_CALL(dbg_halt) TILESIM_REFUSED_CALL(dbg_unhalt) TILESIM_REFUSED_CALL(dbg_read_dest_acc_row)
TILESIM_REFUSED_CALL(get_compute_special_value_flags) TILESIM_REFUSED_CALL(clear_compute_special_value_flags)
TILESIM_REFUSED_CALL(store_compute_special_value_flags_to_l1)
// clang-format on
#undef TILESIM_REFUSED_TILE

}  // namespace ckernel
