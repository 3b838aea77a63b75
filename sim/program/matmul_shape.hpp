// The sizes of a matmul, which its lowerings and its reference share.
#pragma once

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// As in NumPy, an operand of rank 1 is a single row of a, or a single column of b: the row of a transposed b.
struct MatmulShape {
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t n = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  Shape batch;      // the operands' leading dimensions, broadcast together
  Shape a_strides;  // in matrices, along each of those; zero where the operand is broadcast
  Shape b_strides;
  Shape output;

  std::int64_t batches() const { return element_count(batch); }
  // Which of an operand's matrices goes into matrix `index` of the output.
  std::int64_t matrix_of(const Shape& strides, std::int64_t index) const;
};

// `inputs` are the shapes of a, b and any bias. Throws bad_input if they do not go together.
MatmulShape matmul_shape(const Op& op, const std::vector<Shape>& inputs);

}  // namespace tilesim
