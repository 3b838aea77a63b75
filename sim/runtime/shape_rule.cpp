#include "sim/runtime/shape_rule.hpp"

#include <algorithm>

#include "models/interface/spelling.hpp"
#include "sim/ops/op_definition.hpp"

namespace tilesim {

// The dialects have many ops and keys that we lack, so an unknown one is not modelled rather than bad input.
Shape shape_in_mlir(const Op& op, const std::vector<TensorSpec>& inputs) {
  const auto definition = std::ranges::find(all_ops(), op.name, &OpDefinition::name);
  if (definition == all_ops().end()) {
    const auto near =
        std::ranges::find_if(all_ops(), [&](const auto& each) { return edit_distance(op.name, each.name) <= 1; });
    throw not_modelled("op '{}' is not modelled{}", op.name,
                       near == all_ops().end() ? "" : fmt::format("; did you mean '{}'?", near->name));
  }
  for (const auto& [key, value] : op.attributes.values()) {
    if (std::ranges::count(definition->attributes, key) == 0) throw not_modelled("attribute '{}' is not modelled", key);
  }
  return infer_output(op, inputs).shape;
}

}  // namespace tilesim
