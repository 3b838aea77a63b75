// A sum of products of doubles, with the bits that a multiplication and an addition for each term give.
//
// The compiler's routines take each number apart, look for every special case and put it together again. This keeps
// the sum apart, and takes only numbers of moderate size, with which nothing can overflow or become denormal.
#pragma once

#include "common/scalar_numbers.h"

namespace tilesim::builtin {

class DoubleSum {
 public:
  // Neither is -0 taken, which a sum that starts at 0 never is.
  static bool takes(double start) { return bits_of(start) == 0 || is_within(start, 2 * kFurthest + 100); }

  explicit DoubleSum(double start) {
    if (bits_of(start) == 0) return;
    const auto size = static_cast<int64_t>(mantissa_at_top(start) >> (63 - kLeadingBit));
    mantissa_ = bits_of(start) & kSign ? -size : size;
    exponent_ = exponent_of(start);
  }

  // Returns false, having changed nothing, for factors that it does not take.
  [[gnu::always_inline]] bool add_product(double a, double b) {
    if (!is_within(a, kFurthest) || !is_within(b, kFurthest)) [[unlikely]] {
      return (bits_of(a) << 1 == 0 || bits_of(b) << 1 == 0) && exponent_of(a) <= 1023 && exponent_of(b) <= 1023;
    }
    int exponent = exponent_of(a) + exponent_of(b) + 1;
    int64_t product = upper_product(mantissa_at_top(a), mantissa_at_top(b) >> (63 - kLeadingBit));
    if (product >> kLeadingBit == 0) product *= 2, --exponent;
    product = rounded(product);
    add((bits_of(a) ^ bits_of(b)) & kSign ? -product : product, exponent);
    return true;
  }

  double value() const {
    if (mantissa_ == 0) return 0;
    // The leading bit, or the one above it, adds to the exponent.
    const uint64_t size = static_cast<uint64_t>(mantissa_ < 0 ? -mantissa_ : mantissa_) >> kGuardBits;
    return double_of((mantissa_ & kSign) | (size + (static_cast<uint64_t>(exponent_ + 1022) << 52)));
  }

 private:
  static constexpr int kFurthest = 400;
  // A mantissa's size is from 2^60 to 2^61, ends included. Its last bit stands for all that were shifted out.
  static constexpr int kGuardBits = 8, kLeadingBit = 52 + kGuardBits;
  static constexpr int kExponentOfZero = -10000;

  static bool is_within(double value, int furthest) {
    return static_cast<uint32_t>(exponent_of(value) + furthest) <= static_cast<uint32_t>(2 * furthest);
  }
  static uint64_t mantissa_at_top(double value) { return bits_of(value) << 11 | kSign; }

  static int64_t upper_product(uint64_t a, uint64_t b) {
    const auto low = [](uint64_t word) { return uint64_t{static_cast<uint32_t>(word)}; };
    const uint64_t bottom = low(a) * low(b), left = (a >> 32) * low(b) + (bottom >> 32);
    const uint64_t right = low(a) * (b >> 32) + low(left);
    return static_cast<int64_t>(((a >> 32) * (b >> 32) + (left >> 32) + (right >> 32)) | (low(bottom | right) != 0));
  }

  static int64_t rounded(int64_t mantissa) {
    constexpr uint32_t kLastBit = 1U << kGuardBits;
    const uint32_t increment = kLastBit / 2 - 1 + (static_cast<uint32_t>(mantissa) >> kGuardBits & 1);
    return (mantissa + increment) & -int64_t{kLastBit};
  }

  [[gnu::always_inline]] static int64_t shifted_down(int64_t mantissa, uint32_t bits) {
    if (bits >= 32) [[unlikely]] {
      if (bits > 62) bits = 62;
      return mantissa >> bits | (static_cast<uint64_t>(mantissa) << (64 - bits) != 0);
    }
    // In halves, which spares the compiler's test of the distance.
    const auto high = static_cast<int32_t>(mantissa >> 32);
    const auto low = static_cast<uint32_t>(mantissa);
    const uint32_t kept = static_cast<uint32_t>(high) << -bits % 32 | low >> bits | (low << -bits % 32 != 0);
    return static_cast<int64_t>(static_cast<uint64_t>(high >> bits) << 32 | kept);
  }

  [[gnu::always_inline]] void add(int64_t term, int exponent) {
    if (exponent < exponent_) {
      term = shifted_down(term, exponent_ - exponent);
    } else if (exponent > exponent_) {
      mantissa_ = shifted_down(mantissa_, exponent - exponent_);
      exponent_ = exponent;
    }
    mantissa_ += term;
    if (leading_bits() > 1) {
      mantissa_ = mantissa_ >> 1 | (mantissa_ & 1);
      ++exponent_;
    } else if (leading_bits() == 0) {
      if (mantissa_ == 0) exponent_ = kExponentOfZero;
      for (; mantissa_ != 0 && leading_bits() == 0; --exponent_) mantissa_ *= 2;
    }
    mantissa_ = rounded(mantissa_);
  }

  // 1 if the sum's leading bit is in its place.
  uint32_t leading_bits() const {
    const auto high = static_cast<int32_t>(mantissa_ >> 32);
    return (high ^ high >> 31) >> (kLeadingBit - 32);
  }

  int64_t mantissa_ = 0;
  int exponent_ = kExponentOfZero;
};

}  // namespace tilesim::builtin
