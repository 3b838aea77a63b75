// The fields of a Src or Dst word that holds a float. Nothing here branches, so loops over these functions vectorise.
#pragma once

#include <bit>
#include <cstdint>

namespace tilesim::numerics::word {

inline constexpr std::uint32_t kSign = 0x80000000;
inline constexpr std::uint32_t kInfinity = 0x7f800000;  // also the exponent field's mask
inline constexpr int kMantissaBits = 23;
inline constexpr int kBias = 127;
inline constexpr std::uint32_t kHiddenBit = 1u << kMantissaBits;

inline constexpr int kTf32MantissaBits = 10;  // as many as f16 has
inline constexpr int kBf16MantissaBits = 7;

// The chip's f16 has no infinity or NaN: its highest exponent is one like any other.
inline constexpr int kHalfRebias = kBias - 15;
inline constexpr std::uint32_t kLargestHalf = 0x47ffe000;

constexpr std::int32_t exponent(std::uint32_t word) { return static_cast<std::int32_t>(word << 1 >> 24); }
constexpr std::uint32_t magnitude(std::uint32_t word) { return word & ~kSign; }
constexpr bool is_negative(std::uint32_t word) { return static_cast<std::int32_t>(word) < 0; }

// With the hidden bit. Denormals count as zero.
constexpr std::int32_t significand(std::uint32_t word) {
  return (word & kInfinity) == 0 ? 0 : static_cast<std::int32_t>((word & (kHiddenBit - 1)) | kHiddenBit);
}

constexpr std::int32_t with_sign_of(std::uint32_t word, std::int32_t value) {
  return is_negative(word) ? -value : value;
}

constexpr std::uint32_t truncated(std::uint32_t word, int mantissa_bits) {
  return word & ~0u << (kMantissaBits - mantissa_bits);
}

// Denormals and -0 become +0.
constexpr std::uint32_t flushed(std::uint32_t word) { return (word & kInfinity) == 0 ? 0 : word; }

constexpr std::uint32_t nan_as_infinity(std::uint32_t word) {
  return (word & kSign) | (magnitude(word) < kInfinity ? magnitude(word) : kInfinity);
}

// `value` / 2^`shift`, to the nearest integer with ties upwards. The value takes at most 30 bits and a sign.
constexpr std::int32_t shift_rounding_up(std::int32_t value, std::int32_t shift) {
  return (((value * 2) >> (shift < 31 ? shift : 31)) + 1) >> 1;
}

// The place of a positive value's highest bit. Clearing the bit below it keeps the conversion from rounding up.
constexpr std::int32_t highest_bit(std::int32_t value) {
  return exponent(std::bit_cast<std::uint32_t>(static_cast<float>(value & ~(value >> 1)))) - kBias;
}

constexpr std::uint32_t from_half(std::uint32_t half) {
  const std::uint32_t widened = ((half & 0x7fff) << 13) + (kHalfRebias << kMantissaBits);
  return (half & 0x7c00) == 0 ? 0 : (half & 0x8000) << 16 | widened;
}

// Truncates, saturates and flushes.
constexpr std::uint32_t to_half(std::uint32_t word) {
  const std::uint32_t limited = magnitude(word) < kLargestHalf ? magnitude(word) : kLargestHalf;
  const std::uint32_t narrowed = (limited - (kHalfRebias << kMantissaBits)) >> 13;
  return exponent(word) <= kHalfRebias ? 0 : (word & kSign) >> 16 | narrowed;
}

}  // namespace tilesim::numerics::word
