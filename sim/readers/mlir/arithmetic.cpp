#include "sim/readers/mlir/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/readers/mlir/moves.hpp"

namespace tilesim::mlir {
namespace {

// Binary ops that take a `scalar`, and the op that gives the same with its operands swapped, if there is one.
const std::map<std::string, std::string> kScalarOps{{"add", "add"},
                                                    {"multiply", "multiply"},
                                                    {"maximum", "maximum"},
                                                    {"minimum", "minimum"},
                                                    {"eq", "eq"},
                                                    {"ne", "ne"},
                                                    {"gt", "lt"},
                                                    {"lt", "gt"},
                                                    {"ge", "le"},
                                                    {"le", "ge"},
                                                    {"pow", ""},
                                                    {"subtract", ""},
                                                    {"divide", ""}};

// Small whole numbers mean the same in every type that has their sign.
std::optional<std::int64_t> small_whole_number(Value splat, DType dtype) {
  const double number = std::visit([](auto value) { return static_cast<double>(value); }, splat->value);
  const bool fits = std::abs(number) <= (dtype == DType::Bool ? 1 : 127) && number == std::trunc(number);
  if (!fits || (std::signbit(number) && (number == 0 || !is_signed(dtype)))) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

// The least of `value` that still broadcasts to it.
Value unbroadcast(Value value) {
  if (value->is_splat()) return value->graph->splat(Shape(value->rank(), 1), value->dtype(), value->value);
  return value->is_foldable("broadcast_to") ? value->inputs[0] : value;
}

void use_scalar(Op& op, Values& inputs) {
  const auto entry = kScalarOps.find(op.name);
  if (entry == kScalarOps.end() || inputs.size() != 2 || inputs[0]->dtype() != inputs[1]->dtype()) return;
  if (inputs[0]->is_splat() && !inputs[1]->is_splat() && !entry->second.empty()) {
    op.name = entry->second;
    std::swap(inputs[0], inputs[1]);
  }
  if (!inputs[1]->is_splat() || inputs[1]->rank() > inputs[0]->rank()) return;
  op.attributes.set("scalar", attribute_of(inputs[1]->value));
  inputs.pop_back();
}

// The implied permutation to run an op ahead of: every other input has it too, or is small.
std::optional<Integers> shared_permutation(const Values& inputs, const Shape& shape) {
  std::optional<Integers> shared;
  for (const Value input : inputs) {
    if (input->shape() != shape && input->rank() == std::ssize(shape)) continue;
    const auto permutation = implied_permutation(input);
    if (!permutation || input->shape() != shape || (shared && shared != permutation)) return std::nullopt;
    shared = permutation;
  }
  return shared;
}

Integers positions_of(const Integers& wanted, const Integers& labels) {
  Integers positions;
  for (const std::int64_t label : wanted) positions.push_back(std::ranges::find(labels, label) - labels.begin());
  return positions;
}

Integers joined(Integers first, const Integers& second, const Integers& third) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Shape sizes_of(const Labelled& tensor, const Integers& labels) {
  return permuted(tensor.value->shape(), positions_of(labels, tensor.labels));
}

// As [batch..., rows, columns].
Value as_matrices(const Labelled& tensor, const Integers& batch, const Integers& rows, const Integers& columns) {
  const Integers order = joined(batch, rows, columns);
  if (!std::ranges::is_permutation(order, tensor.labels) || std::ssize(order) != tensor.value->rank()) {
    throw not_modelled("a product in which a dimension of {} is neither kept nor contracted once is not modelled",
                       to_string(tensor.value->shape()));
  }
  const Shape shape = joined(sizes_of(tensor, batch), {element_count(sizes_of(tensor, rows))},
                             {element_count(sizes_of(tensor, columns))});
  return reshape(permute(tensor.value, positions_of(order, tensor.labels)), shape);
}

bool swaps_last_two(Value value) {
  if (!value->is_foldable("permute")) return false;
  Integers swapped = identity_permutation(value->rank());
  std::swap(swapped.back(), swapped[swapped.size() - 2]);
  return value->op.attributes.integers("permutation") == swapped;
}

bool widens_exactly(DType from, DType to) {
  if (from == to) return true;
  // Only the RISC-V cores work in f64, and they take f64 operands.
  return is_float(from) == is_float(to) && value_bits(from) < value_bits(to) && to != DType::F64 && from != DType::Bool;
}

}  // namespace

Value cast(Value input, DType dtype) {
  if (input->dtype() == dtype) return input;
  if (input->is_splat()) {
    if (const auto number = small_whole_number(input, dtype))
      return input->graph->splat(input->shape(), dtype, *number);
  }
  return elementwise({.name = "typecast"}, {input}, dtype);
}

Value as_unsigned(Value input) {
  switch (input->dtype()) {
    case DType::I8:
      return cast(input, DType::U8);
    case DType::I16:
      return cast(input, DType::U16);
    case DType::I32:
      return cast(input, DType::U32);
    case DType::I64:
      throw not_modelled("unsigned 64-bit integers are not modelled");
    default:
      return input;
  }
}

Value elementwise(Op op, const Values& inputs, DType dtype) {
  Graph& graph = *inputs.at(0)->graph;
  const Shape shape = graph.op(op, inputs, dtype)->shape();
  Values least(inputs.size());
  std::ranges::transform(inputs, least.begin(), unbroadcast);
  use_scalar(op, least);
  const auto permutation = shared_permutation(least, shape);
  if (!permutation) return broadcast(graph.op(std::move(op), least, dtype), shape);
  for (Value& input : least) input = permute(input, inverse_of(*permutation));
  return permute(graph.op(std::move(op), least, dtype), *permutation, true);
}

Value elementwise(const std::string& name, const Values& inputs, Attributes attributes) {
  if (inputs.empty()) throw bad_input("it has no operands");
  return elementwise({.name = name, .attributes = std::move(attributes)}, inputs, inputs.back()->dtype());
}

Value compare(const std::string& name, Value left, Value right) {
  return elementwise({.name = name}, {left, right}, DType::Bool);
}

Value with_scalar(const std::string& name, Value input, Scalar scalar) {
  return elementwise(name, {input, input->graph->splat({}, input->dtype(), scalar)});
}

Value reduce(const std::string& name, Value input, Integers dims, bool keep_dim, DType dtype) {
  for (std::int64_t& dim : dims) dim = input->axis(dim);
  if (dims.empty()) return cast(input, dtype);
  if (const auto permutation = implied_permutation(input); permutation && name != "argmax") {
    const Shape shape =
        input->graph->op({.name = name, .attributes = {{"dims", dims}, {"keep_dim", keep_dim}}}, {input}, dtype)
            ->shape();
    Integers kept = *permutation;
    const Integers earlier = permuted(*permutation, dims);
    std::erase_if(kept, [&](std::int64_t dim) { return std::ranges::count(earlier, dim) > 0; });
    if (std::ranges::is_sorted(kept)) return reshape(reduce(name, input->inputs[0], earlier, false, dtype), shape);
  }
  return input->graph->op({.name = name, .attributes = {{"dims", dims}, {"keep_dim", keep_dim}}}, {input}, dtype);
}

Value matmul(Op op, Values inputs, DType dtype) {
  if (inputs.size() >= 2 && swaps_last_two(inputs[1])) {
    inputs[1] = inputs[1]->inputs[0];
    op.attributes.set("transpose_b", !op.attributes.flag("transpose_b", false));
  }
  if (swaps_last_two(inputs.at(0)) && inputs[0]->inputs[0]->spec.encoding) {
    inputs[0] = inputs[0]->inputs[0];
    op.attributes.set("transpose_a", !op.attributes.flag("transpose_a", false));
  }
  return inputs.at(0)->graph->op(std::move(op), inputs, dtype);
}

Value contract(const Labelled& left, const Labelled& right, const Integers& result, DType dtype) {
  const auto has = [](const Integers& labels, std::int64_t label) { return std::ranges::count(labels, label) > 0; };
  Integers batch, rows, columns, inner;
  for (const std::int64_t label : result) {
    if (!has(left.labels, label) && !has(right.labels, label))
      throw bad_input("a result dimension is in neither operand");
    (!has(left.labels, label) ? columns : has(right.labels, label) ? batch : rows).push_back(label);
  }
  for (const std::int64_t label : left.labels) {
    if (!has(result, label) && has(right.labels, label)) inner.push_back(label);
  }
  Values matrices{as_matrices(left, batch, rows, inner), as_matrices(right, batch, inner, columns)};
  // A sparse product takes vectors as they are; reshaping a sparse one would make it dense.
  if (left.value->spec.encoding || right.value->spec.encoding) {
    if (left.labels.size() == 1 && left.labels == inner) matrices[0] = left.value;
    if (right.labels.size() == 1 && right.labels == inner) matrices[1] = right.value;
  }
  if (sizes_of(left, batch) != sizes_of(right, batch) || sizes_of(left, inner) != sizes_of(right, inner)) {
    throw bad_input("shapes {} and {} differ in a batch or contracted dimension", to_string(left.value->shape()),
                    to_string(right.value->shape()));
  }
  const Value product = reshape(matmul({.name = "matmul"}, matrices, dtype),
                                joined(sizes_of(left, batch), sizes_of(left, rows), sizes_of(right, columns)));
  return permute(product, positions_of(result, joined(batch, rows, columns)));
}

void prepare_factors(Value& left, Value& right, Value left_zero, Value right_zero, DType result) {
  const auto shifts = [](Value zero) { return zero != nullptr && !zero->is_zero(); };
  const bool narrow = left->dtype() == right->dtype() && widens_exactly(left->dtype(), result);
  if (narrow && !shifts(left_zero) && !shifts(right_zero)) return;
  const auto prepare = [&](Value factor, Value zero) {
    factor = cast(factor, result);
    return shifts(zero) ? elementwise("subtract", {factor, cast(reshape(zero, {}), result)}) : factor;
  };
  left = prepare(left, left_zero);
  right = prepare(right, right_zero);
}

Value accumulate(Value sum, Value destination) {
  if (sum->shape() != destination->shape()) {
    throw bad_input("the result is {}, but its destination is {}", to_string(sum->shape()),
                    to_string(destination->shape()));
  }
  return destination->is_zero() ? sum : elementwise("add", {sum, destination});
}

}  // namespace tilesim::mlir
