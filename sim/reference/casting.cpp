#include "sim/reference/casting.hpp"

#include <algorithm>
#include <cmath>

#include "models/interface/simd.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

template <class T>
TILESIM_SIMD void keep_truth(std::span<T> values) {
  for (T& value : values) value = value != 0;
}

TILESIM_SIMD void keep_low_bits(std::span<std::int64_t> values, std::uint64_t mask, std::uint64_t least) {
  for (std::int64_t& value : values) value = static_cast<std::int64_t>(((value - least) & mask) + least);
}

template <class Float>
TILESIM_SIMD void saturate(std::span<const Float> values, std::int64_t* whole, double least, double most) {
  for (const double value : values)
    *whole++ = std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, least, most));
}

// The comparison itself rounds to a float dtype, and saturates to i64.
template <class Float>
void expect_floats(std::vector<Float>& values, DType output, Expected& expected) {
  if (output == DType::Bool) keep_truth<Float>(values);
  if (is_float(output) || output == DType::I64) return expected.values_as<Float>().swap(values);
  const auto [least, most] = integer_range(output);
  expected.values_as<std::int64_t>().resize(values.size());
  saturate<Float>(values, expected.values_as<std::int64_t>().data(), least, most);
}

}  // namespace

void wrap_integers(std::span<std::int64_t> values, DType dtype) {
  if (dtype == DType::Bool) return keep_truth(values);
  if (is_float(dtype) || dtype == DType::I64) return;
  const auto [least, most] = integer_range(dtype);
  keep_low_bits(values, most - least, least);
}

void expect_cast(std::vector<float>& values, DType output, Expected& expected) {
  expect_floats(values, output, expected);
}
void expect_cast(std::vector<double>& values, DType output, Expected& expected) {
  expect_floats(values, output, expected);
}

void expect_cast(std::vector<std::int64_t>& values, DType output, Expected& expected) {
  wrap_integers(values, output);
  expected.values_as<std::int64_t>().swap(values);
}

Tolerance packed_tolerance(DType output) {
  if (!fit_16_bit_path({output})) return {};
  return {.flushes_denormals = true, .specials = Tolerance::Specials::NanMayBeInfinite};
}

Tolerance rounded_tolerance(DType output, double f32_ulps) {
  Tolerance tolerance = packed_tolerance(output);
  if (!is_float(output)) {
    // A result close to a whole number may fall on either side of it.
    tolerance.absolute = output == DType::Bool ? 0 : 1;
    tolerance.relative = (f32_ulps + 0.5) * 0x1p-23;
  } else if (value_bits(output) < 32) {
    tolerance.output_ulps = is_block_float(output) ? 0 : 0.501;
  } else {
    tolerance.output_ulps = f32_ulps;
  }
  return tolerance;
}

std::vector<DType> dtypes_of(const Operands& inputs, const TensorSpec& output) {
  std::vector<DType> dtypes;
  for (const Operand& input : inputs) dtypes.push_back(input.dtype());
  dtypes.push_back(output.dtype);
  return dtypes;
}

}  // namespace tilesim
