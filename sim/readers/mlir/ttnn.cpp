#include "sim/readers/mlir/ttnn.hpp"

#include <algorithm>
#include <set>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"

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
      if (!list->empty() || !name.ends_with("activations")) attributes.set(name, attribute.integers());
    } else if (list) {
      attributes.set(name, std::string("[...]"));  // no op reads such a list, but one that is given it must refuse
    }
    const auto set_if_plain = [&, &name = name]<class T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) attributes.set(name, value);
    };
    std::visit(set_if_plain, attribute.value);
  }
  return attributes;
}

// A bias may be larger than the product, which is then broadcast to it.
Value linear(Op op, const Values& inputs, DType dtype) {
  const auto is_row = [&](Value bias) {
    return bias->spec.rows() == 1 && bias->rank() <= inputs[0]->rank() && inputs[1]->rank() > 1;
  };
  if (inputs.size() != 3 || is_row(inputs[2]) || op.attributes.has("activation"))
    return matmul(std::move(op), inputs, dtype);
  return elementwise({.name = "add"}, {matmul(std::move(op), {inputs[0], inputs[1]}, dtype), inputs[2]}, dtype);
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
  if (op.name == "matmul") return linear(std::move(op), inputs, dtype);
  if (op.name == "batch_norm") return batch_norm(std::move(op), inputs, dtype);
  return graph.op(std::move(op), inputs, dtype);
}

}  // namespace

Values ttnn_inputs(const Site& site) {
  Values inputs = site.operands();
  // Older files pass every op an empty destination.
  if (inputs.size() > 1 && inputs.back()->undefined && inputs.back()->shape() == site.result_shape()) inputs.pop_back();
  return inputs;
}

TtnnCall ttnn_call(const Site& site) {
  TtnnCall call{site.op().name, attributes_of(site), {}, spec_of(site.result_type(), site.result_shape())};
  for (const Value input : ttnn_inputs(site)) call.inputs.push_back(input->spec);
  return call;
}

Value translate_ttnn(const Site& site) {
  if (site.op().results.size() != 1 || site.result_type().kind != Type::Kind::Tensor) {
    throw not_modelled("op '{}' is not modelled", site.short_name());
  }
  Values inputs = ttnn_inputs(site);
  // TTNN lists the statistics before the scale and the offset.
  if (site.op().name.starts_with("ttnn.batch_norm") && inputs.size() == 5) {
    std::rotate(inputs.begin() + 1, inputs.begin() + 3, inputs.end());
  }
  const TtnnCall call = ttnn_call(site);
  return apply(site.graph(), translate_ttnn_call(call), inputs, call.output.dtype);
}

}  // namespace tilesim::mlir
