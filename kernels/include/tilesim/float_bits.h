// The vendor's helpers for floats that a kernel holds as bits.
#pragma once

#include "tilesim/common.h"

inline constexpr uint16_t NEG_INF_BFLOAT16 = 0xff80, POS_INF_BFLOAT16 = 0x7f80, NAN_BFLOAT16 = 0x7fff;
inline constexpr uint32_t NEG_INF_FLOAT32 = 0xff800000, POS_INF_FLOAT32 = 0x7f800000, NAN_FLOAT32 = 0x7fffffff;

// Orders by sign and magnitude, so +0 is above -0.
TILESIM_API bool float32_greater(uint32_t a, uint32_t b) {
  const auto key = [](uint32_t bits) { return bits >> 31 ? ~bits : bits | 1u << 31; };
  return key(a) > key(b);
}
TILESIM_API bool bfloat16_greater(uint16_t a, uint16_t b) { return float32_greater(a << 16, b << 16); }

TILESIM_API float bf16_to_fp32(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }
TILESIM_API uint16_t fp32_to_bf16_truncate(float value) { return __builtin_bit_cast(uint32_t, value) >> 16; }
TILESIM_API uint16_t fp32_to_bf16(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  return (bits & ~(1u << 31)) > POS_INF_FLOAT32 ? NAN_BFLOAT16 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
