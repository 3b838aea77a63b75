#include "models/interface/error.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {

void add_product_references(References& references);

namespace {

References all_references() {
  References references;
  add_product_references(references);
  return references;
}

}  // namespace

Reference make_reference(const Op& op, const Operands& inputs, const TensorSpec& output) {
  static const References references = all_references();
  const auto found = references.find(op.name);
  if (found == references.end()) throw not_modelled("op '{}' has no host reference; run with --no-verify", op.name);
  return found->second(op, inputs, output);
}

}  // namespace tilesim
