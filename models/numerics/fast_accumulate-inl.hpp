// accumulate() of matrix_definition.hpp on vectors of floats, for exponents far from both ends of the range.
// Highway includes this once for each target.
#if defined(TILESIM_FAST_ACCUMULATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILESIM_FAST_ACCUMULATE_INL
#undef TILESIM_FAST_ACCUMULATE_INL
#else
#define TILESIM_FAST_ACCUMULATE_INL
#endif

#include <hwy/highway.h>

#include "kernels/abi/formats.h"
#include "models/numerics/matrix_definition.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, abi::kFaceSide> kFloats;
inline constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
inline constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
inline constexpr std::uint32_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
using Words = hn::Vec<decltype(kWords)>;

inline constexpr bool kFusesMultiplyAdd = (HWY_TARGET & (HWY_AVX3 | HWY_AVX2 | HWY_NEON)) != 0;

// A term of zero may claim this exponent, and Dst must not lie below it.
inline constexpr int kFloorExponent = 36;
// From terms with at least this exponent, no phase leaves a result below the floor.
inline constexpr int kLowestTermExponent = kFloorExponent + phase_shift(3) + word::kMantissaBits;
inline constexpr int kHighestOperandExponent = word::kBias + 40;
inline constexpr int kHighestDstExponent = word::kBias + 100;

HWY_INLINE Floats as_floats(Words words) { return hn::BitCast(kFloats, words); }
HWY_INLINE Words as_words(Floats floats) { return hn::BitCast(kWords, floats); }
HWY_INLINE Words words_of(std::uint32_t value) { return hn::Set(kWords, value); }
HWY_INLINE Words exponent_field(int exponent) {
  return words_of(static_cast<std::uint32_t>(exponent) << word::kMantissaBits);
}

HWY_INLINE Floats load_floats(const std::uint32_t* words) { return as_floats(hn::Load(kWords, words)); }
HWY_INLINE void store_floats(Floats floats, std::uint32_t* words) { hn::Store(as_words(floats), kWords, words); }
HWY_INLINE Words power_of(Words words) { return hn::And(words, words_of(word::kInfinity)); }

// Highway's conversions spend most of their instructions on values out of range, which cannot occur here.
HWY_INLINE Ints truncate(Floats value) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_maskz_cvttps_epi32(0xffff, value.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(value.raw)};
#else
  return hn::ConvertTo(kInts, value);
#endif
}

// Whether words are +0 or have exponents within limits.
class ExponentRange {
 public:
  HWY_INLINE ExponentRange() : lowest_(words_of(~0u)), highest_(words_of(0)) {}

  HWY_INLINE void include(Words words) {
    const Words sign_last = hn::RotateRight<31>(words);
    lowest_ = hn::Min(lowest_, hn::Sub(sign_last, words_of(1)));
    highest_ = hn::Max(highest_, sign_last);
  }

  HWY_INLINE bool is_within(std::uint32_t lowest, std::uint32_t highest) const {
    return hn::AllFalse(
        kWords, hn::Or(hn::Lt(lowest_, words_of((lowest << 24) - 1)), hn::Gt(highest_, words_of(highest << 24))));
  }

 private:
  Words lowest_;
  Words highest_;
};

// The bits of a word that a multiplier takes in its first phase, and in both.
struct SliceMasks {
  std::uint32_t high;
  std::uint32_t both;
};
inline constexpr SliceMasks kSrcASlices{word::truncated(~0u, 4), word::truncated(~0u, 9)};
inline constexpr SliceMasks kSrcBSlices{word::truncated(~0u, 6), word::truncated(~0u, 10)};

HWY_INLINE Floats slice(Words words, SliceMasks masks, bool low) {
  const Floats high = as_floats(hn::And(words, words_of(masks.high)));
  return low ? hn::Sub(as_floats(hn::And(words, words_of(masks.both))), high) : high;
}

// A float whose last bit is worth a term's last bit, with room to add and subtract: what is added to it is rounded
// as the matrix unit aligns it, except that ties go to even. `power` is 2^(the term's exponent), less `shift`.
HWY_INLINE Floats rounding_offset(Words power, int shift) {
  const auto raised = static_cast<std::uint32_t>(word::kMantissaBits - kTermFractionBits - shift)
                      << word::kMantissaBits;
  return as_floats(hn::Add(power, words_of(raised + word::kHiddenBit / 2)));
}

