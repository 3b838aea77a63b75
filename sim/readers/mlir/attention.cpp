// The TTIR and TTNN ops of transformers: key-value caches, heads and attention, composed of plain ops.
#include <cmath>
#include <limits>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

// Queries, keys, values and caches are [batch, heads, sequence, head size].
constexpr std::int64_t kHeads = 1, kSequence = 2, kHeadSize = 3;

// Older files also return the cache.
Value write_cache(const Site& site, Value updated) {
  *site.cell(0) = updated;
  return site.op().results.empty() ? nullptr : updated;
}

Value fill_cache(const Site& site) {
  return write_cache(site, insert_slice(site.operand(0), site.operand(1), {site.integer("batch_offset"), 0, 0, 0}));
}

// One position for all of a batch, or one for each, against 0, 1, ... along `dim` of four dimensions.
Value compare_positions(const std::string& name, Value positions, std::int64_t count, std::int64_t dim) {
  return compare(name, iota(*positions->graph, count, 4, dim, DType::I32),
                 reshape(cast(positions, DType::I32), {-1, 1, 1, 1}));
}

// The position is only known on the chip, so the new row is selected into the whole cache.
Value update_cache(const Site& site) {
  if (site.integer("batch_offset", 0) != 0) throw not_modelled("a batch_offset other than 0 is not modelled");
  const Value cache = site.operand(0);
  Value row = site.operand(1);
  if (row->size(kSequence) != 1) row = permute(row, {2, 1, 0, 3});
  const Value is_new = compare_positions("eq", site.operand(2), cache->size(kSequence), kSequence);
  return write_cache(site, elementwise("where", {is_new, cast(row, cache->dtype()), cache}));
}

Value concatenate_heads(const Site& site) {
  return reshape(rearrange(site.operand(0), "bhsd", {"b", "s", "hd"}), site.result_shape());
}

Value split_heads(const Site& site) {
  const std::int64_t heads = site.integer("num_heads"), kv_heads = site.integer("num_kv_heads", heads);
  const std::int64_t head_size = site.result_shape().empty() ? 0 : site.result_shape().back();
  Value input = site.operand(0);
  std::int64_t column = 0;
  for (std::size_t part = 0; part < 3; ++part) {
    if (part == 1 && site.operand_count() > 1) std::tie(input, column) = std::pair(site.operand(1), 0);
    const std::int64_t count = part == 0 ? heads : kv_heads, width = element_count({count, head_size});
    const Value columns =
        reshape(slice_along(input, -1, column, column + width), {input->size(0), -1, count, head_size});
    const bool transposed = part == 1 && site.integer("transpose_key") != 0;
    site.set_result(part, permute(columns, transposed ? Integers{0, 2, 3, 1} : Integers{0, 2, 1, 3}));
    column += width;
  }
  return nullptr;
}

// `visible` (which may be null) says which keys each query may see, and `mask` (likewise) is added to the scores.
Value attend(const Site& site, Value query, Value visible, Value mask) {
  const auto for_each_query_head = [&](Value shared) {
    return repeat_each(shared, kHeads, query->size(kHeads) / std::max<std::int64_t>(shared->size(kHeads), 1));
  };
  const DType dtype = query->dtype();
  const Attribute* scale = site.find("scale");
  Value scores = matmul({.name = "matmul", .attributes = {{"transpose_b", true}}},
                        {query, for_each_query_head(site.operand(1))}, dtype);
  scores = with_scalar("multiply", scores, scale ? scale->number() : 1 / std::sqrt(query->size(kHeadSize)));
  if (mask) scores = elementwise("add", {scores, cast(mask, dtype)});
  if (visible)
    scores = elementwise("where",
                         {visible, scores, site.graph().splat({}, dtype, -std::numeric_limits<double>::infinity())});
  const Value weights =
      site.graph().op({.name = "softmax", .attributes = {{"dim", std::int64_t{-1}}}}, {scores}, dtype);
  return matmul({.name = "matmul"}, {weights, for_each_query_head(site.operand(2))}, site.result_dtype());
}

