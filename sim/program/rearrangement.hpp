// Where the elements of a layout op's output come from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/program/host_values.hpp"
#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// What one dimension of the output takes from a source: from index `before` on, `count` indices that repeat every
// `period`, and that visit the source's dimension `dimension` from `first` in steps of `step`.
struct DimensionMap {
  std::size_t dimension = 0;
  std::int64_t count = 1;
  std::int64_t period = count;
  std::int64_t before = 0;
  std::int64_t first = 0;
  std::int64_t step = 1;
};
using DimensionMaps = std::vector<DimensionMap>;

struct Rearrangement {
  Shape shape;
  // For each input, which leading 1s bring up to the output's rank.
  std::vector<DimensionMaps> maps;
};

// For concat, pad, slice, reverse, repeat, broadcast_to, permute and transpose. Throws bad_input for keys that do not
// suit the inputs.
Rearrangement rearrangement_of(const Op& op, const std::vector<Shape>& inputs);

Shape with_rank(Shape shape, std::size_t rank);
// A dimension's number, given as `key` and perhaps counted from the end. Throws bad_input if there is no such one.
std::size_t dimension_named(const std::string& key, std::int64_t given, const Shape& shape);
// Of pad and full.
Scalar fill_value(const Op& op);

}  // namespace tilesim
