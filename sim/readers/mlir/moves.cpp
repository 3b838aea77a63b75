#include "sim/readers/mlir/moves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace tilesim::mlir {
namespace {

// The op as given, unless its input is a splat, which stays one.
Value move(const std::string& name, Value input, Attributes attributes, bool implied = false) {
  Graph& graph = *input->graph;
  const Value moved = graph.op({.name = name, .attributes = std::move(attributes)}, {input}, input->dtype(), implied);
  return input->is_splat() ? graph.splat(moved->shape(), input->dtype(), input->value) : moved;
}

void infer_missing_size(Shape& shape, const Shape& from) {
  const auto missing = std::ranges::find(shape, -1);
  if (missing == shape.end()) return;
  if (std::ranges::count(shape, -1) > 1) throw bad_input("only one size of shape {} may be -1", to_string(shape));
  *missing = 1;
  const std::int64_t others = element_count(shape);
  *missing = others == 0 ? 0 : element_count(from) / others;
}

// Whether only dimensions of size 1 change places.
bool keeps_order(const Shape& shape, Integers permutation) {
  std::erase_if(permutation, [&](std::int64_t dim) { return shape[dim] == 1; });
  return std::ranges::is_sorted(permutation);
}

// A value that is only known on the chip is concatenated on, one dimension at a time.
Value pad_with_tensor(Value input, const Integers& padding, Value fill) {
  fill = reshape(fill, Shape(input->rank(), 1));
  for (std::int64_t dim = 0; dim < input->rank(); ++dim) {
    const auto border = [&](std::int64_t size) {
      Shape shape = input->shape();
      shape[dim] = size;
      return broadcast(fill, shape);
    };
    Values pieces{input};
    if (padding[2 * dim] > 0) pieces.insert(pieces.begin(), border(padding[2 * dim]));
    if (padding[2 * dim + 1] > 0) pieces.push_back(border(padding[2 * dim + 1]));
    input = concat(pieces, dim);
  }
  return input;
}

bool is_implied_concat(Value value, std::int64_t dim) {
  return value->implied && value->is_foldable("concat") && value->op.attributes.integer("dim") == dim;
}

// The pieces of a concat that lie between `begin` and `end`.
Value slice_pieces(const Values& pieces, std::int64_t dim, std::int64_t begin, std::int64_t end) {
  Values kept;
  for (const Value piece : pieces) {
    const std::int64_t size = piece->size(dim);
    if (begin < size && end > 0)
      kept.push_back(slice_along(piece, dim, std::max<std::int64_t>(begin, 0), std::min(end, size)));
    begin -= size;
    end -= size;
  }
  return concat(kept, dim, true);
}

Value insert_from(Value whole, Value part, const Integers& offsets, std::int64_t dim) {
  if (dim == whole->rank()) return part;
  const std::int64_t begin = offsets[dim], end = begin + part->size(dim);
  Values pieces{insert_from(slice_along(whole, dim, begin, end), part, offsets, dim + 1)};
  if (begin > 0) pieces.insert(pieces.begin(), slice_along(whole, dim, 0, begin));
  if (end < whole->size(dim)) pieces.push_back(slice_along(whole, dim, end, whole->size(dim)));
  return concat(pieces, dim, true);
}

}  // namespace

