// Bounds on what sums and products lose to rounding, whatever their order, as values of Expected::slack.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "sim/program/dtype.hpp"

namespace tilesim {

// The most by which one rounding changes a value, relative to it.
inline constexpr double kF32Rounding = 0x1p-24;

// Scales a bound for f32 to one for the type of the arithmetic. In f64, the reference's own `terms` roundings count
// too.
inline double error_scale(DType work, std::int64_t terms) {
  return value_bits(work) == 64 ? 0x1p-29 * static_cast<double>(terms) : 1;
}

// An error of f64 may be too small for a float, and must not become none.
inline float as_slack(double error) {
  return static_cast<float>(error > 0 ? std::max<double>(error, 2 * std::numeric_limits<float>::denorm_min()) : 0);
}

// For terms whose sizes add up to `size`. Where one is infinite or NaN, the result must be just what IEEE gives.
inline float sum_slack(double size, double relative_error) {
  const double slack = size * relative_error;
  return slack < std::numeric_limits<double>::infinity() ? as_slack(slack) : 0;
}

// The bits by which a factor can move a product away from one.
inline double reach_of(double factor) { return std::isnormal(factor) ? std::abs(std::log2(std::abs(factor))) : 0; }

// A product is not compared if, in some order of its factors, it could leave the type's range on the way.
inline float product_slack(double product, double reach, std::int64_t factors, DType work) {
  const double furthest = std::isnormal(product) ? (reach + reach_of(product)) / 2 : reach;
  if (furthest > (work == DType::F64 ? 1022 : 126)) return std::numeric_limits<float>::infinity();
  return sum_slack(std::abs(product), 2 * static_cast<double>(factors) * kF32Rounding * error_scale(work, 1));
}

}  // namespace tilesim
