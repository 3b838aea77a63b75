// Values on the host, and their conversion to what a dtype holds.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "sim/program/dtype.hpp"

namespace tilesim {

// Row-major and unpadded. Floats of up to 32 bits are held as float, which keeps every bit pattern of theirs,
// f64 as double, and integers and bool as int64.
using HostValues = std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>>;

// One value; integers keep all 64 bits.
using Scalar = std::variant<std::int64_t, double>;

HostValues repeated(Scalar value, std::int64_t count = 1);
std::int64_t size_of(const HostValues& values);
// Makes T the kind that `values` holds, keeping its buffer if it already is.
template <class T>
std::vector<T>& hold(HostValues& values) {
  auto* held = std::get_if<std::vector<T>>(&values);
  return held ? *held : values.emplace<std::vector<T>>();
}
// `count` values of the kind that holds `dtype`, in a buffer that is reused.
void resize_values(HostValues& values, DType dtype, std::int64_t count);

// The lowest and highest value of an integer dtype or bool.
std::pair<std::int64_t, std::int64_t> integer_range(DType dtype);
// Throws bad_input for the first value that an integer dtype cannot hold.
void check_values_fit(const HostValues& values, DType dtype);

// `values` if they are of the kind that holds `dtype`, or else `scratch` with them converted. Floats become integers
// toward zero, saturating. On the way to a float narrower than f32 they round to odd, so as not to be rounded twice.
const HostValues& as_kind_of(DType dtype, const HostValues& values, HostValues& scratch);
// Rounds to bf16 or f16, to nearest with ties to even.
void round_to_16_bits(DType dtype, std::span<const float> values, float* rounded);

// The value as the dtype stores it (a block float: as bf16). Throws if an integer dtype cannot hold it.
std::uint64_t stored_bits(Scalar value, DType dtype);

}  // namespace tilesim
