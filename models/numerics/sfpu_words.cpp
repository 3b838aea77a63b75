#include "models/numerics/sfpu_words.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/sfpu_words.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

#include "models/numerics/sfpu_cast-inl.hpp"
#include "models/numerics/sfpu_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

using abi::SfpuRoutine;
using math::Real, math::real;

constexpr std::uint32_t kOneBits = std::bit_cast<std::uint32_t>(1.0F);

// result = function(first operand, second operand), computed in doubles and rounded once.
template <class Function>
HWY_NOINLINE void each_real(const WordRun& run, Function function) {
  const hn::Rebind<float, decltype(math::kReals)> narrow;
  const hn::RebindToUnsigned<decltype(narrow)> narrow_words;
  const auto [first, second, third] = run.operands;
  for (std::size_t i = 0; i < run.count; i += Lanes(narrow)) {
    const Real value = function(PromoteTo(math::kReals, BitCast(narrow, Load(narrow_words, first + i))),
                                PromoteTo(math::kReals, BitCast(narrow, Load(narrow_words, second + i))));
    auto rounded = DemoteTo(narrow, value);
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128  // their DemoteTo saturates where IEEE overflows
    rounded = IfThenElse(Abs(rounded) == Set(narrow, hwy::HighestValue<float>()),
                         DemoteTo(narrow, value * real(0.5)) * Set(narrow, 2), rounded);
#endif
    Store(BitCast(narrow_words, rounded), narrow_words, run.result + i);
  }
}

// For routines too rare to be worth lanes.
template <class Function>
void each_scalar(const WordRun& run, Function function) {
  for (std::size_t i = 0; i < run.count; ++i) {
    run.result[i] = std::bit_cast<std::uint32_t>(function(run.operands[0][i], run.operands[1][i]));
  }
}

