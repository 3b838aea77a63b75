// Elementary functions in lanes of doubles, good to about 2^-30, so that one rounding to f32 leaves under 1 ULP.
// Included once for each Highway target.
#if defined(TILESIM_SFPU_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILESIM_SFPU_MATH_INL
#undef TILESIM_SFPU_MATH_INL
#else
#define TILESIM_SFPU_MATH_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE::math {

namespace hn = hwy::HWY_NAMESPACE;
using std::numbers::inv_sqrtpi, std::numbers::ln2, std::numbers::log2e, std::numbers::pi, std::numbers::sqrt2;

inline constexpr hn::ScalableTag<double> kReals;
inline constexpr hn::ScalableTag<std::uint64_t> kRealBits;
using Real = hn::Vec<hn::ScalableTag<double>>;
using RealMask = hn::Mask<hn::ScalableTag<double>>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr int kMantissaBits = 52;

HWY_INLINE Real real(double value) { return Set(kReals, value); }
// Unlike Min and Max, these keep a NaN on every target.
HWY_INLINE Real at_most(Real x, double limit) { return IfThenElse(x > real(limit), real(limit), x); }
HWY_INLINE Real at_least(Real x, double limit) { return IfThenElse(x < real(limit), real(limit), x); }
HWY_INLINE RealMask has_sign_bit(Real x) { return CopySign(real(1), x) < real(0); }
HWY_INLINE RealMask is_odd(Real whole) { return Abs(whole - Round(whole * real(0.5)) * real(2)) == real(1); }

template <std::size_t kTerms>
HWY_INLINE Real polynomial(Real x, const std::array<double, kTerms>& lowest_first) {
  // Terms go in pairs, which halves the chain of operations that wait for each other.
  const auto pair = [&](std::size_t i) HWY_ATTR { return real(lowest_first[i]) + real(lowest_first[i + 1]) * x; };
  Real sum = kTerms % 2 == 0 ? pair(kTerms - 2) : real(lowest_first.back());
  for (std::size_t i = (kTerms - 1) / 2; i-- > 0;) sum = sum * (x * x) + pair(2 * i);
  return sum;
}

// 1 / first!, 1 / (first + step)!, ...
template <std::size_t kTerms>
constexpr std::array<double, kTerms> inverse_factorials(int first, int step) {
  std::array<double, kTerms> terms{};
  for (std::size_t i = 0; i < kTerms; ++i) {
    double factorial = 1;
    for (int n = 2; n <= first + step * static_cast<int>(i); ++n) factorial *= n;
    terms[i] = 1 / factorial;
  }
  return terms;
}

// The series of atanh(x) / x in x^2, and of atan(x) / x in -x^2.
inline constexpr std::array kInverseOdds{1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15};

// e^x = scale * (1 + excess)
struct Exponential {
  Real scale, excess;
};

HWY_INLINE Exponential exponential(Real x) {
  constexpr double kBeyondF32 = 300;
  // Adding this leaves a double's biased exponent, rounded to a whole number, in the lowest bits.
  constexpr double kToExponent = 0x1.8p52 + 1023;
  static constexpr auto kSeries = inverse_factorials<8>(1, 1);
  x = at_least(at_most(x, kBeyondF32), -kBeyondF32);
  const Real biased = x * real(log2e) + real(kToExponent);
  const Real rest = x - (biased - real(kToExponent)) * real(ln2);
  return {BitCast(kReals, hn::ShiftLeft<kMantissaBits>(BitCast(kRealBits, biased))), rest * polynomial(rest, kSeries)};
}

HWY_INLINE Real exp(Real x) {
  const auto [scale, excess] = exponential(x);
  return scale * excess + scale;
}

HWY_INLINE Real expm1(Real x) {
  const auto [scale, excess] = exponential(x);
  return scale * excess + (scale - real(1));
}

// log(1 + x) for 1 + x between the roots of 1/2 and 2.
HWY_INLINE Real log_near_one(Real x) {
  const Real s = x / (x + real(2));
  return real(2) * s * polynomial(s * s, kInverseOdds);
}

