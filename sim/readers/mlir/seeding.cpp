#include "sim/readers/mlir/seeding.hpp"

#include <algorithm>
#include <cmath>

namespace tilesim::mlir {
namespace {

// From this many arithmetic ops on, a function counts as a network.
constexpr std::int64_t kNetworkOps = 5;

// What a tensor is used for. Where uses differ, the later of these wins.
enum class Role { Activation, Bias, Gain, Weight, Positive, Index };

struct Use {
  Role role = Role::Activation;
  std::int64_t size = 0;  // a weight's terms in each sum; the rows that an index may pick
};

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool keeps_values(Value node) { return node->moves_values() || node->op.name == "typecast"; }

std::int64_t terms_per_sum(Value product) {
  const Value left = product->inputs[0], right = product->inputs[1];
  if (product->op.name == "conv2d") return element_count(right->shape()) / std::max<std::int64_t>(product->size(-1), 1);
  return left->size(left->rank() > 1 && product->op.attributes.flag("transpose_a", false) ? -2 : -1);
}

Use use_in_norm(const std::string& name, std::size_t index) {
  if (index == 0) return {};
  return {index == 1 ? Role::Gain : name == "batch_norm" && index == 4 ? Role::Positive : Role::Bias};
}

// A compare with 0, 1, ... picks a position, as in a cache's update.
std::optional<Use> use_as_position(Value compare, std::size_t index) {
  if (compare->inputs.size() != 2) return std::nullopt;
  Value other = compare->inputs[1 - index];
  while (other->moves_values()) other = other->inputs[0];
  if (other->op.name != "arange") return std::nullopt;
  return Use{Role::Index, element_count(other->shape())};
}

// What `node`, whose own result has `use`, does with its input number `index`.
Use use_of_input(Value node, const Use& use, std::size_t index, const std::vector<bool>& from_data) {
  const std::string& name = node->op.name;
  const Value input = node->inputs[index];
  if (keeps_values(node) || (name == "where" && index > 0)) return use;
  if (is_one_of(name, {"matmul", "conv2d"})) {
    if (index == 2) return {Role::Bias};
    const std::size_t weight = from_data[node->inputs[1]->index] ? 1 : 0;
    return index == weight ? Use{Role::Weight, terms_per_sum(node)} : Use{};
  }
  if (is_one_of(name, {"layer_norm", "rms_norm", "batch_norm"})) return use_in_norm(name, index);
  if (name == "embedding") return index == 0 ? Use{Role::Index, node->inputs[1]->size(-2)} : Use{};
  if (is_one_of(name, {"eq", "le"})) return use_as_position(node, index).value_or(Use{});
  if (is_one_of(name, {"sqrt", "rsqrt", "log", "reciprocal"}) || (name == "divide" && index == 1))
    return {Role::Positive};
  const bool squares = name == "multiply" && node->inputs.front() == node->inputs.back() && node->inputs.size() == 2;
  if (use.role == Role::Positive && !squares && is_one_of(name, {"add", "multiply", "sum", "mean"})) return use;
  if (element_count(input->shape()) == element_count(node->shape())) return {};
  return {name == "multiply" ? Role::Gain : is_one_of(name, {"add", "subtract"}) ? Role::Bias : Role::Activation};
}

DataProfile profile_for(const Use& use) {
  const auto uniform = [](double low, double high) { return DataProfile{DataProfile::Kind::Uniform, low, high}; };
  const double size = static_cast<double>(std::max<std::int64_t>(use.size, 1));
  switch (use.role) {
    case Role::Bias:
      return uniform(-0.1, 0.1);
    case Role::Gain:
    case Role::Positive:
      return uniform(0.5, 1.5);
    case Role::Weight:  // a variance of 1 / size, so that a sum has that of one of its inputs
      return uniform(-std::sqrt(3 / size), std::sqrt(3 / size));
    case Role::Index:
      return uniform(0, size - 1);
    default:
      return uniform(-1, 1);
  }
}

// Whether each node, by index, holds an input's very values.
std::vector<bool> find_data(const Values& nodes) {
  std::vector<bool> from_data(nodes.back()->index + 1);
  for (const Value node : nodes) {
    from_data[node->index] = node->inputs.empty() || (keeps_values(node) && from_data[node->inputs[0]->index]);
  }
  return from_data;
}

// A network does, and so does a product behind a typecast, which alone would ask for the ends of its type's range.
bool needs_steady_data(const Values& nodes) {
  const auto count = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count_if(nodes, [&](Value node) { return is_one_of(node->op.name, names); });
  };
  const auto computes = [](Value node) { return node->kind == Node::Kind::Op && !keeps_values(node); };
  return std::ranges::count_if(nodes, computes) >= kNetworkOps ||
         (count({"typecast"}) > 0 && count({"matmul", "conv2d"}) > 0);
}

}  // namespace

std::map<Value, DataProfile> choose_profiles(const Values& nodes) {
  std::map<Value, DataProfile> profiles;
  if (nodes.empty()) return profiles;
  const bool seeds_all = needs_steady_data(nodes);
  const std::vector<bool> from_data = find_data(nodes);
  std::vector<Use> uses(from_data.size());
  for (std::size_t left = nodes.size(); left > 0;) {
    const Value node = nodes[--left];
    const Use& use = uses[node->index];
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      const Use wanted = use_of_input(node, use, i, from_data);
      Use& chosen = uses[node->inputs[i]->index];
      if (wanted.role > chosen.role || (wanted.role == chosen.role && wanted.size < chosen.size)) chosen = wanted;
    }
    const bool seeded = node->kind == Node::Kind::Argument || (node->kind == Node::Kind::Constant && !node->elements);
    if (seeded && (seeds_all || use.role == Role::Index)) profiles[node] = profile_for(use);
  }
  return profiles;
}

}  // namespace tilesim::mlir
