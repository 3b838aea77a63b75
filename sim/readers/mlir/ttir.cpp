// The TTIR and TTNN ops that become several of ours, or none.
#include <algorithm>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/constants.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

// The result has the batch dimensions, then the left operand's free ones, then the right's.
Value dot_general(const Site& site) {
  Labelled left{site.operand(0), identity_permutation(site.operand(0)->rank())};
  Labelled right{site.operand(1), identity_permutation(site.operand(1)->rank())};
  const std::int64_t first_right = left.value->rank();
  for (std::int64_t& label : right.labels) label += first_right;
  Integers result, paired;
  for (const std::string kind : {"batch", "contract"}) {
    const Integers of_left = site.integers(kind + "_dims_lhs"), of_right = site.integers(kind + "_dims_rhs");
    if (of_left.size() != of_right.size()) throw bad_input("{0}_dims_lhs and {0}_dims_rhs must be as long", kind);
    for (std::size_t i = 0; i < of_left.size(); ++i) {
      paired.push_back(right.labels[right.value->axis(of_right[i])] = left.value->axis(of_left[i]));
    }
    if (kind == "batch") result = paired;
  }
  for (const Labelled* side : {&left, &right}) {
    std::ranges::copy_if(side->labels, std::back_inserter(result),
                         [&](auto label) { return std::ranges::count(paired, label) == 0; });
  }
  return contract(left, right, result, site.result_dtype());
}

// The table's rows that `indices` pick, as [indices, row].
Value look_up(Value indices, Value table) {
  return table->graph->op({.name = "embedding"}, {reshape(indices, {1, -1}), table}, table->dtype());
}

// StableHLO's gather, where it takes whole slices across one dimension.
Value gather_slices(const Site& site) {
  const Value input = site.operand(0), indices = site.operand(1);
  const Integers across = site.integers("start_index_map"), offset_dims = site.integers("offset_dims");
  Shape whole = input->shape();
  if (across.size() == 1) whole[input->axis(across[0])] = 1;
  if (across.size() != 1 || site.integers("slice_sizes") != whole ||
      !site.integers("operand_batching_dims", Integers{}).empty()) {
    throw not_modelled("only a gather of whole slices across one dimension is modelled");
  }
  Integers order = identity_permutation(input->rank());
  std::ranges::stable_partition(order, [&](std::int64_t dim) { return dim == input->axis(across[0]); });
  const Value rows = look_up(indices, reshape(permute(input, order), {input->size(across[0]), -1}));
  // The indices' dimensions come first so far, and offset_dims says where the slices' belong.
  const Shape& shape = site.result_shape();
  order = identity_permutation(std::ssize(shape));
  std::ranges::stable_partition(order, [&](std::int64_t dim) { return std::ranges::count(offset_dims, dim) == 0; });
  return permute(reshape(rows, permuted(shape, order)), inverse_of(order));
}

// PyTorch's gather: each index replaces one coordinate of its own place.
Value gather_elements(const Site& site) {
  const Value input = site.operand(0), indices = site.operand(1);
  if (indices->rank() != input->rank()) throw bad_input("its input and its indices must have the same rank");
  const std::int64_t along = input->axis(site.integer("dim"));
  Value flat = site.graph().splat({}, DType::I32, std::int64_t{0});
  for (std::int64_t dim = 0; dim < input->rank(); ++dim) {
    const Value coordinate = dim == along ? cast(indices, DType::I32)
                                          : iota(site.graph(), indices->size(dim), input->rank(), dim, DType::I32);
    flat = dim == 0 ? coordinate : elementwise("add", {with_scalar("multiply", flat, input->size(dim)), coordinate});
  }
  return reshape(look_up(flat, reshape(input, {-1, 1})), indices->shape());
}

// Its result stands for no tensor, or for `value` whatever its type says.
Value stands_for(const Site& site, Value value) {
  for (const Definition& result : site.op().results) site.frame().define(result.id, std::make_shared<Value>(value));
  return nullptr;
}

}  // namespace

void add_ttir_translators(Translators& translators) {
  const auto add = [&](const std::string& name, const Translator& translator) {
    add_for_ttir_and_ttnn(translators, name, translator);
  };
  add("constant", [](const Site& site) {
    return cast(constant(site.graph(), site.attribute("value"), site.result_type()), site.result_dtype());
  });
  add("empty", [](const Site& site) { return site.graph().empty(site.result_shape(), site.result_dtype()); });
  for (const char* name : {"get_device", "deallocate", "dealloc"})
    add(name, [](const Site& site) { return stands_for(site, nullptr); });
  for (const char* name : {"to_device", "from_device", "to_tensor_spec", "dropout"}) {
    add(name, [](const Site& site) {
      if (site.find("prob") && site.attribute("prob").number() != 0)
        throw not_modelled("random dropout is not modelled");
      return cast(site.operand(0), site.result_dtype());
    });
  }
  // Our convolution lays out its own weights.
  for (const char* name : {"prepare_conv2d_weights", "prepare_conv2d_bias"}) {
    add(name, [](const Site& site) { return stands_for(site, site.operand(0)); });
  }
  add("dot_general", dot_general);
  add("gather", [](const Site& site) { return site.find("dim") ? gather_elements(site) : gather_slices(site); });
  add("index", [](const Site& site) {
    return slice_along(site.operand(0), site.integer("dim"), site.integer("begin"), site.integer("end"),
                       site.integer("step"));
  });
  add("repeat_interleave",
      [](const Site& site) { return repeat_each(site.operand(0), site.integer("dim"), site.integer("repeats")); });
  add("clamp_tensor", [](const Site& site) {
    return elementwise("minimum", {elementwise("maximum", {site.operand(0), site.operand(1)}), site.operand(2)});
  });
  add("get_dimension_size", [](const Site& site) {
    return site.graph().splat(site.result_shape(), site.result_dtype(),
                              site.operand(0)->size(site.integer("dimension")));
  });
}

}  // namespace tilesim::mlir