HWY_INLINE Real log(Real x) {
  const auto biased = hn::ShiftRight<kMantissaBits>(BitCast(kRealBits, x * real(sqrt2)));
  const Real exponent = Or(BitCast(kReals, biased), real(0x1p52)) - real(0x1p52 + 1023);
  const Real mantissa = x / BitCast(kReals, hn::ShiftLeft<kMantissaBits>(biased));
  const Real finite = exponent * real(ln2) + log_near_one(mantissa - real(1));
  const Real not_positive = IfThenElse(x == real(0), real(-kInfinity), real(kNan));
  return IfThenElse(x > real(0), IfThenElse(x == real(kInfinity), x, finite), not_positive);
}

HWY_INLINE Real log1p(Real x) { return IfThenElse(Abs(x) < real(0.25), log_near_one(x), log(x + real(1))); }

HWY_INLINE Real power(Real base, Real exponent) {
  const RealMask gives_one = Or(Or(exponent == real(0), base == real(1)), And(base == real(-1), IsInf(exponent)));
  const Real size = exp(exponent * log(Abs(base)));
  const RealMask is_complex = AndNot(Round(exponent) == exponent, AndNot(IsInf(base), base < real(0)));
  const Real value = IfThenElse(is_odd(exponent), CopySign(size, base), size);
  return IfThenElse(gives_one, real(1), IfThenElse(is_complex, real(kNan), value));
}

HWY_INLINE Real cbrt(Real x) { return CopySign(exp(log(Abs(x)) * real(1.0 / 3)), x); }
HWY_INLINE Real sigmoid(Real x) { return real(1) / (real(1) + exp(Neg(x))); }
HWY_INLINE Real hardsigmoid(Real x) { return at_least(at_most(x + real(3), 6), 0) / real(6); }
HWY_INLINE Real cosh(Real x) { return (exp(x) + real(1) / exp(x)) * real(0.5); }

HWY_INLINE Real sinh(Real x) {
  const Real e = expm1(Abs(x));
  return CopySign((e + e / (e + real(1))) * real(0.5), x);
}

HWY_INLINE Real tanh(Real x) {
  const Real e = expm1(Abs(x) * real(2));
  return CopySign(e / (e + real(2)), x);
}

// x times a factor that vanishes as x falls, without making NaN of minus infinity.
HWY_INLINE Real gated(Real x, Real gate) { return at_least(x, -1000) * gate; }

// x = (quarters + a multiple of 4) * pi / 2 + rest
struct Angle {
  Real quarters, rest;
};

HWY_INLINE Angle reduce_angle(Real x) {
  // 2 / pi in pieces of 29 bits, whose products with an f32 are exact however large it is.
  static constexpr std::array kPieces{0x1.45f306dp-1,   0x1.9391054p-30,  0x1.4fe13abp-59, 0x1.d1f534dp-88,
                                      0x1.b81b6c5p-117, 0x1.5993c40p-148, 0x1.c820ff2p-175};
  Real quarters = real(0), fraction = real(0);
  for (const double piece : kPieces) {
    const Real product = x * real(piece);
    const Real whole = Round(product);
    fraction = fraction + (product - whole);
    const Real carry = Round(fraction);
    fraction = fraction - carry;
    quarters = quarters + (whole - Round(whole * real(0.25)) * real(4)) + carry;
  }
  return {quarters, fraction * real(pi / 2)};
}

HWY_INLINE Real sine_of(Angle angle, double further_quarters) {
  static constexpr auto kSine = inverse_factorials<6>(1, 2), kCosine = inverse_factorials<6>(0, 2);
  const Real quarters = angle.quarters + real(further_quarters);
  const Real square = Neg(angle.rest * angle.rest);
  const RealMask odd = is_odd(quarters);
  const Real value = IfThenElse(odd, polynomial(square, kCosine), angle.rest * polynomial(square, kSine));
  return IfThenElse(is_odd((quarters - IfThenElseZero(odd, real(1))) * real(0.5)), Neg(value), value);
}

