// Dst words as each dtype: exact casts and compares. Included once for each Highway target.
#if defined(TILESIM_SFPU_CAST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILESIM_SFPU_CAST_INL
#undef TILESIM_SFPU_CAST_INL
#else
#define TILESIM_SFPU_CAST_INL
#endif

#include <hwy/highway.h>

#include "models/numerics/sfpu_words.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using abi::DType;

inline constexpr hn::ScalableTag<std::uint32_t> kWords;
inline constexpr hn::ScalableTag<std::int32_t> kInts;
inline constexpr hn::ScalableTag<float> kFloats;
using Words = hn::Vec<hn::ScalableTag<std::uint32_t>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Floats = hn::Vec<hn::ScalableTag<float>>;

inline constexpr std::uint32_t kSignBit = 0x80000000;
inline constexpr std::uint32_t kNanBits = 0x7fc00000;

HWY_INLINE Words words(std::uint32_t value) { return Set(kWords, value); }
HWY_INLINE Floats floats(float value) { return Set(kFloats, value); }
HWY_INLINE Floats as_floats(Words x) { return BitCast(kFloats, x); }
HWY_INLINE Ints as_ints(Words x) { return BitCast(kInts, x); }
template <class Vector>
HWY_INLINE Words as_words(Vector x) {
  return BitCast(kWords, x);
}
template <class Mask>
HWY_INLINE Words choose(Mask mask, Words yes, Words no) {
  return IfThenElse(RebindMask(kWords, mask), yes, no);
}

// result = function(first operand, second operand)
template <class Function>
HWY_INLINE void each_word(const WordRun& run, Function function) {
  const auto [first, second, third] = run.operands;
  std::uint32_t* const result = run.result;
  for (std::size_t i = 0, count = run.count; i < count; i += Lanes(kWords)) {
    Store(as_words(function(Load(kWords, first + i), Load(kWords, second + i))), kWords, result + i);
  }
}

// Leaves the lowest bits to be dropped by the caller.
template <int kDropped>
HWY_INLINE Words add_to_round_even(Words x) {
  return x + words((1U << (kDropped - 1)) - 1) + (hn::ShiftRight<kDropped>(x) & words(1));
}

HWY_INLINE Words to_bf16(Words x) {
  return choose(IsNaN(as_floats(x)), x | words(kNanBits), add_to_round_even<16>(x)) & words(0xffff0000);
}

inline constexpr std::uint32_t kHalfInfinity = 0x7c00;
inline constexpr std::uint32_t kHalfRebias = (127 - 15) << 23;

HWY_INLINE Words from_f16(Words x) {
  const Words size = x & words(0x7fff);
  const Words normal = hn::ShiftLeft<13>(size) + words(kHalfRebias);
  const Words denormal = as_words(ConvertTo(kFloats, as_ints(size)) * floats(0x1p-24F));
  const Words finite = choose(size < words(0x400), denormal, normal);
  return choose(size < words(kHalfInfinity), finite, normal + words(kHalfRebias)) |
         (hn::ShiftLeft<16>(x) & words(kSignBit));
}

HWY_INLINE Words to_f16(Words x) {
  const Floats size = Abs(as_floats(x));
  const Words normal =
      Min(hn::ShiftRight<13>(add_to_round_even<13>(as_words(size) - words(kHalfRebias))), words(kHalfInfinity));
  // The last place of 0.5 is f16's smallest step, so the addition does the rounding.
  const Words denormal = as_words(size + floats(0.5F)) - as_words(floats(0.5F));
  const Words number = choose(size < floats(0x1p-14F), denormal, normal);
  return choose(IsNaN(size), words(0x7e00), number) | hn::ShiftRight<16>(x & words(kSignBit));
}

constexpr bool holds_floats(DType dtype) { return dtype < DType::I8; }
constexpr bool holds_signed_ints(DType dtype) { return dtype >= DType::I8 && dtype <= DType::I64; }
constexpr int integer_bits(DType dtype) {
  if (dtype == DType::I8 || dtype == DType::U8 || dtype == DType::Bool) return 8;
  return dtype == DType::I16 || dtype == DType::U16 ? 16 : 32;
}
constexpr std::uint32_t integer_mask(DType dtype) { return ~0U >> (32 - integer_bits(dtype)); }

// The value as an f32, an i32 or a u32.
HWY_INLINE Words widen(Words x, DType dtype) {
  if (dtype == DType::F16) return from_f16(x);
  if (dtype != DType::I8 && dtype != DType::I16) return x;
  const int spare = 32 - integer_bits(dtype);
  return as_words(ShiftRightSame(as_ints(ShiftLeftSame(x, spare)), spare));
}

// With `rounds_again`, bits that f32 cannot hold are kept as one sticky bit, so that the later rounding is the only
// one.
HWY_INLINE Words integer_to_f32(Words x, bool is_signed, bool rounds_again) {
  const Words sign = x & words(is_signed ? kSignBit : 0);
  Words size = choose(sign == words(0), x, words(0) - x);
  if (rounds_again) {
    size = choose(size < words(1 << 24), size, AndNot(words(0xff), size | ((size & words(0xff)) + words(0xff))));
  }
  const Floats high = ConvertTo(kFloats, as_ints(hn::ShiftRight<16>(size))) * floats(0x1p16F);
  return as_words(high + ConvertTo(kFloats, as_ints(size & words(0xffff)))) | sign;
}

