// Element-wise ops, reductions and products for the translators.
#pragma once

#include <string>

#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

Value cast(Value input, DType dtype);
// MLIR's integers have no sign until an op gives them one.
Value as_unsigned(Value input);

// Inputs broadcast as in NumPy. Splats become scalars, and explicit broadcasts are left to the op.
Value elementwise(Op op, const Values& inputs, DType dtype);
// The same, giving the last input's dtype.
Value elementwise(const std::string& name, const Values& inputs, Attributes attributes = {});
Value compare(const std::string& name, Value left, Value right);
// `name` with a number on its right.
Value with_scalar(const std::string& name, Value input, Scalar scalar);

Value reduce(const std::string& name, Value input, Integers dims, bool keep_dim, DType dtype);

// `op` is a matmul, with its own keys. A transposed right operand is read as it lies.
Value matmul(Op op, Values inputs, DType dtype);

// One label for each dimension of a tensor.
struct Labelled {
  Value value;
  Integers labels;
};
// A sum of products over the labels that `result` lacks, as in einsum.
Value contract(const Labelled& left, const Labelled& right, const Integers& result, DType dtype);

// The operands of a product that MLIR defines in the result's type: each is converted to it, and then has its zero
// point (which may be null) subtracted. They stay narrow where the product of the narrow values is the same.
void prepare_factors(Value& left, Value& right, Value left_zero, Value right_zero, DType result);

// `sum` plus what the destination holds already.
Value accumulate(Value sum, Value destination);

}  // namespace tilesim::mlir