HWY_INLINE Real sin(Real x) { return sine_of(reduce_angle(x), 0); }
HWY_INLINE Real cos(Real x) { return sine_of(reduce_angle(x), 1); }
HWY_INLINE Real tan(Real x) {
  const Angle angle = reduce_angle(x);
  return sine_of(angle, 0) / sine_of(angle, 1);
}

HWY_INLINE Real atan(Real x) {
  const RealMask steep = Abs(x) > real(1);
  Real slope = IfThenElse(steep, real(1) / Abs(x), Abs(x));
  for (int halvings = 0; halvings < 2; ++halvings) slope = slope / (real(1) + Sqrt(real(1) + slope * slope));
  const Real angle = real(4) * slope * polynomial(Neg(slope * slope), kInverseOdds);
  return CopySign(IfThenElse(steep, real(pi / 2) - angle, angle), x);
}

HWY_INLINE Real atan2(Real y, Real x) {
  const Real slope = IfThenElse(Abs(y) == Abs(x), IfThenZeroElse(y == real(0), real(1)), Abs(y / x));
  const Real angle = atan(slope);
  return CopySign(IfThenElse(has_sign_bit(x), real(pi) - angle, angle), y);
}

HWY_INLINE Real asin(Real x) { return atan(x / Sqrt(real(1) - x * x)); }
HWY_INLINE Real acos(Real x) { return real(2) * atan(Sqrt((real(1) - x) / (real(1) + x))); }

HWY_INLINE Real erfc(Real x) {
  // A least-squares fit of erfc(x) e^(x^2) / t in t = 2 / (2 + x), up to x = 11, where f32 has long underflowed.
  static constexpr std::array kFit{0.2820983189767142,  0.28198087303665875, 0.24845246718061162,
                                   0.16292358224809558, 0.15523921813039052, -0.2632689820690438,
                                   0.5890665104788326,  -1.1508760848019133, 1.2031092297187922,
                                   -0.697519900505005,  0.21771379075116895, -0.028919022993412948};
  const Real t = real(2) / (real(2) + Abs(x));
  const Real tail = t * polynomial(t, kFit) * exp(Neg(x * x));
  return IfThenElse(x < real(0), real(2) - tail, tail);
}

HWY_INLINE Real erf(Real x) {
  static constexpr std::array kSeries{1.0, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216, -1.0 / 1320, 1.0 / 9360};
  const Real near_zero = real(2 * inv_sqrtpi) * x * polynomial(x * x, kSeries);
  return IfThenElse(Abs(x) < real(0.4), near_zero, CopySign(real(1) - erfc(Abs(x)), x));
}

HWY_INLINE Real erfinv(Real y) {
  const Real size = Abs(y);
  // Exact as y nears 0 and within 13% elsewhere; Newton's method on log erfc, which is nearly a parabola, refines it.
  Real x = Sqrt(Neg(log1p(Neg(size * size))) * real(pi / 4));
  for (int step = 0; step < 3; ++step) {
    const Real tail = erfc(x);
    const Real log_tail = IfThenElse(size < real(0.5), log1p(Neg(erf(x))), log(tail));
    x = x + (log_tail - log1p(Neg(size))) * tail * exp(x * x) * real(0.5 / inv_sqrtpi);
  }
  return CopySign(IfThenElse(size == real(1), real(kInfinity), x), y);
}

HWY_INLINE Real gelu(Real x) { return gated(x, real(0.5) * erfc(x * real(-1 / sqrt2))); }

HWY_INLINE Real gelu_tanh(Real x) {
  return gated(x, sigmoid(real(2 * sqrt2 * inv_sqrtpi) * x * (real(1) + real(0.044715) * x * x)));
}

// The modified Bessel function of order 0 or 1. The terms suffice up to 92, where f32 overflows.
HWY_INLINE Real bessel_i(Real x, int order) {
  const Real half = at_most(Abs(x), 100) * real(0.5);
  Real sum = real(1);
  for (int k = 90; k > 0; --k) sum = sum * (half * half * real(1.0 / (k * (k + order)))) + real(1);
  return order == 0 ? sum : CopySign(sum * half, x);
}

}  // namespace tilesim::numerics::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
