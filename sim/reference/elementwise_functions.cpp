#include "sim/reference/elementwise_functions.hpp"

#include <algorithm>
#include <numbers>

#include "models/interface/simd.hpp"
#include "sim/reference/vector_math.hpp"

namespace tilesim {
namespace {

using Integer = std::int64_t;
using Bits = std::uint64_t;

template <class Function, class T, class Context>
TILESIM_SIMD void apply_in_lanes(std::span<T> x, const T* y, Context context) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<T>(Function{}(x[i], y[i], context));
}

template <class Function, class T, class Context>
void apply_one_by_one(std::span<T> x, const T* y, Context context) {
  for (T& value : x) value = static_cast<T>(Function{}(value, *y++, context));
}

// An expression in x, y and the parameters p, as a RunFunction. The rarer functions are not worth three versions.
// NOLINTBEGIN(bugprone-macro-parentheses): `loop` names a template
#define TILESIM_RUN(loop, T, Context, expression)                                                                  \
  +[](std::span<T> first, const T* second, Context context) {                                                      \
    const auto function = [](T x, [[maybe_unused]] T y, [[maybe_unused]] const Context& p) { return expression; }; \
    loop<decltype(function)>(first, second, context);                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define REAL(expression) TILESIM_RUN(apply_in_lanes, double, FunctionParameters, expression)
#define RARE(expression) TILESIM_RUN(apply_one_by_one, double, FunctionParameters, expression)
#define WHOLE(expression) TILESIM_RUN(apply_in_lanes, Integer, IntegerContext, expression)
#define RARE_WHOLE(expression) TILESIM_RUN(apply_one_by_one, Integer, IntegerContext, expression)

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double ramp(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }
// The limit at minus infinity is zero.
double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }
double cubic_gate(double x) { return logistic(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x)); }

double softplus(double x, double beta, double threshold) {
  return x * beta > threshold ? x : (std::max(x * beta, 0.0) + std::log1p(std::exp(-std::abs(x * beta)))) / beta;
}

template <class T>
T with_divisors_sign(T remainder, T divisor) {
  return remainder == 0 || (remainder < 0) == (divisor < 0) ? remainder : remainder + divisor;
}

Integer quotient(Integer x, Integer y, const IntegerContext& type) {
  if (y == 0) return x == 0 ? 0 : x > 0 ? type.most : type.least;
  return y == -1 && x == type.least ? type.most : x / y;
}

Integer leftover(Integer x, Integer y) { return y == 0 || y == -1 ? 0 : x % y; }

Bits whole_power(Integer x, Integer y, const IntegerContext& type) {
  if (y < 0) return x == 0 ? type.most : x == 1 || x == -1 ? (y % 2 == 0 ? 1 : x) : 0;
  if (y == 0) return 1;
  const Bits root = whole_power(x, y / 2, type);
  return root * root * (y % 2 == 0 ? 1 : x);
}

ElementwiseFunction approximate(RunFunction<double, FunctionParameters> on_reals,
                                std::array<ElementwiseFunction::Key, 2> keys = {}) {
  return {on_reals, nullptr, true, std::move(keys)};
}

}  // namespace