void refuse_variants(const Site& site, std::size_t sink_place) {
  if (site.find("sliding_window_size") || site.optional_operand(sink_place)) {
    throw not_modelled("sliding windows and attention sinks are not modelled");
  }
}

Value attention(const Site& site) {
  refuse_variants(site, 4);
  const Value query = site.operand(0);
  Value visible = nullptr;
  if (site.integer("is_causal", 1) != 0) {
    visible = compare("le", iota(site.graph(), site.operand(1)->size(kSequence), 2, 1, DType::I32),
                      iota(site.graph(), query->size(kSequence), 2, 0, DType::I32));
  }
  return attend(site, query, visible, site.optional_operand(3));
}

// One query for each of a batch, as [1, batch, heads, head size]; a mask is [batch, 1, heads, sequence].
Value decode_attention(const Site& site) {
  refuse_variants(site, 5);
  const Value mask = site.optional_operand(3), positions = site.optional_operand(4);
  const bool causal = positions != nullptr && site.integer("is_causal", 1) != 0;
  const Value visible = causal ? compare_positions("le", positions, site.operand(1)->size(kSequence), 3) : nullptr;
  const Value result =
      attend(site, permute(site.operand(0), {1, 2, 0, 3}), visible, mask ? permute(mask, {0, 2, 1, 3}) : nullptr);
  return permute(result, {2, 0, 1, 3});
}

Value rotate(Value input, Value turned, Value cos, Value sin) {
  return elementwise("add", {elementwise("multiply", {input, cos}), elementwise("multiply", {turned, sin})});
}

Value rotary_embedding(const Site& site) {
  const Value input = site.operand(0);
  const std::int64_t half = input->size(-1) / 2, first = site.integer("token_index", 0);
  if (first < 0 || first >= site.operand(1)->size(-2)) {
    throw bad_input("token_index {} is no row of the table {}", first, to_string(site.operand(1)->shape()));
  }
  const auto table = [&](std::size_t index) {
    return slice_along(site.operand(index), -2, first, first + (site.find("token_index") ? 1 : input->size(-2)));
  };
  const Value turned =
      concat({elementwise("neg", {slice_along(input, -1, half, 2 * half)}), slice_along(input, -1, 0, half)}, -1);
  return rotate(input, turned, table(1), table(2));
}

// Each tile of 32 channels is turned by one 32x32 matrix.
Value rotary_embedding_llama(const Site& site) {
  const Value input = site.operand(0);
  constexpr std::int64_t kLargestHead = 1 << 16;
  if (input->size(-1) > kLargestHead)
    throw bad_input("a head of {} channels is past the limit of {}", input->size(-1), kLargestHead);
  const Value matrix = slice_along(reshape(site.operand(3), {-1, abi::kTileSide}), 0, 0, abi::kTileSide);
  Values turned;
  for (std::int64_t first = 0; first < input->size(-1); first += abi::kTileSide) {
    turned.push_back(
        matmul({.name = "matmul"}, {slice_along(input, -1, first, first + abi::kTileSide), matrix}, input->dtype()));
  }
  return rotate(input, concat(turned, -1), site.operand(1), site.operand(2));
}

}  // namespace

void add_attention_translators(Translators& translators) {
  for (const auto& [name, translator] : Translators{{"fill_cache", fill_cache},
                                                    {"update_cache", update_cache},
                                                    {"concatenate_heads", concatenate_heads},
                                                    {"nlp_concat_heads", concatenate_heads},
                                                    {"split_query_key_value_and_split_heads", split_heads},
                                                    {"scaled_dot_product_attention", attention},
                                                    {"scaled_dot_product_attention_decode", decode_attention},
                                                    {"rotary_embedding", rotary_embedding},
                                                    {"rotary_embedding_llama", rotary_embedding_llama}}) {
    add_for_ttir_and_ttnn(translators, name, translator);
  }
}

}  // namespace tilesim::mlir
