#include "sim/program/matmul_shape.hpp"

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

void broadcast_batches(const Shape& a, const Shape& b, MatmulShape& shape) {
  std::int64_t a_stride = 1;
  std::int64_t b_stride = 1;
  for (std::size_t place = 2; place < std::max(a.size(), b.size()); ++place) {
    const std::int64_t a_size = size_from_end(a, place);
    const std::int64_t b_size = size_from_end(b, place);
    if (a_size != b_size && a_size != 1 && b_size != 1) {
      throw bad_input("matmul cannot broadcast the batches of {} and {}: {} and {} must be equal, or one of them 1",
                      to_string(a), to_string(b), a_size, b_size);
    }
    shape.batch.insert(shape.batch.begin(), std::max(a_size, b_size));
    shape.a_strides.insert(shape.a_strides.begin(), a_size == 1 ? 0 : a_stride);
    shape.b_strides.insert(shape.b_strides.begin(), b_size == 1 ? 0 : b_stride);
    a_stride *= a_size;
    b_stride *= b_size;
  }
}

void check_bias(const Shape& bias, const Shape& output) {
  for (std::size_t place = 0; place < bias.size(); ++place) {
    if (size_from_end(bias, place) != 1 && size_from_end(bias, place) != size_from_end(output, place)) {
      throw bad_input("matmul's bias of {} does not broadcast to its result of {}; give it the shape [{}]",
                      to_string(bias), to_string(output), size_from_end(output, 0));
    }
  }
}

}  // namespace

std::int64_t MatmulShape::matrix_of(const Shape& strides, std::int64_t index) const {
  std::int64_t matrix = 0;
  for (std::size_t dim = batch.size(); dim-- > 0; index /= batch[dim]) matrix += index % batch[dim] * strides[dim];
  return matrix;
}

MatmulShape matmul_shape(const Op& op, const std::vector<Shape>& inputs) {
  const Shape& a = inputs.at(0);
  const Shape& b = inputs.at(1);
  if (a.empty() || b.empty()) throw bad_input("matmul needs operands of rank 1 or more; use multiply for a scalar");
  MatmulShape shape;
  shape.transpose_a = op.attributes.flag("transpose_a", false) && a.size() > 1;
  shape.transpose_b = op.attributes.flag("transpose_b", false) || b.size() == 1;
  shape.m = size_from_end(a, shape.transpose_a ? 0 : 1);
  shape.k = size_from_end(a, shape.transpose_a ? 1 : 0);
  shape.n = size_from_end(b, shape.transpose_b ? 1 : 0);
  if (const std::int64_t b_rows = size_from_end(b, shape.transpose_b ? 0 : 1); b_rows != shape.k) {
    throw bad_input("matmul of {} and {}: the first has {} columns and the second {} rows; they must be equal",
                    to_string(a), to_string(b), shape.k, b_rows);
  }
  broadcast_batches(a, b, shape);
  shape.output = shape.batch;
  if (a.size() > 1) shape.output.push_back(shape.m);
  if (b.size() > 1) shape.output.push_back(shape.n);
  if (inputs.size() > 2) check_bias(inputs[2], shape.output);
  return shape;
}

}  // namespace tilesim
