#include <memory>

#include "models/interface/error.hpp"
#include "sim/program/flattened_images.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {

void add_elementwise_references(References& references);
void add_line_function_references(References& references);
void add_reduction_references(References& references);
void add_layout_references(References& references);
void add_pool_references(References& references);
void add_product_references(References& references);

namespace {

References all_references() {
  References references;
  add_elementwise_references(references);
  add_line_function_references(references);
  add_reduction_references(references);
  add_layout_references(references);
  add_pool_references(references);
  add_product_references(references);
  return references;
}

// The output has the same rows and columns, flattened or not.
Reference on_unflattened(const MakeReference& make, const Op& op, Operands inputs, const TensorSpec& output) {
  const auto images = std::make_shared<const TensorSpec>(unflattened_images(op, inputs[0].spec()));
  inputs[0] = inputs[0].seen_as(*images);
  Reference reference = make(op, inputs, output);
  reference.compute = [images, compute = reference.compute](const Window& window, Expected& expected) {
    compute(window, expected);
  };
  return reference;
}

}  // namespace

Reference make_reference(const Op& op, const Operands& inputs, const TensorSpec& output) {
  static const References references = all_references();
  const auto found = references.find(op.name);
  if (found == references.end()) throw not_modelled("op '{}' has no host reference; run with --no-verify", op.name);
  return has_flattened_images(op) ? on_unflattened(found->second, op, inputs, output)
                                  : found->second(op, inputs, output);
}

}  // namespace tilesim
