// Sums and maxima of a tile's rows, columns or all of it. An average is a sum whose scaler divides.
#pragma once

#include "tilesim/compute.h"

namespace tilesim {

// Hosts or kernels define the two macros and leave the template arguments out. That may come after other includes, so
// this header is not part of compute.h.
#if defined(REDUCE_OP) && defined(REDUCE_DIM)
#define TILESIM_REDUCTION ckernel::PoolType kOp = REDUCE_OP, ckernel::ReduceDim kDim = REDUCE_DIM
#else
#define TILESIM_REDUCTION ckernel::PoolType kOp, ckernel::ReduceDim kDim
#endif

TILESIM_API abi::ReduceOp reduce_op_of(ckernel::PoolType op) {
  TILESIM_REFUSE_IF(op == ckernel::PoolType::MIN, "a reduction with PoolType::MIN");
  return op == ckernel::PoolType::MAX ? abi::ReduceOp::Max : abi::ReduceOp::Sum;
}

}  // namespace tilesim

namespace ckernel {

// Until reduce_uninit, the packer writes zeros around the result.
template <TILESIM_REDUCTION, bool kFp32Accumulation = false>
TILESIM_API void reduce_init(uint32_t /*input*/, uint32_t /*scaler*/, uint32_t /*output*/) {
  tilesim::reduction_init(tilesim::reduce_op_of(kOp), static_cast<tilesim::abi::ReduceDim>(kDim));
}

template <TILESIM_REDUCTION, bool kFp32Accumulation = false>
TILESIM_API void reduce_tile(uint32_t input, uint32_t scaler, uint32_t tile, uint32_t scaler_tile, uint32_t dst) {
  tilesim::reduction(tilesim::reduce_op_of(kOp), static_cast<tilesim::abi::ReduceDim>(kDim), input, scaler, tile,
                     scaler_tile, dst);
}

template <bool kFp32Accumulation = false>
TILESIM_API void reduce_uninit(uint32_t /*input*/ = 0) {
  tilesim::set_pack_mask(tilesim::abi::ReduceDim::None);
}

// The names of 0.59, where reduce_init is a full init.
template <bool kAtStart, TILESIM_REDUCTION>
TILESIM_API void reduce_init(uint32_t input, uint32_t scaler, uint32_t output) {
  tilesim::configure_hardware(input, scaler, output);
  reduce_init<kOp, kDim>(input, scaler, output);
}

template <TILESIM_REDUCTION>
TILESIM_API void reduce_init_short(uint32_t input, uint32_t scaler, uint32_t output) {
  reduce_init<kOp, kDim>(input, scaler, output);
}

template <bool kAtStart, TILESIM_REDUCTION>
TILESIM_API void reduce_init_delta(uint32_t input, uint32_t scaler, uint32_t output) {
  if (kAtStart) tilesim::on_pack<tilesim::Trap::PackFormat>(output);
  reduce_init<kOp, kDim>(input, scaler, output);
}

template <TILESIM_REDUCTION>
TILESIM_API void reduce_init_delta_no_pack(uint32_t input, uint32_t scaler) {
  if (!tilesim::kIsPack) reduce_init<kOp, kDim>(input, scaler, 0);
}

template <TILESIM_REDUCTION>
TILESIM_API void reduce_init_delta_math() {
  if (tilesim::kIsMath) reduce_init<kOp, kDim>(0, 0, 0);
}

template <ReduceDim kDim = REDUCE_ROW>
TILESIM_API void reduce_revert_delta(uint32_t /*output*/ = tt::c_16) {
  reduce_uninit();
}

}  // namespace ckernel
