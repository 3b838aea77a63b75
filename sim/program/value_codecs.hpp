// How each dtype stores one value. Nothing here branches, so that loops over it vectorise.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "sim/program/dtype.hpp"

namespace tilesim {

inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline float float_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

inline constexpr std::uint32_t kFloatSign = 0x80000000;
inline constexpr std::uint32_t kFloatExponent = 0x7f800000;

// Drops `count` low bits, to nearest with ties to even.
inline std::uint32_t round_off(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

// A codec turns the Host kind of HostValues into Stored bits and back. Both 16-bit floats keep a NaN's payload.
struct Bf16Codec {
  using Host = float;
  using Stored = std::uint16_t;
  static constexpr Stored kPoison = 0x7fc0;

  static float decode(Stored stored) { return float_of(std::uint32_t{stored} << 16); }
  static Stored encode(float value) {
    const std::uint32_t bits = bits_of(value);
    const std::uint32_t nan = bits >> 16 | ((bits & 0x7f0000) == 0 ? 0x40 : 0);
    return (bits & ~kFloatSign) > kFloatExponent ? nan : round_off(bits, 16);
  }
};

struct F16Codec {
  using Host = float;
  using Stored = std::uint16_t;
  static constexpr Stored kPoison = 0x7e00;
  static constexpr std::uint32_t kRebias = (127 - 15) << 23;

  static float decode(Stored stored) {
    const std::int32_t magnitude = stored & 0x7fff;
    const std::uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * kRebias : kRebias);
    const std::uint32_t denormal = bits_of(static_cast<float>(magnitude) * 0x1p-24F);
    return float_of((stored & 0x8000U) << 16 | (magnitude < 0x400 ? denormal : normal));
  }
  static Stored encode(float value) {
    const std::uint32_t magnitude = bits_of(value) & ~kFloatSign;
    // Adding a half leaves steps of 2^-24, those of an f16 denormal.
    const std::uint32_t denormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    const std::uint32_t normal = std::min(round_off(magnitude - kRebias, 13), 0x7c00U);
    const std::uint32_t payload = magnitude >> 13 & 0x3ff;
    const std::uint32_t finite = magnitude < bits_of(0x1p-14F) ? denormal : normal;
    const std::uint32_t nan = 0x7c00 | (payload == 0 ? 0x200 : payload);
    return (bits_of(value) >> 16 & 0x8000) | (magnitude > kFloatExponent ? nan : finite);
  }
};

template <class Float>
struct IeeeCodec {
  using Host = Float;
  using Stored = Float;
  static constexpr Stored kPoison = std::numeric_limits<Float>::quiet_NaN();

  static Host decode(Stored stored) { return stored; }
  static Stored encode(Host value) { return value; }
};

template <class Integer>
struct IntegerCodec {
  using Host = std::int64_t;
  using Stored = Integer;
  static constexpr auto kPoison = static_cast<Stored>(0x5b5b5b5b5b5b5b5b);

  static Host decode(Stored stored) { return stored; }
  static Stored encode(Host value) { return static_cast<Stored>(value); }
};

// Calls `visit` with the dtype's codec. Block floats get bf16's, which holds each of their values.
template <class Visitor>
decltype(auto) with_codec(DType dtype, Visitor&& visit) {
  switch (dtype) {
    case DType::F16:
      return visit(F16Codec{});
    case DType::F32:
      return visit(IeeeCodec<float>{});
    case DType::F64:
      return visit(IeeeCodec<double>{});
    case DType::I8:
      return visit(IntegerCodec<std::int8_t>{});
    case DType::I16:
      return visit(IntegerCodec<std::int16_t>{});
    case DType::I32:
      return visit(IntegerCodec<std::int32_t>{});
    case DType::I64:
      return visit(IntegerCodec<std::int64_t>{});
    case DType::U8:
    case DType::Bool:
      return visit(IntegerCodec<std::uint8_t>{});
    case DType::U16:
      return visit(IntegerCodec<std::uint16_t>{});
    case DType::U32:
      return visit(IntegerCodec<std::uint32_t>{});
    default:
      return visit(Bf16Codec{});
  }
}

}  // namespace tilesim
