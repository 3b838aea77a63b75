#include "sim/runtime/shape_rule.hpp"

#include <algorithm>

#include "sim/ops/op_definition.hpp"

namespace tilesim {

// An MLIR file does not misspell its dialect's names, so an unknown op or key is one that is not modelled.
Shape shape_in_mlir(const Op& op, const std::vector<TensorSpec>& inputs) {
  const auto definition = std::ranges::find(all_ops(), op.name, &OpDefinition::name);
  if (definition == all_ops().end()) throw not_modelled("op '{}' is not modelled", op.name);
  for (const auto& [key, value] : op.attributes.values()) {
    if (std::ranges::count(definition->attributes, key) == 0) throw not_modelled("attribute '{}' is not modelled", key);
  }
  return infer_output(op, inputs).shape;
}

}  // namespace tilesim
