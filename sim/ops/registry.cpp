#include <algorithm>
#include <set>

#include "sim/ops/op_definition.hpp"

namespace tilesim {

void add_conv_ops(OpDefinitions& ops);
void add_creation_ops(OpDefinitions& ops);
void add_elementwise_ops(OpDefinitions& ops);
void add_normalisation_ops(OpDefinitions& ops);
void add_reduction_ops(OpDefinitions& ops);
void add_embedding_ops(OpDefinitions& ops);
void add_layout_ops(OpDefinitions& ops);
void add_matmul_ops(OpDefinitions& ops);
void add_pool_ops(OpDefinitions& ops);
void accept_flattened_images(OpDefinitions& ops);
void accept_sparse_inputs(OpDefinitions& ops);

namespace {

// Ops of ttnn and PyTorch that are not modelled, and would pass for a misspelling of one that is.
bool is_real_elsewhere(std::string_view name) {
  static const std::set<std::string_view> kNames{
      "acosh", "amax",  "amin",  "argmin", "asinh",  "assign",  "atanh", "avg_pool1d", "avg_pool3d", "bmm",
      "celu",  "clip",  "clone", "conj",   "conv1d", "conv3d",  "copy",  "dot",        "fold",       "gcd",
      "geglu", "glu",   "imag",  "lcm",    "ldexp",  "lerp",    "mac",   "max_pool1d", "max_pool3d", "mm",
      "mode",  "prelu", "rand",  "real",   "reglu",  "reshard", "roll",  "rpow",       "rrelu",      "rsub",
      "selu",  "sinc",  "sort",  "std",    "swiglu", "swish",   "tril",  "var",        "xlogy"};
  const bool is_in_place_or_backward = name.ends_with('_') || name.ends_with("_bw");
  return is_in_place_or_backward || name.starts_with("moreh_") || kNames.contains(name);
}

}  // namespace

const OpDefinitions& all_ops() {
  static const OpDefinitions kOps = [] {
    OpDefinitions ops;
    add_conv_ops(ops);
    add_creation_ops(ops);
    add_elementwise_ops(ops);
    add_normalisation_ops(ops);
    add_reduction_ops(ops);
    add_embedding_ops(ops);
    add_layout_ops(ops);
    add_matmul_ops(ops);
    add_pool_ops(ops);
    accept_flattened_images(ops);
    accept_sparse_inputs(ops);
    return ops;
  }();
  return kOps;
}

const OpDefinition& find_op(const std::string& name) {
  const auto found = std::ranges::find(all_ops(), name, &OpDefinition::name);
  if (found != all_ops().end()) return *found;
  std::vector<std::string> known;
  for (const OpDefinition& op : all_ops()) known.push_back(op.name);
  const std::string remedy = suggest(name, known);
  if (remedy.starts_with("did you mean") && !is_real_elsewhere(name))
    throw bad_input("unknown op '{}'; {}", name, remedy);
  throw not_modelled("op '{}' is not modelled; {}", name, remedy);
}

Inferred infer_output(const Op& op, const InputSpecs& inputs) {
  const OpDefinition& definition = find_op(op.name);
  if (inputs.size() < definition.fewest_inputs || inputs.size() > definition.most_inputs) {
    const bool too_few = inputs.size() < definition.fewest_inputs;
    const char* bound = definition.fewest_inputs == definition.most_inputs ? "" : too_few ? "at least " : "at most ";
    throw bad_input("{} takes {}{} 'inputs', not {}", op.name, bound,
                    too_few ? definition.fewest_inputs : definition.most_inputs, inputs.size());
  }
  for (const auto& [key, value] : op.attributes.values()) {
    if (std::ranges::count(definition.attributes, key) > 0) continue;
    std::vector<std::string> known = definition.attributes;
    known.insert(known.end(), {"op", "inputs", "output", "compute"});
    throw bad_input("{} has no key '{}'; {}", op.name, key, suggest(key, known)).at(op.attributes.where(key));
  }
  return definition.infer(op, inputs);
}

}  // namespace tilesim
