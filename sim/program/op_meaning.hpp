// What an op's keys and dtypes mean, where its lowering and its reference must read them alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/program/host_values.hpp"
#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// The key's value, if it is there. A whole number is an integer, however it was spelt.
std::optional<Scalar> scalar_attribute(const Op& op, const std::string& key);
double as_double(Scalar value);

// Where arithmetic is done before the cast to the output: in f32 if any tensor holds floats or the scalar is no 32-bit
// integer, else in u32 or i32. A 64-bit tensor makes that f64 or i64. `dtypes` are the inputs', then the output's.
DType arithmetic_type(const std::vector<DType>& dtypes, std::optional<Scalar> scalar = {});

// Whether all are bf16 or block floats, which the Src registers and a 16-bit Dst hold in full.
bool fit_16_bit_path(const std::vector<DType>& dtypes);

// What a norm adds to the variance.
inline double epsilon_of(const Op& op) { return op.attributes.number("epsilon", 1e-5); }

// The dimension that `key` names, counted from the front. A scalar has the one dimension 0.
std::size_t dim_from_front(const std::string& key, std::int64_t dim, std::size_t rank);
std::size_t dim_attribute(const Op& op, const std::string& key, std::size_t rank, std::optional<std::int64_t> fallback);
// The one that `dim` names, counted from the end.
inline std::size_t dim_from_end(const Op& op, const Shape& shape, std::optional<std::int64_t> fallback) {
  return (shape.empty() ? 0 : shape.size() - 1) - dim_attribute(op, "dim", shape.size(), fallback);
}
// For each dimension, whether `dims` (or `dim`) names it. Naming none names all.
std::vector<bool> reduced_dims(const Op& op, std::size_t rank);

}  // namespace tilesim