// A factor made larger by its last bit, which turns the ties of a fused multiply-add away from zero.
HWY_INLINE Floats breaking_ties(Floats factor) {
  return hn::IfThenZeroElse(hn::Eq(factor, hn::Zero(kFloats)), as_floats(hn::Or(as_words(factor), words_of(1))));
}

// The unit that all three addends are aligned to, `kBits` below the highest exponent.
template <int kBits>
struct Alignment {
  HWY_INLINE Alignment(Words term_power, Floats dst) {
    const Words power = hn::Max(term_power, power_of(as_words(dst)));
    unit = as_floats(hn::Sub(power, exponent_field(kBits)));
    per_unit = as_floats(hn::Sub(exponent_field(2 * word::kBias + kBits), power));
  }

  Floats unit;
  Floats per_unit;
};

// `term_power` is 2^(the higher of the terms' exponents).
struct WideDst {
  HWY_INLINE explicit WideDst(const Arithmetic& arithmetic) : is_faulty(arithmetic.renormalises_minus_one_wrongly) {}

  template <class... Terms>
  HWY_INLINE Floats accumulate(Floats dst, Words term_power, Terms... terms) {
    const Alignment<word::kMantissaBits> alignment(term_power, dst);
    const Floats half = hn::Set(kFloats, 0.5f);
    const Floats under_half = hn::CopySignToAbs(hn::Set(kFloats, 0x1.fffffep-2f), dst);
    Ints total = truncate(hn::MulAdd(dst, alignment.per_unit, under_half));
    ((total = hn::Add(total, truncate(hn::Floor(hn::MulAdd(terms, alignment.per_unit, half))))), ...);
    const auto is_minus_one = hn::Eq(total, hn::Set(kInts, -1));
    if (HWY_UNLIKELY(!hn::AllFalse(kInts, is_minus_one) && is_faulty)) {
      total = hn::IfThenElse(is_minus_one, hn::Set(kInts, kMisnormalisedMinusOne), total);
      faults += static_cast<int>(hn::CountTrue(kInts, is_minus_one));
    }
    // Both parts convert exactly; a trace of the first, added to the second, decides ties away from zero.
    const Ints low_bits = hn::Set(kInts, 63);
    const Floats high = hn::ConvertTo(kFloats, hn::AndNot(low_bits, total));
    const Floats low = hn::ConvertTo(kFloats, hn::And(low_bits, total));
    return hn::Mul(hn::Add(high, hn::MulAdd(high, hn::Set(kFloats, 0x1p-32f), low)), alignment.unit);
  }

  bool is_faulty;
  int faults = 0;
};

struct Bf16Dst {
  HWY_INLINE explicit Bf16Dst(const Arithmetic& /*arithmetic*/) {}

  template <class... Terms>
  HWY_INLINE Floats accumulate(Floats dst, Words term_power, Terms... terms) const {
    const Alignment<kTermFractionBits> alignment(term_power, dst);
    const Floats offset = hn::Set(kFloats, 0x1.8p23f);
    const Floats both_halves = hn::Set(kFloats, 0.5f + 0x1p-14f);  // the definition's two roundings in one
    const Floats breaks_ties = as_floats(hn::Or(as_words(alignment.per_unit), words_of(1)));
    Floats total = hn::Sub(hn::MulAdd(dst, breaks_ties, offset), offset);
    ((total = hn::Add(total, hn::Floor(hn::MulAdd(terms, alignment.per_unit, both_halves)))), ...);
    const Words exact = as_words(hn::Mul(total, alignment.unit));
    return as_floats(hn::And(hn::Add(exact, words_of(0x8000)), words_of(0xffff0000)));
  }

  int faults = 0;  // stays zero: totals are multiples of 2^13
};

// An f16 Dst underflows and overflows too soon for either.
inline bool has_fast_accumulator(const Arithmetic& arithmetic) {
  return kFusesMultiplyAdd && arithmetic.underflow == 0;
}
inline bool is_wide_dst(const Arithmetic& arithmetic) { return arithmetic.mantissa_bits == word::kMantissaBits; }

}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
