// The compute API's types, the Dst handshake, full inits and format reconfiguration.
#pragma once

#include "tilesim/compute/units.h"

#ifdef TRISC_UNPACK
#define UNPACK(...) __VA_ARGS__
#else
#define UNPACK(...)
#endif
#ifdef TRISC_MATH
#define MATH(...) __VA_ARGS__
#else
#define MATH(...)
#endif
#ifdef TRISC_PACK
#define PACK(...) __VA_ARGS__
#else
#define PACK(...)
#endif

// The compute config: fidelity phases, 32-bit Dst, full Dst sync, approximate SFPU, and a bit for each buffer that
// unpacks to Dst. Built-in kernels have none.
#ifndef TILESIM_COMPUTE_CONFIG
#define TILESIM_COMPUTE_CONFIG 4, 0, 0, 0, 0
#endif

namespace ckernel {

// The same numbers as the ABI's enumerations.
enum EltwiseBinaryType { ELWADD, ELWSUB, ELWMUL };
enum BroadcastType { NONE, COL, ROW, SCALAR };
enum ReduceDim { REDUCE_ROW, REDUCE_COL, REDUCE_SCALAR };

// Not convertible to bool, which tells today's reduce_init from 0.59's.
enum class PoolType { SUM, AVG, MAX, MIN };
using PoolType::SUM, PoolType::AVG, PoolType::MAX;

enum class EltwiseBinaryReuseDestType { NONE, DEST_TO_SRCA, DEST_TO_SRCB };
enum class SrcOrder : uint8_t { Regular, Reverse };
enum class MathFidelity : uint8_t { LoFi = 0, HiFi2 = 2, HiFi3, HiFi4 };
enum DstSync { SyncHalf, SyncFull };
enum DataCopyType { A2D, B2D };

inline constexpr uint32_t TILE_HEIGHT = 32, TILE_WIDTH = 32, TILE_R_DIM = 32, TILE_C_DIM = 32;
inline constexpr uint32_t FACE_HEIGHT = 16, FACE_WIDTH = 16, FACE_R_DIM = 16, FACE_C_DIM = 16;
inline constexpr uint32_t TILE_NUM_FACES = 4;

inline constexpr tilesim::WordList<TILESIM_COMPUTE_CONFIG> kComputeConfig;
inline constexpr int MATH_FIDELITY = kComputeConfig[0] == 1 ? 0 : kComputeConfig[0];
inline constexpr bool DST_ACCUM_MODE = kComputeConfig[1];
inline constexpr DstSync DST_SYNC_MODE = kComputeConfig[2] ? SyncFull : SyncHalf;
#ifdef COMPILE_FOR_TRISC
// ttnn's helpers ask the preprocessor whether it is there.
#define DST_SYNC_MODE DST_SYNC_MODE
#endif
inline constexpr bool APPROX = kComputeConfig[3];
inline constexpr bool UnpackToDestEn = true;

TILESIM_API void tile_regs_acquire() { tilesim::on_math<tilesim::Trap::DstAcquire>(); }
TILESIM_API void tile_regs_commit() { tilesim::on_math<tilesim::Trap::DstCommit>(); }
TILESIM_API void tile_regs_wait() { tilesim::on_pack<tilesim::Trap::DstWait>(); }
TILESIM_API void tile_regs_release() { tilesim::on_pack<tilesim::Trap::DstRelease>(); }

TILESIM_API void acquire_dst(tt::DstMode = tt::DstMode::Half) {
  tile_regs_acquire();
  tile_regs_wait();
}
TILESIM_API void release_dst(tt::DstMode = tt::DstMode::Half) {
  tile_regs_commit();
  tile_regs_release();
}

TILESIM_API void tensix_sync() { tilesim::trap<tilesim::Trap::Drain>(); }

// A matmul takes its first operand through SrcB, and so asks for the reverse order.
template <SrcOrder kOrder = SrcOrder::Regular>
TILESIM_API void compute_kernel_hw_startup(uint32_t first, uint32_t second, uint32_t output) {
  const bool regular = kOrder == SrcOrder::Regular;
  tilesim::configure_hardware(regular ? first : second, regular ? second : first, output, tilesim::abi::kStartupDetail);
}
TILESIM_API void compute_kernel_hw_startup(uint32_t input, uint32_t output) {
  compute_kernel_hw_startup(input, input, output);
}

// The forms that name the old buffer trust it: they do nothing if its format is the new one's.
template <auto... kOptions>
TILESIM_API void reconfig_data_format_srca(uint32_t cb) {
  tilesim::on_unpack<tilesim::Trap::UnpackFormat>(0, cb);
}
template <auto... kOptions>
TILESIM_API void reconfig_data_format_srca(uint32_t old_cb, uint32_t cb) {
  if (get_dataformat(old_cb) != get_dataformat(cb)) reconfig_data_format_srca(cb);
}
template <auto... kOptions>
TILESIM_API void reconfig_data_format_srcb(uint32_t cb) {
  tilesim::on_unpack<tilesim::Trap::UnpackFormat>(1, cb);
}
template <auto... kOptions>
TILESIM_API void reconfig_data_format_srcb(uint32_t old_cb, uint32_t cb) {
  if (get_dataformat(old_cb) != get_dataformat(cb)) reconfig_data_format_srcb(cb);
}

}  // namespace ckernel

namespace tilesim {
template <class Option>
constexpr bool is_reverse_order(Option option) {
  if constexpr (__is_same(Option, ckernel::SrcOrder)) return option == ckernel::SrcOrder::Reverse;
  return false;
}
}  // namespace tilesim

namespace ckernel {

template <auto... kOptions>
TILESIM_API void reconfig_data_format(uint32_t a, uint32_t b) {
  constexpr bool kReverse = (tilesim::is_reverse_order(kOptions) || ...);
  reconfig_data_format_srca(kReverse ? b : a);
  reconfig_data_format_srcb(kReverse ? a : b);
}
template <auto... kOptions>
TILESIM_API void reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b) {
  constexpr bool kReverse = (tilesim::is_reverse_order(kOptions) || ...);
  reconfig_data_format_srca(kReverse ? old_b : old_a, kReverse ? b : a);
  reconfig_data_format_srcb(kReverse ? old_a : old_b, kReverse ? a : b);
}

}  // namespace ckernel
