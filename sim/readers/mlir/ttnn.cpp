// The TTIR and TTNN ops that are one op of ours. ttnn_ops.cpp renames them; here they meet the graph's folds.
#include <algorithm>
#include <set>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"
#include "sim/readers/ttnn_ops.hpp"

namespace tilesim::mlir {
namespace {

// Element-wise ops that networks apply to broadcasts, to constants or between convolutions.
const std::set<std::string> kFoldingElementwise{
    "add",  "subtract", "multiply",   "divide",  "pow",         "maximum",     "minimum",    "eq",          "ne",
    "gt",   "ge",       "lt",         "le",      "where",       "logical_and", "logical_or", "logical_not", "clamp",
    "relu", "relu6",    "leaky_relu", "sigmoid", "hardsigmoid", "silu",        "gelu",       "tanh"};
const std::set<std::string> kReductions{"sum", "mean", "max", "min", "prod", "any", "all"};

Attributes attributes_of(const Site& site) {
  Attributes attributes;
  for (const auto& [name, attribute] : *site.op().attributes.get_if<Attribute::Dictionary>()) {
    const auto* list = attribute.get_if<Attribute::List>();
    if (list && std::ranges::all_of(*list, [](const Attribute& item) { return item.get_if<std::int64_t>(); })) {
      attributes.set(name, attribute.integers());
    }
    const auto set_if_plain = [&, &name = name]<class T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) attributes.set(name, value);
    };
    std::visit(set_if_plain, attribute.value);
  }
  return attributes;
}

// TTIR's convolution may name another order of dimensions than NHWC.
Integers take_image_order(const Site& site, Attributes& attributes) {
  Integers order;
  for (const char* key : {"batch_dim", "height_dim", "width_dim", "channel_dim"}) {
    const auto usual = static_cast<std::int64_t>(order.size());
    order.push_back(site.integer(key, usual));
    attributes.set(key, usual);
  }
  return order;
}

Value conv2d(Op op, Values inputs, const Integers& order, DType dtype) {
  inputs.at(0) = permute(inputs.at(0), order, true);
  if (inputs.size() > 2) inputs[2] = reshape(inputs[2], {-1});
  return permute(inputs[0]->graph->op(std::move(op), inputs, dtype), inverse_of(order), true);
}

Value batch_norm(Op op, Values inputs, DType dtype) {
  for (std::size_t i = 1; i < inputs.size(); ++i) inputs[i] = reshape(inputs[i], {-1});
  const auto permutation = implied_permutation(inputs.at(0));
  const std::int64_t dim = inputs[0]->axis(op.attributes.integer("dim", 1));
  op.attributes.set("dim", permutation ? permutation->at(dim) : dim);
  if (permutation) inputs[0] = inputs[0]->inputs[0];
  const Value result = inputs[0]->graph->op(std::move(op), inputs, dtype);
  return permutation ? permute(result, *permutation, true) : result;
}

Value transpose(Value input, const Attributes& given) {
  Integers permutation = identity_permutation(input->rank());
  std::swap(permutation[input->axis(given.integer("dim0"))], permutation[input->axis(given.integer("dim1"))]);
  return permute(input, permutation);
}

// The folded form of an op on one tensor, or null if it has none.
Value fold_move(const Op& op, Value input) {
  const Attributes& given = op.attributes;
  if (op.name == "reshape") return reshape(input, given.integers("shape"));
  if (op.name == "permute") return permute(input, given.integers("permutation"));
  if (op.name == "transpose") return transpose(input, given);
  if (op.name == "broadcast_to") return broadcast(input, given.integers("shape"));
  if (op.name == "to_layout" || op.name == "typecast") return input;
  if (op.name == "pad" && given.has("value") && is_float(input->dtype())) {
    return pad(input, given.integers("padding"), input->graph->splat({}, input->dtype(), given.number("value")));
  }
  return nullptr;
}

Value apply(Graph& graph, Op op, const Values& inputs, DType dtype) {
  const Attributes& given = op.attributes;
  if (const Value moved = inputs.size() == 1 ? fold_move(op, inputs[0]) : nullptr) return cast(moved, dtype);
  if (op.name == "full") {
    return graph.splat(given.integers("shape"), dtype,
                       is_float(dtype) ? Scalar(given.number("value")) : given.integer("value"));
  }
  if (inputs.empty()) return graph.op(std::move(op), inputs, dtype);
  if (kFoldingElementwise.contains(op.name)) return elementwise(std::move(op), inputs, dtype);
  if (kReductions.contains(op.name) && inputs[0]->implied && given.has("dims")) {
    return reduce(op.name, inputs[0], given.integers("dims"), given.flag("keep_dim", false), dtype);
  }
  if (op.name == "matmul") return matmul(std::move(op), inputs, dtype);
  if (op.name == "batch_norm") return batch_norm(std::move(op), inputs, dtype);
  return graph.op(std::move(op), inputs, dtype);
}

}  // namespace

Value translate_ttnn(const Site& site) {
  if (site.op().results.size() != 1 || site.result_type().kind != Type::Kind::Tensor)
    throw not_modelled("this op is not modelled");
  Values inputs = site.operands();
  // Older files pass every op an empty destination.
  if (inputs.size() > 1 && inputs.back()->undefined && inputs.back()->shape() == site.result_shape()) inputs.pop_back();
  // TTNN lists the statistics before the scale and the offset.
  if (site.op().name.starts_with("ttnn.batch_norm") && inputs.size() == 5)
    std::rotate(inputs.begin() + 1, inputs.begin() + 3, inputs.end());

  TtnnCall call{site.op().name, attributes_of(site), {}, spec_of(site.result_type(), site.result_shape())};
  for (const Value input : inputs) call.inputs.push_back(input->spec);
  if (site.short_name() != "conv2d") return apply(site.graph(), translate_ttnn_call(call), inputs, call.output.dtype);
  const Integers order = take_image_order(site, call.attributes);
  return conv2d(translate_ttnn_call(call), inputs, order, call.output.dtype);
}

}  // namespace tilesim::mlir