const std::map<std::string, ElementwiseFunction>& elementwise_functions() {
  static const auto kSame = RARE_WHOLE(x);
  static const std::map<std::string, ElementwiseFunction> functions{
      {"add", {REAL(x + y), WHOLE(Bits(x) + Bits(y))}},
      {"subtract", {REAL(x - y), WHOLE(Bits(x) - Bits(y))}},
      {"multiply", {REAL(x * y), WHOLE(Bits(x) * Bits(y))}},
      {"divide", {REAL(x / y), RARE_WHOLE(quotient(x, y, p))}},
      {"fmod", {RARE(std::fmod(x, y)), RARE_WHOLE(leftover(x, y))}},
      {"remainder", {RARE(with_divisors_sign(std::fmod(x, y), y)), RARE_WHOLE(with_divisors_sign(leftover(x, y), y))}},
      {"pow", {REAL(std::pow(x, y)), RARE_WHOLE(whole_power(x, y, p)), true}},
      {"maximum", {REAL(x < y || std::isnan(y) ? y : x), WHOLE(std::max(x, y))}},
      {"minimum", {REAL(x > y || std::isnan(y) ? y : x), WHOLE(std::min(x, y))}},
      {"atan2", approximate(RARE(std::atan2(x, y)))},

      {"bitwise_and", {nullptr, WHOLE(x & y)}},
      {"bitwise_or", {nullptr, WHOLE(x | y)}},
      {"bitwise_xor", {nullptr, WHOLE(x ^ y)}},
      {"bitwise_not", {nullptr, RARE_WHOLE(p.input_is_signed ? ~Bits(x) : x ^ p.input_mask)}},
      {"bitwise_left_shift", {nullptr, RARE_WHOLE(Bits(y) < p.bits ? Bits(x) << y : 0)}},
      {"bitwise_right_shift", {nullptr, RARE_WHOLE(x >> std::min<Bits>(y, 63))}},
      {"logical_right_shift", {nullptr, RARE_WHOLE(Bits(y) < p.bits ? (x & p.input_mask) >> y : 0)}},

      {"abs", {REAL(std::abs(x)), RARE_WHOLE(x < 0 ? -Bits(x) : x)}},
      {"neg", {REAL(-x), RARE_WHOLE(-Bits(x))}},
      {"sign",
       {REAL(x > 0   ? 1
             : x < 0 ? -1
                     : x),
        RARE_WHOLE((x > 0) - (x < 0))}},
      {"square", {REAL(x * x), RARE_WHOLE(Bits(x) * Bits(x))}},
      {"relu", {REAL(x < 0 ? 0 : x), WHOLE(x < 0 ? 0 : x)}},
      {"floor", {REAL(std::floor(x)), kSame}},
      {"ceil", {REAL(std::ceil(x)), kSame}},
      {"trunc", {REAL(std::trunc(x)), kSame}},
      {"round", {REAL(std::nearbyint(x)), kSame}},

      {"frac", {RARE(x - std::trunc(x))}},
      {"signbit", {RARE(std::signbit(x))}},
      {"isnan", {RARE(std::isnan(x))}},
      {"isinf", {RARE(std::isinf(x))}},
      {"isposinf", {RARE(std::isinf(x) && x > 0)}},
      {"isneginf", {RARE(std::isinf(x) && x < 0)}},
      {"isfinite", {RARE(std::isfinite(x))}},
      {"reciprocal", {REAL(1 / x)}},
      {"sqrt", {REAL(std::sqrt(x))}},
      {"relu6", {REAL(std::clamp(x, 0.0, 6.0))}},
      {"leaky_relu", {REAL(x < 0 ? x * p[0] : x), nullptr, false, {{{"negative_slope", 0.01}}}}},
      {"heaviside",
       {RARE(x == 0          ? p[0]
             : std::isnan(x) ? x
                             : x > 0),
        nullptr,
        false,
        {{{"value", 0}}}}},

      {"rsqrt", approximate(REAL(1 / std::sqrt(x)))},
      {"cbrt", approximate(RARE(std::cbrt(x)))},
      {"exp", approximate(REAL(std::exp(x)))},
      {"exp2", approximate(RARE(std::exp2(x)))},
      {"expm1", approximate(REAL(std::expm1(x)))},
      {"log", approximate(REAL(std::log(x)))},
      {"log1p", approximate(REAL(std::log1p(x)))},
      {"log2", approximate(RARE(std::log2(x)))},
      {"log10", approximate(RARE(std::log10(x)))},
      {"logit", approximate(RARE(std::log(x / (1 - x))))},
      {"sin", approximate(REAL(std::sin(x)))},
      {"cos", approximate(REAL(std::cos(x)))},
      {"tan", approximate(RARE(std::tan(x)))},
      {"asin", approximate(RARE(std::asin(x)))},
      {"acos", approximate(RARE(std::acos(x)))},
      {"atan", approximate(RARE(std::atan(x)))},
      {"sinh", approximate(RARE(std::sinh(x)))},
      {"cosh", approximate(RARE(std::cosh(x)))},
      {"tanh", approximate(REAL(std::tanh(x)))},
      {"erf", approximate(REAL(std::erf(x)))},
      {"erfc", approximate(REAL(std::erfc(x)))},
      {"sigmoid", approximate(REAL(logistic(x)))},
      {"silu", approximate(REAL(gated(x, logistic(x))))},
      {"gelu", approximate(REAL(gated(x, std::erfc(-x / std::numbers::sqrt2) / 2)))},
      {"gelu_tanh", approximate(REAL(gated(x, cubic_gate(x))))},
      {"mish", approximate(REAL(gated(x, std::tanh(std::log1p(std::exp(x))))))},
      {"hardsigmoid", approximate(REAL(ramp(x)))},
      {"hardswish", approximate(REAL(gated(x, ramp(x))))},
      {"elu", approximate(RARE(x > 0 ? x : p[0] * std::expm1(x)), {{{"alpha", 1}}})},
      {"softplus", approximate(RARE(softplus(x, p[0], p[1])), {{{"beta", 1}, {"threshold", 20}}})},
  };
  return functions;
}

}  // namespace tilesim
