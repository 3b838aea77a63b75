// The last step of most references: from the values that an op computes to those of its output's dtype.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/reference/reference.hpp"

namespace tilesim {

// Wraps as C++ does; a bool is whether the value is not zero.
void wrap_integers(std::span<std::int64_t> values, DType dtype);

// Makes `values` the expected ones, as typecast defines it. Leaves `values` with some other buffer.
void expect_cast(std::vector<float>& values, DType output, Expected& expected);
void expect_cast(std::vector<double>& values, DType output, Expected& expected);
void expect_cast(std::vector<std::int64_t>& values, DType output, Expected& expected);

// Allows for what the packer does to the special values of bf16 and block floats.
Tolerance packed_tolerance(DType output);
// And for the rounding of an f32 result that is itself within `f32_ulps` of the exact one.
Tolerance rounded_tolerance(DType output, double f32_ulps);

// For a result that is exact until it is rounded to a float output.
inline Tolerance exact_tolerance(DType output) { return is_float(output) ? rounded_tolerance(output, 0) : Tolerance{}; }

// The inputs', then the output's.
std::vector<DType> dtypes_of(const Operands& inputs, const TensorSpec& output);

}  // namespace tilesim
