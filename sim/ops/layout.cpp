// The ops that only move elements about.
#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/input_lists.hpp"
#include "sim/ops/moves.hpp"
#include "sim/ops/op_definition.hpp"

namespace tilesim {
namespace {

constexpr std::size_t kMostConcatInputs = 4096;

void begin(Lowering& lowering) {
  for (const DeviceTensor* input : lowering.inputs()) {
    check_moved_dtypes(lowering.op(), input->spec.dtype, lowering.output().spec.dtype);
  }
  lowering.set_engine("data movement");
}

void lower_in_order(Lowering& lowering) {
  begin(lowering);
  const DeviceTensor &input = lowering.input(0), &output = lowering.output();
  TensorSpec relocated = input.spec;
  relocated.memory = output.spec.memory;
  relocated.shard = output.spec.shard;
  const DType dtype = output.spec.dtype;
  if (input.spec.dtype == dtype && (!is_block_float(dtype) || same_pages(relocated, output.spec))) {
    return move_in_order(lowering, input, output);
  }
  const DeviceTensor& source = as_spec(lowering, input, movable(input.spec, dtype));
  if (!is_block_float(dtype)) return move_in_order(lowering, source, output);
  produce_as(lowering, movable(output.spec, dtype),
             [&](const DeviceTensor& to) { move_in_order(lowering, source, to); });
}

Inferred infer_reshape(const Op& op, const InputSpecs& inputs) {
  const Shape given = op.attributes.integers("shape");
  Shape shape = given;
  const std::int64_t count = element_count(inputs[0].shape);
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = count / std::max<std::int64_t>(element_count(shape), 1);
  }
  if (element_count(shape) != count) {
    throw bad_input("'shape' {} cannot hold the {} elements of shape {}", to_string(given), count,
                    to_string(inputs[0].shape));
  }
  return {shape, inputs[0].dtype};
}

Inferred infer_rearranged(const Op& op, const InputSpecs& inputs) {
  for (const TensorSpec& input : inputs) check_moved_dtypes(op, inputs[0].dtype, input.dtype);
  return {rearrangement_of(op, shapes_of(inputs)).shape, inputs[0].dtype};
}

void move_rearranged(Lowering& lowering, const DeviceTensor& to) {
  const Op& op = lowering.op();
  std::vector<Piece> pieces;
  for (const DimensionMaps& maps : rearrangement_of(op, shapes_of(lowering.inputs())).maps) {
    const DeviceTensor& input = lowering.input(pieces.size());
    TensorSpec spec = movable(input.spec, to.spec.dtype);
    const DeviceTensor& converted = as_spec(lowering, input, spec);
    spec.shape = with_rank(spec.shape, maps.size());
    pieces.push_back({&as_spec(lowering, converted, spec), maps});
  }
  if (op.name == "pad") return move_pieces(lowering, pieces, to, stored_bits(fill_value(op), to.spec.dtype));
  Shape permutation;
  for (const DimensionMap& map : pieces[0].maps) permutation.push_back(static_cast<std::int64_t>(map.dimension));
  if (std::ranges::is_sorted(permutation)) return move_pieces(lowering, pieces, to);
  move_permuted(lowering, *pieces[0].source, permutation, to);
}

void lower_rearranged(Lowering& lowering) {
  begin(lowering);
  const TensorSpec& output = lowering.output().spec;
  produce_as(lowering, movable(output, output.dtype), [&](const DeviceTensor& to) { move_rearranged(lowering, to); });
}

// Only dimensions of size 1 change places.
bool permutes_in_place(const Op& op, const TensorSpec& input, const TensorSpec& output) {
  DimensionMaps maps = rearrangement_of(op, {input.shape}).maps[0];
  std::erase_if(maps, [](const DimensionMap& map) { return map.count == 1; });
  return std::ranges::is_sorted(maps, {}, &DimensionMap::dimension) && same_pages(input, output);
}

OpDefinition rearranging(std::string name, std::vector<std::string> attributes, std::size_t most_inputs = 1) {
  return {.name = std::move(name),
          .most_inputs = most_inputs,
          .attributes = std::move(attributes),
          .infer = infer_rearranged,
          .lower = lower_rearranged,
          .keeps_values = true};
}

}  // namespace

void add_layout_ops(OpDefinitions& ops) {
  const auto same_shape = [](const Op&, const InputSpecs& inputs) {
    return Inferred{inputs[0].shape, inputs[0].dtype};
  };
  for (const char* name : {"to_layout", "to_memory_config"}) {
    ops.push_back({.name = name, .infer = same_shape, .lower = lower_in_order, .keeps_values = true});
  }
  ops.push_back(
      {.name = "reshape",
       .attributes = {"shape"},
       .infer = infer_reshape,
       .lower = lower_in_order,
       .is_view = [](const Op&, const TensorSpec& from, const TensorSpec& to) { return same_pages(from, to); },
       .keeps_values = true});
  ops.push_back(rearranging("concat", {"dim"}, kMostConcatInputs));
  ops.push_back(rearranging("pad", {"padding", "value"}));
  ops.push_back(rearranging("slice", {"begins", "ends", "step"}));
  ops.push_back(rearranging("reverse", {"dims"}));
  ops.push_back(rearranging("repeat", {"repeats"}));
  ops.push_back(rearranging("broadcast_to", {"shape"}));
  ops.emplace_back(rearranging("permute", {"permutation"})).is_view = permutes_in_place;
  ops.emplace_back(rearranging("transpose", {"dim0", "dim1"})).is_view = permutes_in_place;
}

}  // namespace tilesim
