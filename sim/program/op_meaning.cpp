#include "sim/program/op_meaning.hpp"

#include <algorithm>
#include <cmath>

#include "models/interface/error.hpp"

namespace tilesim {

std::size_t dim_from_front(const std::string& key, std::int64_t dim, std::size_t rank) {
  const auto count = std::max<std::int64_t>(rank, 1);
  if (dim < -count || dim >= count) {
    throw bad_input("'{}' names dimension {} of a tensor that has {}; use {} to {}", key, dim, rank, -count, count - 1);
  }
  return dim < 0 ? dim + count : dim;
}

std::optional<Scalar> scalar_attribute(const Op& op, const std::string& key) {
  if (!op.attributes.has(key)) return std::nullopt;
  const Attributes::Value& value = op.attributes.values().at(key);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (const auto* flag = std::get_if<bool>(&value)) return std::int64_t{*flag};
  const double number = op.attributes.number(key);
  const bool is_minus_zero = number == 0 && std::signbit(number);
  if (std::abs(number) < 0x1p63 && number == std::trunc(number) && !is_minus_zero)
    return static_cast<std::int64_t>(number);
  return number;
}

double as_double(Scalar value) {
  return std::visit([](auto number) { return static_cast<double>(number); }, value);
}

DType arithmetic_type(const std::vector<DType>& dtypes, std::optional<Scalar> scalar) {
  const auto any = [&](auto test) { return std::ranges::any_of(dtypes, test); };
  const bool is_wide = any([](DType dtype) { return value_bits(dtype) == 64; });
  const double number = scalar ? as_double(*scalar) : 0;
  const bool is_whole = !scalar || std::holds_alternative<std::int64_t>(*scalar);
  if (!is_whole || any([](DType dtype) { return is_float(dtype); })) return is_wide ? DType::F64 : DType::F32;
  if (is_wide) return DType::I64;
  if (number < INT32_MIN || number > UINT32_MAX) return DType::F32;
  const bool has_u32 = std::find(dtypes.begin(), dtypes.end() - 1, DType::U32) != dtypes.end() - 1;
  return has_u32 || number > INT32_MAX ? DType::U32 : DType::I32;
}

bool fit_16_bit_path(const std::vector<DType>& dtypes) {
  return std::ranges::all_of(dtypes, [](DType dtype) { return dtype == DType::Bf16 || is_block_float(dtype); });
}

std::size_t dim_attribute(const Op& op, const std::string& key, std::size_t rank,
                          std::optional<std::int64_t> fallback) {
  return dim_from_front(key, op.attributes.integer(key, fallback), rank);
}

std::vector<bool> reduced_dims(const Op& op, std::size_t rank) {
  if (op.attributes.has("dims") && op.attributes.has("dim")) throw bad_input("give 'dims' or 'dim', not both");
  const std::string key = op.attributes.has("dim") ? "dim" : "dims";
  const Attributes::Integers dims = op.attributes.integers(key, Attributes::Integers{});
  std::vector<bool> reduced(std::max<std::size_t>(rank, 1), dims.empty());
  for (const std::int64_t dim : dims) {
    const std::size_t index = dim_from_front(key, dim, rank);
    if (reduced[index]) throw bad_input("'{}' names dimension {} twice; name each once", key, index);
    reduced[index] = true;
  }
  reduced.resize(rank);
  return reduced;
}

}  // namespace tilesim
