#include "sim/program/rearrangement.hpp"

#include <algorithm>
#include <map>

#include "models/interface/error.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using Integers = Attributes::Integers;
using Shapes = std::vector<Shape>;

DimensionMaps identity(const Shape& shape) {
  DimensionMaps maps;
  for (const std::int64_t size : shape) maps.push_back({maps.size(), size});
  return maps;
}

Rearrangement covering(const DimensionMaps& maps) {
  Shape shape;
  for (const DimensionMap& map : maps) shape.push_back(map.count);
  return {shape, {maps}};
}

// A list with `each` numbers for every dimension, none so large that arithmetic on sizes could overflow.
Integers per_dimension(const Op& op, const std::string& key, const Shape& shape, std::size_t each = 1,
                       std::optional<Integers> fallback = {}) {
  Integers numbers = op.attributes.integers(key, std::move(fallback));
  if (numbers.size() != each * shape.size()) {
    throw bad_input("'{}' has {} numbers, and the input of shape {} needs {}", key, numbers.size(), to_string(shape),
                    each * shape.size());
  }
  for (const std::int64_t number : numbers) {
    if (number > kMaxElements || number < -kMaxElements)
      throw bad_input("'{}' holds {}, past the limit of 2^44", key, number);
  }
  return numbers;
}

Rearrangement concat(const Op& op, const Shapes& inputs) {
  Rearrangement joined{inputs.front()};
  const std::size_t dim = dimension_named("dim", op.attributes.integer("dim", 0), joined.shape);
  joined.shape[dim] = 0;
  for (const Shape& input : inputs) {
    Shape expected = joined.shape;
    if (input.size() == expected.size()) expected[dim] = input[dim];
    if (input != expected) {
      throw bad_input("shapes {} and {} may differ only in dimension {} ('dim')", to_string(inputs.front()),
                      to_string(input), dim);
    }
    joined.maps.push_back(identity(input));
    joined.maps.back()[dim].before = std::exchange(joined.shape[dim], joined.shape[dim] + input[dim]);
    element_count(joined.shape);
  }
  return joined;
}

Rearrangement pad(const Op& op, const Shapes& inputs) {
  const Integers padding = per_dimension(op, "padding", inputs[0], 2);
  if (const auto negative = std::ranges::find_if(padding, [](std::int64_t n) { return n < 0; });
      negative != padding.end()) {
    throw bad_input("'padding' holds {}; it must not be negative, and slice crops", *negative);
  }
  Rearrangement padded = covering(identity(inputs[0]));
  for (std::size_t i = 0; i < padded.shape.size(); ++i) {
    padded.maps[0][i].before = padding[2 * i];
    padded.shape[i] += padding[2 * i] + padding[2 * i + 1];
  }
  return padded;
}

Rearrangement slice(const Op& op, const Shapes& inputs) {
  const Shape& shape = inputs[0];
  const Integers begins = per_dimension(op, "begins", shape, 1, Integers(shape.size(), 0));
  const Integers ends = per_dimension(op, "ends", shape, 1, shape);
  const Integers steps = per_dimension(op, "step", shape, 1, Integers(shape.size(), 1));
  DimensionMaps maps;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::int64_t size = shape[i], step = steps[i];
    const std::int64_t begin = begins[i] + (begins[i] < 0 ? size : 0), end = ends[i] + (ends[i] < 0 ? size : 0);
    if (step == 0) throw bad_input("'step' is 0 in dimension {}", i);
    if (begin < 0 || begin >= size || end < -1 || end > size) {
      throw bad_input("'begins' {} and 'ends' {} reach outside dimension {} of shape {}", begins[i], ends[i], i,
                      to_string(shape));
    }
    const std::int64_t length = step > 0 ? end - begin : begin - end;
    if (length <= 0) {
      throw bad_input("'begins' {}, 'ends' {} and 'step' {} select nothing in dimension {}", begins[i], ends[i], step,
                      i);
    }
    maps.push_back({.dimension = i, .count = ceil_div(length, std::abs(step)), .first = begin, .step = step});
  }
  return covering(maps);
}

Rearrangement reverse(const Op& op, const Shapes& inputs) {
  DimensionMaps maps = identity(inputs[0]);
  for (const std::int64_t given : op.attributes.integers("dims")) {
    DimensionMap& map = maps[dimension_named("dims", given, inputs[0])];
    if (map.step < 0) throw bad_input("'dims' names dimension {} twice", map.dimension);
    map.first = map.count - 1;
    map.step = -1;
  }
  return covering(maps);
}

Rearrangement repeat(const Op& op, const Shapes& inputs) {
  const Shape shape = with_rank(inputs[0], op.attributes.integers("repeats").size());
  const Integers repeats = per_dimension(op, "repeats", shape);
  DimensionMaps maps = identity(shape);
  for (DimensionMap& map : maps) {
    const std::int64_t times = repeats[map.dimension];
    if (times < 1) throw bad_input("'repeats' holds {}; each must be at least 1", times);
    map.count = element_count({map.period, times});
  }
  return covering(maps);
}

Rearrangement broadcast_to(const Op& op, const Shapes& inputs) {
  const Shape target = op.attributes.integers("shape");
  DimensionMaps maps = identity(with_rank(inputs[0], target.size()));
  for (DimensionMap& map : maps) {
    if (maps.size() != target.size() || (map.period != 1 && map.period != target[map.dimension])) {
      throw bad_input("shape {} does not broadcast to 'shape' {}", to_string(inputs[0]), to_string(target));
    }
    map.count = target[map.dimension];
  }
  return covering(maps);
}

Rearrangement permute(const Op& op, const Shapes& inputs) {
  DimensionMaps maps;
  for (const std::int64_t given : per_dimension(op, "permutation", inputs[0])) {
    const std::size_t dimension = dimension_named("permutation", given, inputs[0]);
    if (std::ranges::find(maps, dimension, &DimensionMap::dimension) != maps.end()) {
      throw bad_input("'permutation' names dimension {} twice", dimension);
    }
    maps.push_back({dimension, inputs[0][dimension]});
  }
  return covering(maps);
}

Rearrangement transpose(const Op& op, const Shapes& inputs) {
  DimensionMaps maps = identity(inputs[0]);
  std::swap(maps[dimension_named("dim0", op.attributes.integer("dim0", -2), inputs[0])],
            maps[dimension_named("dim1", op.attributes.integer("dim1", -1), inputs[0])]);
  return covering(maps);
}

}  // namespace

Rearrangement rearrangement_of(const Op& op, const std::vector<Shape>& inputs) {
  static const std::map<std::string, Rearrangement (*)(const Op&, const Shapes&)> kRules{
      {"concat", concat},   {"pad", pad},
      {"slice", slice},     {"reverse", reverse},
      {"repeat", repeat},   {"broadcast_to", broadcast_to},
      {"permute", permute}, {"transpose", transpose}};
  Rearrangement rearrangement = kRules.at(op.name)(op, inputs);
  element_count(rearrangement.shape);
  return rearrangement;
}

Shape with_rank(Shape shape, std::size_t rank) {
  if (rank > shape.size()) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

std::size_t dimension_named(const std::string& key, std::int64_t given, const Shape& shape) {
  if (shape.empty()) throw bad_input("'{}' names dimension {} of a scalar; reshape it first", key, given);
  return dim_from_front(key, given, shape.size());
}

Scalar fill_value(const Op& op) { return scalar_attribute(op, "value").value_or(std::int64_t{0}); }

}  // namespace tilesim
