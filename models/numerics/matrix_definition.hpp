// What the matrix unit computes, one value at a time. The faster code elsewhere must give these bits.
//
// The multipliers take 5 bits of a SrcA significand and 7 of a SrcB one, so a product takes up to four fidelity phases.
// Each phase forms terms that keep 10 bits below their exponent, and adds two terms to Dst with one rounding.
#pragma once

#include <cstdint>

#include "models/numerics/float_word.hpp"

namespace tilesim::numerics {

inline constexpr int kGroupProducts = 8;
inline constexpr int kTermFractionBits = 10;

struct Arithmetic {
  int phases = 4;
  int mantissa_bits = word::kMantissaBits;  // of Dst
  int underflow = 0;                        // exponents up to this one give zero
  int overflow = 255;                       // exponents from this one give `largest`
  std::uint32_t largest = word::kInfinity;
  int zero_exponent = 0;  // the exponent that a product of zero claims
  bool renormalises_minus_one_wrongly = false;
};

// Worth sum * 2^(exponent - bias - kTermFractionBits).
struct Term {
  std::int32_t exponent = 0;
  std::int32_t sum = 0;
};

constexpr bool takes_low_a(int phase) { return (phase & 1) != 0; }
constexpr bool takes_low_b(int phase) { return (phase & 2) != 0; }

// How far below the whole operands' product a phase's exponent lies.
constexpr std::int32_t phase_shift(int phase) { return (takes_low_a(phase) ? 5 : 0) + (takes_low_b(phase) ? 7 : 0); }

constexpr std::int32_t higher(std::int32_t a, std::int32_t b) { return a > b ? a : b; }

// SrcA's eleventh bit is never multiplied.
constexpr Term product(std::uint32_t a, std::uint32_t b, int phase, const Arithmetic& arithmetic) {
  const std::int32_t a_slice = word::significand(a) >> (takes_low_a(phase) ? 14 : 19) & 0x1f;
  const std::int32_t b_slice = word::significand(b) >> (takes_low_b(phase) ? 10 : 17) & 0x7f;
  const bool is_zero = word::exponent(a) * word::exponent(b) == 0;
  const std::int32_t exponent =
      is_zero ? arithmetic.zero_exponent : word::exponent(a) + word::exponent(b) - word::kBias;
  return {exponent - phase_shift(phase), word::with_sign_of(a ^ b, a_slice * b_slice)};
}

// A term's sum in the units of a higher exponent, with ties away from zero.
constexpr std::int32_t aligned_sum(Term term, std::int32_t exponent) {
  const std::int32_t size = word::shift_rounding_up(term.sum < 0 ? -term.sum : term.sum, exponent - term.exponent);
  return term.sum < 0 ? -size : size;
}

constexpr Term unless_underflowed(Term term, const Arithmetic& arithmetic) {
  return {term.exponent, term.exponent > arithmetic.underflow ? term.sum : 0};
}

// Eight products, each rounded to the largest one's exponent. Successive SrcA words lie `a_stride` apart.
constexpr Term group_of_products(const std::uint32_t* a, std::uint32_t a_stride, const std::uint32_t* b, int phase,
                                 const Arithmetic& arithmetic) {
  Term group;
#pragma GCC unroll 8
  for (int i = 0; i < kGroupProducts; ++i) {
    group.exponent = higher(group.exponent, product(a[std::size_t{a_stride} * i], b[i], phase, arithmetic).exponent);
  }
#pragma GCC unroll 8
  for (int i = 0; i < kGroupProducts; ++i) {
    group.sum += aligned_sum(product(a[std::size_t{a_stride} * i], b[i], phase, arithmetic), group.exponent);
  }
  return unless_underflowed(group, arithmetic);
}

// The smaller operand is rounded to the larger one's exponent.
constexpr Term sum_of_operands(std::uint32_t a, std::uint32_t b, const Arithmetic& arithmetic) {
  constexpr int kUnheldBits = word::kMantissaBits - kTermFractionBits;
  const Term first{word::exponent(a), word::with_sign_of(a, word::significand(a) >> kUnheldBits)};
  const Term second{word::exponent(b), word::with_sign_of(b, word::significand(b) >> kUnheldBits)};
  const std::int32_t exponent = higher(higher(first.exponent, second.exponent), arithmetic.zero_exponent);
  return {exponent, aligned_sum(first, exponent) + aligned_sum(second, exponent)};
}

// What Wormhole makes of a total of -1: it miscounts the leading sign bits, and the result comes out 2^27 times too
// big.
inline constexpr std::int32_t kMisnormalisedMinusOne = -(1 << 27);

// total * 2^(exponent - bias - 23) as a Dst word, with ties away from zero.
constexpr std::uint32_t normalised(std::int32_t total, std::int32_t exponent, const Arithmetic& arithmetic) {
  constexpr int kTop = 29;
  const std::int32_t size = total < 0 ? -total : total;
  const std::int32_t top = word::highest_bit(size | 1);
  const std::int32_t significand = word::shift_rounding_up(size << (kTop - top), kTop - arithmetic.mantissa_bits)
                                   << (word::kMantissaBits - arithmetic.mantissa_bits);
  const std::int32_t result_exponent =
      exponent + top - word::kMantissaBits + (significand >> (word::kMantissaBits + 1));
  const std::uint32_t finite = static_cast<std::uint32_t>(result_exponent) << word::kMantissaBits |
                               (static_cast<std::uint32_t>(significand) & (word::kHiddenBit - 1));
  const std::uint32_t result = (static_cast<std::uint32_t>(total) & word::kSign) |
                               (result_exponent >= arithmetic.overflow ? arithmetic.largest : finite);
  return (size == 0 ? 0 : result_exponent) <= arithmetic.underflow ? 0 : result;
}

// All three are aligned to the highest exponent, keeping 23 bits below it; for a 16-bit Dst they are then rounded
// again, to 10. In both roundings the terms' ties go up, and Dst's away from zero.
// `faults` counts the totals that were misnormalised.
constexpr std::uint32_t accumulate(Term first, Term second, std::uint32_t dst, const Arithmetic& arithmetic,
                                   int& faults) {
  constexpr int kExtraBits = word::kMantissaBits - kTermFractionBits;
  const std::int32_t exponent = higher(higher(first.exponent, second.exponent), word::exponent(dst));
  const int dropped = arithmetic.mantissa_bits == word::kMantissaBits ? 0 : kExtraBits;
  const auto align = [&](std::int32_t value, std::int32_t from) {
    return word::shift_rounding_up(word::shift_rounding_up(value, exponent - from), dropped) << dropped;
  };
  const std::int32_t total = align(first.sum << kExtraBits, first.exponent) +
                             align(second.sum << kExtraBits, second.exponent) +
                             word::with_sign_of(dst, align(word::significand(dst), word::exponent(dst)));
  const int is_faulty = static_cast<int>(total == -1) & static_cast<int>(arithmetic.renormalises_minus_one_wrongly);
  faults += is_faulty;
  return normalised(total + is_faulty * (kMisnormalisedMinusOne + 1), exponent, arithmetic);
}

// Integers are a sign and a magnitude. The phases take 3 and 5 bits of SrcA's magnitude, and 6 and 4 of SrcB's.
constexpr std::int32_t integer_value(std::uint32_t bits) {
  return word::with_sign_of(bits, static_cast<std::int32_t>(word::magnitude(bits)));
}

constexpr std::int32_t integer_product(std::uint32_t a, std::uint32_t b, int phase) {
  return integer_value(a & (word::kSign | (takes_low_a(phase) ? 0x1f : 0xe0))) *
         integer_value(b & (word::kSign | (takes_low_b(phase) ? 0xf : 0x3f0)));
}

// Saturates.
constexpr std::uint32_t accumulate_integer(std::int32_t term, std::uint32_t dst) {
  constexpr std::int32_t kLimit = 0x7fffffff;
  const std::int32_t lowest = -kLimit + higher(-term, 0);
  const std::int32_t highest = kLimit - higher(term, 0);
  const std::int32_t held = higher(integer_value(dst), lowest);
  const std::int32_t total = (held < highest ? held : highest) + term;
  return total < 0 ? word::kSign | static_cast<std::uint32_t>(-total) : static_cast<std::uint32_t>(total);
}

}  // namespace tilesim::numerics
