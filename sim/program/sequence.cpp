#include "sim/program/sequence.hpp"

#include <cmath>

#include "models/interface/error.hpp"
#include "sim/program/rearrangement.hpp"

namespace tilesim {

Sequence sequence_of(const Op& op) {
  constexpr double kExactUpTo = 0x1p53;
  const double start = op.attributes.number("start", 0), step = op.attributes.number("step", 1);
  const double end = op.attributes.number("end"), count = std::ceil((end - start) / step);
  if (!(count >= 1 && count <= kMaxElements && std::abs(start) < kExactUpTo && std::abs(end) < kExactUpTo &&
        std::abs(step) < kExactUpTo)) {
    throw bad_input("'start' {}, 'end' {} and 'step' {} must give from 1 to 2^44 values below 2^53", start, end, step);
  }
  Sequence sequence{start, step, static_cast<std::int64_t>(count)};
  if (start == std::trunc(start) && step == std::trunc(step)) {
    sequence.start = static_cast<std::int64_t>(start);
    sequence.step = static_cast<std::int64_t>(step);
  }
  sequence.shape = op.attributes.integers("shape", Shape{sequence.count});
  sequence.dimension = dimension_named("dim", op.attributes.integer("dim", -1), sequence.shape);
  if (sequence.shape[sequence.dimension] != sequence.count) {
    throw bad_input("'start', 'end' and 'step' give {} values, which is not dimension {} of 'shape' {}", sequence.count,
                    sequence.dimension, to_string(sequence.shape));
  }
  return sequence;
}

}  // namespace tilesim
