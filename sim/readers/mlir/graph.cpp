#include "sim/readers/mlir/graph.hpp"

#include <algorithm>
#include <set>

namespace tilesim::mlir {
namespace {

constexpr std::size_t kMostNodes = 500'000;

}  // namespace

std::int64_t Node::axis(std::int64_t dim) const {
  if (dim < -rank() || dim >= rank()) throw bad_input("shape {} has no dimension {}", to_string(shape()), dim);
  return dim < 0 ? dim + rank() : dim;
}

bool Node::is_zero() const {
  return is_splat() && std::visit([](auto number) { return number == 0; }, value);
}

bool Node::moves_values() const {
  static const std::set<std::string> kNames{"broadcast_to", "concat",  "pad",   "permute",   "repeat",
                                            "reshape",      "reverse", "slice", "to_layout", "transpose"};
  return kind == Kind::Op && kNames.contains(op.name);
}

Value Graph::add(Node node) {
  if (nodes_.size() == kMostNodes) throw bad_input("the function makes more than the limit of {} tensors", kMostNodes);
  element_count(node.spec.shape);
  node.graph = this;
  node.index = nodes_.size();
  node.line = line_;
  return &nodes_.emplace_back(std::move(node));
}

Value Graph::splat(const Shape& shape, DType dtype, Scalar value) {
  if (is_float(dtype)) value = std::visit([](auto number) { return static_cast<double>(number); }, value);
  return add({.kind = Node::Kind::Splat, .spec = {shape, dtype}, .value = value});
}

Value Graph::empty(const Shape& shape, DType dtype) {
  return add({.kind = Node::Kind::Splat, .spec = {shape, dtype}, .value = std::int64_t{0}, .undefined = true});
}

Value Graph::op(Op op, const Values& inputs, DType dtype, bool implied) {
  std::vector<TensorSpec> specs;
  for (const Value input : inputs) specs.push_back(input->spec);
  const Shape shape = shape_rule_(op, specs);
  return add({.spec = {shape, dtype}, .op = std::move(op), .inputs = inputs, .implied = implied});
}

Values needed_by(const Values& results, std::size_t first) {
  std::set<Value> seen(results.begin(), results.end());
  Values needed(seen.begin(), seen.end());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    for (const Value input : needed[i]->inputs) {
      if (input->index >= first && seen.insert(input).second) needed.push_back(input);
    }
  }
  std::ranges::sort(needed, {}, &Node::index);
  return needed;
}

Attributes::Value attribute_of(Scalar value) {
  return std::visit([](auto number) { return Attributes::Value(number); }, value);
}

}  // namespace tilesim::mlir
