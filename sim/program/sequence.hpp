// The evenly spaced values of an arange op.
#pragma once

#include "sim/program/host_values.hpp"
#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

struct Sequence {
  Scalar start, step;  // both integers or both doubles
  std::int64_t count = 0;
  // The output's. The values run along one dimension, and repeat along the others.
  Shape shape;
  std::size_t dimension = 0;

  bool is_whole() const { return std::holds_alternative<std::int64_t>(start); }
};

// Throws bad_input for keys that contradict each other.
Sequence sequence_of(const Op& op);

}  // namespace tilesim