Integers identity_permutation(std::int64_t rank) {
  Integers dims(rank);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Integers inverse_of(const Integers& permutation) {
  Integers inverse(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = static_cast<std::int64_t>(i);
  return inverse;
}

Integers permuted(const Integers& values, const Integers& permutation) {
  Integers result;
  for (const std::int64_t dim : permutation) result.push_back(values[dim]);
  return result;
}

std::optional<Integers> implied_permutation(Value value) {
  if (!value->implied || !value->is_foldable("permute")) return std::nullopt;
  return value->op.attributes.integers("permutation");
}

Value reshape(Value input, Shape shape) {
  infer_missing_size(shape, input->shape());
  if (input->is_foldable("reshape")) input = input->inputs[0];
  return input->shape() == shape ? input : move("reshape", input, {{"shape", shape}});
}

Value permute(Value input, const Integers& permutation, bool implied) {
  const Integers identity = identity_permutation(input->rank());
  if (!std::ranges::is_permutation(permutation, identity)) {
    throw bad_input("[{}] is not a permutation of the {} dimensions of {}", fmt::join(permutation, ", "), input->rank(),
                    to_string(input->shape()));
  }
  if (input->is_foldable("permute")) {
    return permute(input->inputs[0], permuted(input->op.attributes.integers("permutation"), permutation), implied);
  }
  if (permutation == identity) return input;
  if (input->is_foldable("reshape") && keeps_order(input->shape(), permutation)) {
    return reshape(input, permuted(input->shape(), permutation));
  }
  return move("permute", input, {{"permutation", permutation}}, implied);
}

Value broadcast(Value input, const Shape& shape) {
  if (input->is_foldable("broadcast_to")) input = input->inputs[0];
  return input->shape() == shape ? input : move("broadcast_to", input, {{"shape", shape}});
}

Value repeat(Value input, const Integers& repeats) {
  return repeats == Integers(input->rank(), 1) ? input : move("repeat", input, {{"repeats", repeats}});
}

Value repeat_each(Value input, std::int64_t dim, std::int64_t times) {
  dim = input->axis(dim);
  Shape shape = input->shape();
  const auto copies = shape.insert(shape.begin() + dim + 1, 1);
  const Value column = reshape(input, shape);
  *copies = times;
  const Value repeated = broadcast(column, shape);
  shape = input->shape();
  shape[dim] *= times;
  return reshape(repeated, shape);
}

Value reverse(Value input, const Integers& dims) { return move("reverse", input, {{"dims", dims}}); }

Value pad(Value input, const Integers& padding, Value fill) {
  if (std::ssize(padding) != 2 * input->rank()) {
    throw bad_input("the padding has {} values, but shape {} needs {}", padding.size(), to_string(input->shape()),
                    2 * input->rank());
  }
  if (std::ranges::any_of(padding, [](std::int64_t size) { return size < 0; })) {
    throw bad_input("padding [{}] is negative; slice the tensor instead", fmt::join(padding, ", "));
  }
  if (padding == Integers(padding.size(), 0)) return input;
  if (const auto permutation = implied_permutation(input)) {
    Integers earlier;
    for (const std::int64_t dim : inverse_of(*permutation))
      earlier.insert(earlier.end(), {padding[2 * dim], padding[2 * dim + 1]});
    return permute(pad(input->inputs[0], earlier, fill), *permutation, true);
  }
  if (fill->kind != Node::Kind::Splat) return pad_with_tensor(input, padding, fill);
  return input->graph->op({.name = "pad", .attributes = {{"padding", padding}, {"value", attribute_of(fill->value)}}},
                          {input}, input->dtype());
}

Value slice(Value input, const Integers& begins, const Integers& ends, const Integers& steps) {
  const Value sliced = move("slice", input, {{"begins", begins}, {"ends", ends}, {"step", steps}});
  if (sliced->shape() == input->shape()) return input;
  const Integers ones(input->rank(), 1);
  const auto is_plain = [&](const Integers& from, const Integers& by) {
    return by == ones && from.size() == ones.size() && std::ranges::min(from) >= 0 &&
           std::ranges::max(from) <= kMaxElements;
  };
  if (!input->is_foldable("slice") || !is_plain(begins, steps)) return sliced;
  Integers first = input->op.attributes.integers("begins"), last = sliced->shape();
  if (!is_plain(first, input->op.attributes.integers("step", ones))) return sliced;
  std::ranges::transform(first, begins, first.begin(), std::plus());
  std::ranges::transform(first, last, last.begin(), std::plus());
  return slice(input->inputs[0], first, last, ones);
}

Value slice_along(Value input, std::int64_t dim, std::int64_t begin, std::int64_t end, std::int64_t step) {
  dim = input->axis(dim);
  if (step == 1 && begin >= 0 && begin < std::min(end, input->size(dim)) && is_implied_concat(input, dim)) {
    return slice_pieces(input->inputs, dim, begin, end);
  }
  Integers begins(input->rank(), 0), ends = input->shape(), steps(input->rank(), 1);
  begins[dim] = begin;
  ends[dim] = end;
  steps[dim] = step;
  return slice(input, begins, ends, steps);
}

Value concat(const Values& pieces, std::int64_t dim, bool implied) {
  if (pieces.empty()) throw bad_input("there is nothing to concatenate");
  dim = pieces[0]->axis(dim);
  if (pieces.size() == 1) return pieces[0];
  Values flat;
  for (const Value piece : pieces) {
    const Values parts = is_implied_concat(piece, dim) ? piece->inputs : Values{piece};
    flat.insert(flat.end(), parts.begin(), parts.end());
  }
  return pieces[0]->graph->op({.name = "concat", .attributes = {{"dim", dim}}}, flat, pieces[0]->dtype(), implied);
}

Value insert_slice(Value whole, Value part, const Integers& offsets) {
  bool fits = part->rank() == whole->rank() && std::ssize(offsets) == whole->rank();
  for (std::int64_t dim = 0; fits && dim < whole->rank(); ++dim) {
    fits = offsets[dim] >= 0 && offsets[dim] <= whole->size(dim) - part->size(dim);
  }
  if (!fits) {
    throw bad_input("{} at [{}] does not lie within {}", to_string(part->shape()), fmt::join(offsets, ", "),
                    to_string(whole->shape()));
  }
  return element_count(part->shape()) == 0 ? whole : insert_from(whole, part, offsets, 0);
}

Value rearrange(Value input, const std::string& letters, const std::vector<std::string>& groups) {
  if (std::ssize(letters) != input->rank()) {
    throw bad_input("shape {} should have {} dimensions", to_string(input->shape()), letters.size());
  }
  Integers permutation;
  Shape shape;
  for (const std::string& group : groups) {
    shape.push_back(1);
    for (const char letter : group) {
      const std::size_t dim = letters.find(letter);
      if (dim == std::string::npos) continue;
      permutation.push_back(static_cast<std::int64_t>(dim));
      shape.back() *= input->shape()[dim];
    }
  }
  return reshape(permute(input, permutation, true), shape);
}

Value iota(Graph& graph, std::int64_t count, std::int64_t rank, std::int64_t dim, DType dtype) {
  Shape shape(rank, 1);
  shape.at(dim) = count;
  return reshape(graph.op({.name = "arange", .attributes = {{"end", count}}}, {}, dtype), shape);
}

}  // namespace tilesim::mlir
