// What the named vector-unit calls are built from.
#pragma once

#include "tilesim/compute/setup.h"

namespace ckernel {
enum VectorMode { None = 0, R = 1, C = 2, RC = 4, RC_custom = 6 };
enum class InputClamping : uint8_t { None, ClampToNegative, ClampBoth };
}  // namespace ckernel

namespace tilesim {

using abi::DType;
using abi::kSfpuScalar;
using abi::SfpuCompare;
using abi::SfpuRoutine;

inline constexpr uint32_t kOneBits = 0x3f800000, kInfinityBits = 0x7f800000;

TILESIM_API constexpr uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }

TILESIM_API void sfpu_init(SfpuRoutine routine) { init_math(ComputeOp::Sfpu, word_of(routine)); }

TILESIM_API constexpr uint32_t call_of(SfpuRoutine routine, bool approximate = ckernel::APPROX,
                                       int mode = ckernel::RC) {
  using enum abi::SfpuFaces;
  return sfpu_call(routine, approximate,
                   mode == ckernel::RC  ? All
                   : mode == ckernel::R ? TopRow
                   : mode == ckernel::C ? LeftColumn
                                        : First);
}

// In place; a second operand is p0 throughout.
TILESIM_API void sfpu_unary(uint32_t call, uint32_t dst, uint32_t p0 = 0, uint32_t p1 = 0, uint32_t p2 = 0) {
  on_math<Trap::Sfpu>(call, dst, dst, kSfpuScalar, 0, p0, p1, p2);
}

TILESIM_API void sfpu_binary(uint32_t call, uint32_t a, uint32_t b, uint32_t result, uint32_t p0 = 0, uint32_t p1 = 0,
                             uint32_t p2 = 0) {
  on_math<Trap::Sfpu>(call, result, a, b, 0, p0, p1, p2);
}

// How Dst holds values that came from, or are going to, a buffer of this format.
constexpr DType dtype_in_dst(DataFormat format) {
  using enum DataFormat;
  switch (format) {
    case Int32:
      return DType::I32;
    case UInt32:
      return DType::U32;
    case UInt16:
      return DType::U16;
    case UInt8:
      return DType::U8;
    case Float32:
    case Tf32:
    case Float16:
      return DType::F32;
    default:
      return DType::Bf16;
  }
}

// The type that a call's template options name, if one does.
template <auto... kOptions>
constexpr DType dtype_option(DType otherwise) {
  (
      [&] {
        if constexpr (__is_same(decltype(kOptions), DataFormat)) otherwise = dtype_in_dst(kOptions);
      }(),
      ...);
  return otherwise;
}

}  // namespace tilesim

#define TILESIM_SFPU_INIT(name, routine)               \
  template <auto... kOptions, class... Constants>      \
  TILESIM_API void name(Constants...) {                \
    tilesim::sfpu_init(tilesim::SfpuRoutine::routine); \
  }