HWY_INLINE Words f32_to_integer(Words x, DType to) {
  const Floats value = IfThenZeroElse(IsNaN(as_floats(x)), as_floats(x));
  const Ints whole = ConvertTo(kInts, value);  // truncates and saturates
  if (to == DType::U32) {
    const Words high = as_words(ConvertTo(kInts, value - floats(0x1p31F))) | words(kSignBit);
    return choose(value < floats(0x1p31F), as_words(Max(whole, Zero(kInts))), high);
  }
  const Ints most = as_ints(words(integer_mask(to) >> (holds_signed_ints(to) ? 1 : 0)));
  const Ints least = holds_signed_ints(to) ? Not(most) : Zero(kInts);
  return as_words(Min(Max(whole, least), most)) & words(integer_mask(to));
}

// A pass for each stage that the pair needs, which keeps the dtypes out of the loops.
inline void cast(WordRun run) {
  const auto from = static_cast<DType>(run.parameters[0]), to = static_cast<DType>(run.parameters[1]);
  const auto pass = [&run](auto function) HWY_ATTR {
    each_word(run, [function](Words x, Words) HWY_ATTR { return function(x); });
    run.operands[0] = run.result;
  };
  const bool gives_bf16 = to == DType::Bf16 || (run.round_to_bf16 && to == DType::F32);
  if (from == DType::F16 || from == DType::I8 || from == DType::I16) {
    pass([from](Words x) HWY_ATTR { return widen(x, from); });
  }
  if (to == DType::Bool) {
    const std::uint32_t value_bits = holds_floats(from) ? ~kSignBit : ~0U;
    pass([value_bits](Words x) HWY_ATTR { return Min(x & words(value_bits), words(1)); });
  } else if (holds_floats(from) && !holds_floats(to)) {
    pass([to](Words x) HWY_ATTR { return f32_to_integer(x, to); });
  } else if (!holds_floats(to)) {
    pass([to](Words x) HWY_ATTR { return x & words(integer_mask(to)); });
  } else if (!holds_floats(from)) {
    pass([=](Words x) HWY_ATTR { return integer_to_f32(x, holds_signed_ints(from), gives_bf16); });
  }
  if (gives_bf16) pass([](Words x) HWY_ATTR { return to_bf16(x); });
  if (to == DType::F16) pass([](Words x) HWY_ATTR { return to_f16(x); });
  if (run.operands[0] != run.result) pass([](Words x) HWY_ATTR { return x; });
}

// What a compare gives for each way in which two values can stand to each other.
struct Answers {
  std::uint32_t less, equal, greater, unordered;
};

constexpr Answers answers_of(abi::SfpuCompare test, std::uint32_t yes) {
  using enum abi::SfpuCompare;
  return {test == Lt || test == Le || test == Ne ? yes : 0, test == Ge || test == Le || test == Eq ? yes : 0,
          test == Gt || test == Ge || test == Ne ? yes : 0, test == Ne ? yes : 0};
}

template <class Vector>
HWY_INLINE Words answer(Vector a, Vector b, Answers answers) {
  const Words not_less = choose(a > b, words(answers.greater), words(answers.unordered));
  return choose(a == b, words(answers.equal), choose(a < b, words(answers.less), not_less));
}

// `second_bits` masks the second operand, so that zero compares against zero.
inline void compare(const WordRun& run, std::uint32_t yes, std::uint32_t second_bits = ~0U) {
  const Answers answers = answers_of(static_cast<abi::SfpuCompare>(run.parameters[1]), yes);
  const auto dtype = static_cast<DType>(run.parameters[2]);
  each_word(run, [=](Words first, Words second) HWY_ATTR {
    const Words a = widen(first, dtype), b = widen(second & words(second_bits), dtype);
    if (holds_floats(dtype)) return answer(as_floats(a), as_floats(b), answers);
    return holds_signed_ints(dtype) ? answer(as_ints(a), as_ints(b), answers) : answer(a, b, answers);
  });
}

// A value of any dtype, exactly, as the sum of two floats. Pairs order by `coarse` first: rounding is monotonic.
struct ExactValue {
  Floats coarse, fine;
};

HWY_INLINE ExactValue exact_value(Words word, DType dtype) {
  const Words x = widen(word, dtype);
  if (holds_floats(dtype)) return {as_floats(x), Zero(kFloats)};
  const Ints upper = holds_signed_ints(dtype) ? hn::ShiftRight<16>(as_ints(x)) : as_ints(hn::ShiftRight<16>(x));
  const Floats high = ConvertTo(kFloats, upper) * floats(0x1p16F), low = ConvertTo(kFloats, as_ints(x & words(0xffff)));
  const Floats coarse = high + low;
  return {coarse, low - (coarse - high)};
}

inline void compare_mixed(const WordRun& run, std::uint32_t yes) {
  const Answers answers = answers_of(static_cast<abi::SfpuCompare>(run.parameters[1]), yes);
  const auto left = static_cast<DType>(run.parameters[2] & 0xff), right = static_cast<DType>(run.parameters[2] >> 8);
  each_word(run, [=](Words first, Words second) HWY_ATTR {
    const ExactValue a = exact_value(first, left), b = exact_value(second, right);
    return choose(a.coarse == b.coarse, answer(a.fine, b.fine, answers), answer(a.coarse, b.coarse, answers));
  });
}

}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
