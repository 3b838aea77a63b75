// Conversions and arithmetic on single values, for cores without a floating-point unit or a maths library.
#pragma once

#include <stdint.h>

#include <bit>
#include <limits>
#include <type_traits>

namespace tilesim::builtin {

inline constexpr uint64_t kSign = 1ULL << 63, kInfinity = 0x7ffULL << 52, kHiddenBit = 1ULL << 52;

inline uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value); }
inline double double_of(uint64_t bits) { return std::bit_cast<double>(bits); }
inline bool is_nan(double value) { return (bits_of(value) & ~kSign) > kInfinity; }
inline int exponent_of(double value) { return static_cast<int>(bits_of(value) >> 52 & 0x7ff) - 1023; }

// An IEEE float of 16 bits.
template <int kMantissaBits>
struct Half {
  static constexpr int kBias = (1 << (14 - kMantissaBits)) - 1;
  static constexpr uint32_t kHalfInfinity = 0x7fff >> kMantissaBits << kMantissaBits;
  uint16_t bits;

  explicit Half(double value) : bits(bits_of(value) >> 48 & 0x8000) {
    const int exponent = exponent_of(value) + kBias;
    if (is_nan(value)) bits |= 1 << (kMantissaBits - 1);
    if (exponent > 2 * kBias) bits |= kHalfInfinity;
    if (exponent > 2 * kBias || exponent < -kMantissaBits) return;
    // The hidden bit, and any carry out of the rounding, add to the exponent.
    const int dropped = 52 - kMantissaBits + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t mantissa = (bits_of(value) & (kHiddenBit - 1)) | kHiddenBit;
    const uint32_t rounded = (mantissa + (1ULL << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped;
    bits |= rounded + (exponent < 1 ? 0 : (exponent - 1) << kMantissaBits);
  }

  explicit operator double() const {
    const uint64_t sign = uint64_t{bits & 0x8000U} << 48, magnitude = bits & 0x7fff;
    const uint64_t shifted = magnitude << (52 - kMantissaBits);
    if (magnitude >= kHalfInfinity) return double_of(sign | kInfinity | shifted);
    if (magnitude >> kMantissaBits != 0) return double_of(sign | (shifted + (uint64_t{1023 - kBias} << 52)));
    return static_cast<int>(magnitude) * double_of(sign | uint64_t{1024 - kBias - kMantissaBits} << 52);
  }
};
using Bf16 = Half<7>;
using F16 = Half<10>;

// Toward zero and saturating, with 0 for NaN.
template <class Integer>
Integer saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  const bool negative = bits_of(value) & kSign;
  if (is_nan(value) || (negative && !Limits::is_signed)) return 0;
  if (exponent_of(value) >= Limits::digits) return negative ? Limits::min() : Limits::max();
  return static_cast<Integer>(value);
}

// Rounds to odd where a double cannot hold it, so that rounding it again gives what rounding once would.
inline double sticky_double(int64_t value) {
  const bool exact = value >> 53 == 0 || value >> 53 == -1 || (value & 0x7ff) == 0;
  return static_cast<double>(exact ? value : (value & ~int64_t{0x7ff}) | 0x800);
}

// Integers wrap, and floats round to nearest with ties to even.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<double>(value));
  } else if constexpr (std::is_class_v<To> && std::is_integral_v<From>) {
    return To(sticky_double(value));
  } else if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<From>) {
    return saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

inline double toward_zero(double value) {
  const int exponent = exponent_of(value);
  if (exponent >= 52) return value;
  return double_of(bits_of(value) & (exponent < 0 ? kSign : ~((kHiddenBit - 1) >> exponent)));
}

inline double round_down(double value) {
  return toward_zero(value) > value ? toward_zero(value) - 1 : toward_zero(value);
}

// From 2^52 on, doubles are whole, so adding that rounds ties to even.
inline double round_to_even(double value) {
  if (exponent_of(value) >= 52) return value;
  return double_of(bits_of(double_of(bits_of(value) & ~kSign) + 0x1p52 - 0x1p52) | (bits_of(value) & kSign));
}

// Correctly rounded, a bit at a time. A root never lies exactly between two doubles.
inline double square_root(double value) {
  if (value < 0) return std::numeric_limits<double>::quiet_NaN();
  if (value == 0 || exponent_of(value) > 1023) return value;
  if (exponent_of(value) < -1022) return square_root(value * 0x1p108) * 0x1p-54;
  const int exponent = exponent_of(value);
  uint64_t rest = ((bits_of(value) & (kHiddenBit - 1)) | kHiddenBit) << (1 + (exponent & 1)), root = 0;
  for (uint64_t bit = kHiddenBit << 1; bit != 0; bit >>= 1, rest <<= 1) {
    if (2 * root + bit > rest) continue;
    rest -= 2 * root + bit;
    root += bit;
  }
  return double_of((root + 1) / 2 + (static_cast<uint64_t>((exponent >> 1) + 1022) << 52));
}

// NaN wins, and -0 counts as less than 0.
inline double larger(double a, double b) {
  if (is_nan(a) || is_nan(b)) return is_nan(a) ? a : b;
  return a == b ? double_of(bits_of(a) & bits_of(b)) : a > b ? a : b;
}

// As the vector unit's: toward zero, and saturating where there is no quotient.
inline int64_t quotient(int64_t a, int64_t b) {
  if (b == 0) return a == 0 ? 0 : a > 0 ? INT64_MAX : INT64_MIN;
  return b == -1 && a == INT64_MIN ? INT64_MAX : a / b;
}

inline int64_t truncated_remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

inline int64_t floored_remainder(int64_t a, int64_t b) {
  const int64_t rest = truncated_remainder(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

inline int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return base == 0 ? INT64_MAX : 0;
  uint64_t product = 1, square = base;
  for (uint64_t left = exponent; left != 0; left >>= 1, square *= square) product *= left & 1 ? square : 1;
  return product;
}

}  // namespace tilesim::builtin
