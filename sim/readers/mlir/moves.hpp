// Layout ops for the translators. Each folds into its input where that saves a pass over the data.
#pragma once

#include <string>
#include <vector>

#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

// One size may be -1.
Value reshape(Value input, Shape shape);
Value permute(Value input, const Integers& permutation, bool implied = false);
Value broadcast(Value input, const Shape& shape);
Value repeat(Value input, const Integers& repeats);
// Each element `times` times over along `dim`.
Value repeat_each(Value input, std::int64_t dim, std::int64_t times);
Value reverse(Value input, const Integers& dims);
// `padding` is before and after for each dimension, and `fill` has one element.
Value pad(Value input, const Integers& padding, Value fill);

Value slice(Value input, const Integers& begins, const Integers& ends, const Integers& steps);
Value slice_along(Value input, std::int64_t dim, std::int64_t begin, std::int64_t end, std::int64_t step = 1);
Value concat(const Values& pieces, std::int64_t dim, bool implied = false);
// `whole` with `part` in it, from `offsets` on.
Value insert_slice(Value whole, Value part, const Integers& offsets);

// `letters` names the input's dimensions, and each of `groups` those that merge into one of the result's. A letter
// that the input lacks has size 1: rearrange(x, "nchw", {"n", "h", "w", "gc"}).
Value rearrange(Value input, const std::string& letters, const std::vector<std::string>& groups);

// 0, 1, ... along `dim` of a shape whose other sizes are 1.
Value iota(Graph& graph, std::int64_t count, std::int64_t rank, std::int64_t dim, DType dtype);

Integers identity_permutation(std::int64_t rank);
Integers inverse_of(const Integers& permutation);
// values[permutation[0]], values[permutation[1]], ...
Integers permuted(const Integers& values, const Integers& permutation);

// The permutation of a layout change that a composition added, such as from NHWC back to NCHW. Ops that do not care
// about the order of dimensions run ahead of it, where it often cancels against the next one.
std::optional<Integers> implied_permutation(Value value);

}  // namespace tilesim::mlir