// Gives the remainder of a truncating division the divisor's sign.
template <class T>
T floored(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

float float_fmod(std::uint32_t a, std::uint32_t b) {
  return std::fmod(std::bit_cast<float>(a), std::bit_cast<float>(b));
}

HWY_INLINE Real round_to_decimals(Real x, double scale) { return Round(x * real(scale)) / real(scale); }

double power_of_ten(std::int32_t exponent) {
  constexpr int kBeyondF32 = 60;
  double value = 1;
  for (int i = std::abs(std::clamp(exponent, -kBeyondF32, kBeyondF32)); i > 0; --i) value *= 10;
  return exponent < 0 ? 1 / value : value;
}

HWY_INLINE Real softplus(Real x, double beta, double threshold) {
  const Real scaled = x * real(beta);
  const Real smooth = math::at_least(scaled, 0) + math::log1p(math::exp(Neg(Abs(scaled))));
  return IfThenElse(scaled > real(threshold), x, smooth / real(beta));
}

// A NaN in either operand wins. Of equal values the bits are merged, which puts -0 below +0.
HWY_INLINE Floats maximum(Floats a, Floats b) {
  return IfThenElse(a == b, And(a, b), IfThenElse(Or(a > b, IsNaN(a)), a, b));
}
HWY_INLINE Floats minimum(Floats a, Floats b) { return Neg(maximum(Neg(a), Neg(b))); }

HWY_INLINE Floats step(Floats x, float below, float at_zero) {
  const Floats not_above = IfThenElse(x < floats(0), floats(below), IfThenElse(IsNaN(x), x, floats(at_zero)));
  return IfThenElse(x > floats(0), floats(1), not_above);
}

HWY_INLINE Words order_key(Words x) {
  const Words size = AndNot(words(kSignBit), x);
  return choose(IsNaN(as_floats(x)), words(~kSignBit), choose(x == size, size, words(0) - size));
}

template <class Mask>
HWY_INLINE Floats truth(Mask mask) {
  return IfThenElseZero(mask, floats(1));
}

HWY_INLINE auto is_zero(Words x) { return AndNot(words(kSignBit), x) == words(0); }

void where(const WordRun& run) {
  for (std::size_t i = 0; i < run.count; i += Lanes(kWords)) {
    const auto load = [&](int operand) HWY_ATTR { return Load(kWords, run.operands[operand] + i); };
    Store(choose(is_zero(load(0)), load(2), load(1)), kWords, run.result + i);
  }
}

// Lambdas cannot inherit the target's attributes, so each row of the tables below spells them through these.
#define TILESIM_ROUTINE(name, loop, Type, expression)                                                 \
  case SfpuRoutine::name:                                                                             \
    loop(run, [=]([[maybe_unused]] Type x, [[maybe_unused]] Type y) HWY_ATTR { return expression; }); \
    return true
#define TILESIM_REALS(name, expression) TILESIM_ROUTINE(name, each_real, Real, expression)
#define TILESIM_FLOATS(name, expression) TILESIM_ROUTINE(name, each_float, Floats, expression)
#define TILESIM_WORDS(name, expression) TILESIM_ROUTINE(name, each_word, Words, expression)
#define TILESIM_SCALARS(name, expression) TILESIM_ROUTINE(name, each_scalar, std::uint32_t, expression)

// Hosts differ in which NaN an operation gives.
HWY_INLINE Words finish_float(Floats x, bool round_to_bf16) {
  return choose(IsNaN(x), words(kNanBits),
                round_to_bf16 ? add_to_round_even<16>(as_words(x)) & words(0xffff0000) : as_words(x));
}

template <class Function>
HWY_INLINE void each_float(const WordRun& run, Function function) {
  each_word(run, [function, round = run.round_to_bf16](Words x, Words y)
                     HWY_ATTR { return finish_float(function(as_floats(x), as_floats(y)), round); });
}

// Each of the three tables returns whether it holds the routine.
bool map_floats(const WordRun& run) {
  const auto p0 = std::bit_cast<float>(run.parameters[0]), p1 = std::bit_cast<float>(run.parameters[1]);
  switch (run.routine) {
    TILESIM_FLOATS(add, x + y);
    TILESIM_FLOATS(subtract, x - y);
    TILESIM_FLOATS(multiply, x * y);
    TILESIM_FLOATS(divide, x / y);
    TILESIM_FLOATS(maximum, maximum(x, y));
    TILESIM_FLOATS(minimum, minimum(x, y));
    TILESIM_FLOATS(abs, Abs(x));
    TILESIM_FLOATS(neg, Neg(x));
    TILESIM_FLOATS(sign, step(x, -1, 0));
    TILESIM_FLOATS(heaviside, step(x, 0, p0));
    TILESIM_FLOATS(signbit, truth(CopySign(floats(1), x) < floats(0)));
    TILESIM_FLOATS(square, x * x);
    TILESIM_FLOATS(sqrt, Sqrt(x));
    TILESIM_FLOATS(reciprocal, floats(1) / x);
    TILESIM_FLOATS(relu, IfThenZeroElse(x <= floats(0), x));
    TILESIM_FLOATS(relu6, minimum(maximum(x, floats(0)), floats(6)));
    TILESIM_FLOATS(leaky_relu, IfThenElse(x < floats(0), x * floats(p0), x));
    TILESIM_FLOATS(clamp, minimum(maximum(x, floats(p0)), floats(p1)));
    TILESIM_FLOATS(floor, CopySign(Floor(x), x));
    TILESIM_FLOATS(ceil, CopySign(Ceil(x), x));
    TILESIM_FLOATS(trunc, CopySign(Trunc(x), x));
    TILESIM_FLOATS(frac, x - CopySign(Trunc(x), x));
    TILESIM_FLOATS(isnan, truth(IsNaN(x)));
    TILESIM_FLOATS(isinf, truth(IsInf(x)));
    TILESIM_FLOATS(isposinf, truth(And(IsInf(x), x > floats(0))));
    TILESIM_FLOATS(isneginf, truth(And(IsInf(x), x < floats(0))));
    TILESIM_FLOATS(isfinite, truth(IsFinite(x)));
    default:
      return false;
  }
}

// These leave their results to finish_float.
bool map_functions(const WordRun& run) {
  const double p0 = std::bit_cast<float>(run.parameters[0]), p1 = std::bit_cast<float>(run.parameters[1]);
  const double scale = run.routine == SfpuRoutine::round ? power_of_ten(static_cast<int>(run.parameters[0])) : 1;
  switch (run.routine) {
    TILESIM_REALS(rsqrt, real(1) / Sqrt(x));
    TILESIM_REALS(cbrt, math::cbrt(x));
    TILESIM_REALS(power, math::power(x, y));
    TILESIM_REALS(exp, math::exp(x));
    TILESIM_REALS(exp2, math::exp(x * real(math::ln2)));
    TILESIM_REALS(expm1, math::expm1(x));
    TILESIM_REALS(log, math::log(x));
    TILESIM_REALS(log1p, math::log1p(x));
    TILESIM_REALS(log_base, math::log(x) * real(p0));
    TILESIM_REALS(sin, math::sin(x));
    TILESIM_REALS(cos, math::cos(x));
    TILESIM_REALS(tan, math::tan(x));
    TILESIM_REALS(asin, math::asin(x));
    TILESIM_REALS(acos, math::acos(x));
    TILESIM_REALS(atan, math::atan(x));
    TILESIM_REALS(atan2, math::atan2(x, y));
    TILESIM_REALS(sinh, math::sinh(x));
    TILESIM_REALS(cosh, math::cosh(x));
    TILESIM_REALS(tanh, math::tanh(x));
    TILESIM_REALS(erf, math::erf(x));
    TILESIM_REALS(erfc, math::erfc(x));
    TILESIM_REALS(erfinv, math::erfinv(x));
    TILESIM_REALS(i0, math::bessel_i(x, 0));
    TILESIM_REALS(i1, math::bessel_i(x, 1));
    TILESIM_REALS(sigmoid, math::sigmoid(x));
    TILESIM_REALS(silu, math::gated(x, math::sigmoid(x)));
    TILESIM_REALS(gelu, math::gelu(x));
    TILESIM_REALS(gelu_tanh, math::gelu_tanh(x));
    TILESIM_REALS(hardsigmoid, math::hardsigmoid(x));
    TILESIM_REALS(hardswish, math::gated(x, math::hardsigmoid(x)));
    TILESIM_REALS(mish, math::gated(x, math::tanh(math::log1p(math::exp(x)))));
    TILESIM_REALS(logit, math::log(x / (real(1) - x)));
    TILESIM_REALS(elu, IfThenElse(x > real(0), x, math::expm1(x) * real(p0)));
    TILESIM_REALS(softplus, softplus(x, p0, p1));
    TILESIM_REALS(round, CopySign(round_to_decimals(x, scale), x));
    TILESIM_SCALARS(fmod, float_fmod(x, y));
    TILESIM_SCALARS(remainder, floored(float_fmod(x, y), std::bit_cast<float>(y)));
    default:
      return false;
  }
}

// As the float result would be cast: x / 0 saturates, 0 / 0 and x % 0 give 0, and so does a negative power of 2 or
// more.
std::uint32_t long_integer_routine(SfpuRoutine routine, std::uint32_t x, std::uint32_t y, bool is_signed) {
  const std::int64_t a = is_signed ? std::int64_t{static_cast<std::int32_t>(x)} : x;
  const std::int64_t b = is_signed ? std::int64_t{static_cast<std::int32_t>(y)} : y;
  const std::int64_t most = is_signed ? std::numeric_limits<std::int32_t>::max() : ~0U;
  if (routine == SfpuRoutine::power_int) {
    if (b < 0 && std::abs(a) != 1) return a == 0 ? most : 0;
    std::uint32_t product = 1;
    for (; y != 0; y >>= 1, x *= x) product *= (y & 1) != 0 ? x : 1;
    return product;
  }
  if (routine == SfpuRoutine::divide_int) {
    if (b == 0) return a == 0 ? 0 : a > 0 ? most : ~most;
    return std::min(a / b, most);
  }
  if (b == 0) return 0;
  return routine == SfpuRoutine::fmod_int ? a % b : floored(a % b, b);
}

bool map_integers(const WordRun& run) {
  const std::uint32_t p0 = run.parameters[0];
  const bool is_signed = holds_signed_ints(static_cast<DType>(run.parameters[1]));
  switch (run.routine) {
    TILESIM_WORDS(fill, words(p0));
    TILESIM_WORDS(copy, x);
    TILESIM_WORDS(mask, choose(is_zero(y), words(p0), x));
    TILESIM_WORDS(order_key, order_key(x));
    TILESIM_WORDS(add_int, x + y);
    TILESIM_WORDS(subtract_int, x - y);
    TILESIM_WORDS(multiply_int, x * y);
    TILESIM_WORDS(abs_int, choose(x < words(kSignBit), x, words(0) - x));
    TILESIM_WORDS(sign_magnitude, choose(x < words(kSignBit), x, words(kSignBit) - x));
    TILESIM_WORDS(maximum_int, Max(as_ints(x), as_ints(y)));
    TILESIM_WORDS(minimum_int, Min(as_ints(x), as_ints(y)));
    TILESIM_WORDS(maximum_uint, Max(x, y));
    TILESIM_WORDS(minimum_uint, Min(x, y));
    TILESIM_WORDS(bitwise_and, x & y);
    TILESIM_WORDS(bitwise_or, x | y);
    TILESIM_WORDS(bitwise_xor, x ^ y);
    TILESIM_WORDS(bitwise_not, Not(x));
    TILESIM_WORDS(shift_left, IfThenElseZero(y < words(32), x << (y & words(31))));
    TILESIM_WORDS(shift_right, as_ints(x) >> as_ints(Min(y, words(31))));
    TILESIM_WORDS(shift_right_logical, IfThenElseZero(y < words(32), x >> (y & words(31))));
    TILESIM_SCALARS(power_int, long_integer_routine(SfpuRoutine::power_int, x, y, is_signed));
    TILESIM_SCALARS(divide_int, long_integer_routine(SfpuRoutine::divide_int, x, y, is_signed));
    TILESIM_SCALARS(fmod_int, long_integer_routine(SfpuRoutine::fmod_int, x, y, is_signed));
    TILESIM_SCALARS(remainder_int, long_integer_routine(SfpuRoutine::remainder_int, x, y, is_signed));
    default:
      return false;
  }
}

#undef TILESIM_SCALARS
#undef TILESIM_WORDS
#undef TILESIM_FLOATS
#undef TILESIM_REALS
#undef TILESIM_ROUTINE

void map_words(const WordRun& run) {
  switch (run.routine) {
    case SfpuRoutine::cast:
    case SfpuRoutine::cast_wrap:
    case SfpuRoutine::cast_from_int:
    case SfpuRoutine::cast_to_int:
    case SfpuRoutine::cast_half:
      return cast(run);
    case SfpuRoutine::compare:
      return compare(run, kOneBits);
    case SfpuRoutine::compare_int:
      return compare(run, 1);
    case SfpuRoutine::compare_zero:
      return compare(run, kOneBits, 0);
    case SfpuRoutine::compare_mixed:
      return compare_mixed(run, kOneBits);
    case SfpuRoutine::where:
      return where(run);
    default:
      if (map_floats(run) || map_integers(run) || !map_functions(run)) return;
      WordRun finish = run;
      finish.operands[0] = run.result;
      each_float(finish, [](Floats x, Floats) HWY_ATTR { return x; });
  }
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(map_words);

void map_words(const WordRun& run) { HWY_DYNAMIC_DISPATCH(map_words)(run); }

}  // namespace tilesim::numerics
#endif
