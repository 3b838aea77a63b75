// The one shape rule and lowering of all the ops in elementwise_table.cpp.
#include <algorithm>
#include <cmath>

#include "models/interface/error.hpp"
#include "sim/ops/conform.hpp"
#include "sim/ops/elementwise_steps.hpp"
#include "sim/ops/input_lists.hpp"
#include "sim/ops/pass_list.hpp"
#include "sim/ops/riscv.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using Form = ElementwiseOp::Form;

Shape broadcast_shape(const InputSpecs& inputs) {
  Shape shape;
  for (const TensorSpec& input : inputs) {
    Shape wider(std::max(shape.size(), input.shape.size()));
    for (std::size_t dim = 0; dim < wider.size(); ++dim) {
      const std::int64_t size = size_from_end(shape, dim), own = size_from_end(input.shape, dim);
      if (size != own && size != 1 && own != 1) {
        throw bad_input("shapes {} and {} do not broadcast: counted from the end, sizes must be equal or 1",
                        to_string(shape), to_string(input.shape));
      }
      wider[wider.size() - 1 - dim] = size == 1 ? own : size;
    }
    shape = std::move(wider);
  }
  return shape;
}

void check_clamp(const Op& op, std::size_t inputs) {
  const bool has_bounds = op.attributes.has("min") || op.attributes.has("max");
  if (inputs != (has_bounds ? 1 : 3)) {
    throw bad_input("clamp takes one input with 'min' or 'max', or else the three inputs [x, min, max]");
  }
  if (std::isnan(op.attributes.number("min", 0)) || std::isnan(op.attributes.number("max", 0))) {
    throw bad_input("clamp's 'min' and 'max' must be numbers, not NaN");
  }
}

Inferred infer(const ElementwiseOp& entry, const Op& op, const InputSpecs& inputs) {
  if (entry.operands == 2 && scalar_attribute(op, "scalar").has_value() == (inputs.size() == 2)) {
    throw bad_input("{} takes two inputs, or one input and a 'scalar'", op.name);
  }
  if (entry.form == Form::Clamp) check_clamp(op, inputs.size());
  return {broadcast_shape(inputs), inputs[entry.form == Form::Where ? 1 : 0].dtype};
}

DataProfile input_data(const ElementwiseOp& entry, const Op& op, const InputSpecs& inputs, std::size_t index) {
  const auto scalar = scalar_attribute(op, "scalar");
  if (const double middle = as_double(scalar.value_or(0)); entry.form == Form::Compare && std::isnormal(middle)) {
    const double reach = std::max(2.0, std::abs(middle) / 16);
    return {DataProfile::Kind::Uniform, middle - reach, middle + reach};
  }
  if (entry.on_matrix_unit && !is_float(inputs[index].dtype)) return {DataProfile::Kind::Wide};
  return entry.data[std::min(index, entry.data.size() - 1)];
}

abi::Broadcast broadcast_within_tiles(const DeviceTensor& input, const Shape& shape) {
  using enum abi::Broadcast;
  const SfpuSteps steps = broadcast_steps(0, input.spec.shape, shape);
  if (steps.size() != 1) return steps.empty() ? None : Scalar;
  return steps[0].call == abi::sfpu_call(SfpuRoutine::broadcast_row) ? Row : Column;
}

// The matrix unit can broadcast only its second operand, so this may swap the two.
bool arrange_for_matrix_unit(const ElementwiseOp& entry, TileJob& job) {
  if (!entry.on_matrix_unit || job.inputs.size() != 2 ||
      !fit_16_bit_path(dtypes_of(job.inputs, job.output->spec.dtype)))
    return false;
  const auto is_whole = [&](int input) {
    return broadcast_within_tiles(*job.inputs[input], job.space.shape()) == abi::Broadcast::None;
  };
  if (!is_whole(0) && entry.on_matrix_unit != abi::BinaryOp::Subtract) std::swap(job.inputs[0], job.inputs[1]);
  return is_whole(0);
}

TileCompute on_matrix_unit(abi::BinaryOp op, const ComputeOptions& options, const TileJob& job) {
  const SfpuSteps mask = block_padding_steps(0, job.output->spec);
  const args::BinaryTiles arguments{
      .op = static_cast<std::uint32_t>(op),
      .broadcast = static_cast<std::uint32_t>(broadcast_within_tiles(*job.inputs[1], job.space.shape())),
      .has_mask = !mask.empty(),
      .last_column = job.space.last_tiles(kColumnDim),
      .mask = mask.empty() ? SfpuStep{} : mask[0]};
  return {"compute/binary_tiles.cpp", words_of(arguments), compute_config(options), {{0b11, 1}}, {}};
}

TileCompute on_vector_unit(const ElementwiseOp& entry, const Op& op, const TileJob& job) {
  const std::vector<DType> dtypes = dtypes_of(job.inputs, job.output->spec.dtype);
  // Each op rounds only once, so for 16-bit tensors a 32-bit Dst would add nothing.
  const ComputeConfig config =
      vector_config(op.compute, !fit_16_bit_path(dtypes) || op.compute.fp32_dest_acc_en.value_or(false));
  const SfpuSteps steps = elementwise_steps(entry, op, dtypes);
  if (job.inputs.size() == 1 && steps.size() <= 1 && block_padding_steps(0, job.output->spec).empty()) {
    const args::UnaryTiles arguments{!steps.empty(), steps.empty() ? SfpuStep{} : configured(steps[0], config)};
    return {"compute/unary_tiles.cpp", words_of(arguments), config, {{1, 1}}, {}};
  }
  PassList passes(job);
  passes.map();
  for (Cb input = 0; input < job.inputs.size(); ++input) passes.take_as(dtypes[input], input, input);
  passes.apply(steps);
  passes.store_output(dtypes.back(), 0);
  return passes.compile(config);
}

// Tensors that are all collapsed alike pair up tile by tile as they are.
bool stays_collapsed(const Lowering& lowering) {
  const auto is_collapsed = [&](const DeviceTensor* tensor) {
    const TensorSpec& spec = tensor->spec;
    return spec.layout == Layout::Tile && spec.collapsed && spec.shape == lowering.output().spec.shape;
  };
  return is_collapsed(&lowering.output()) && std::ranges::all_of(lowering.inputs(), is_collapsed);
}

void lower(const ElementwiseOp& entry, Lowering& lowering) {
  if (value_bits(arithmetic_type(dtypes_of(lowering.inputs(), lowering.output().spec.dtype))) == 64) {
    return lower_elementwise_on_riscv(lowering);
  }
  const bool collapsed = stays_collapsed(lowering);
  TensorRefs inputs;
  for (const DeviceTensor* input : lowering.inputs()) inputs.push_back(&as_tiles(lowering, *input, collapsed));
  const auto produce = [&](const DeviceTensor& output) {
    const TensorSpec& spec = output.spec;
    // ttnn's unary ops number their cores down the columns, and its binary ones along the rows.
    TileJob job{.space = TileSpace(collapsed ? Shape{spec.rows(), spec.columns()} : spec.shape),
                .inputs = inputs,
                .output = &output,
                .order = entry.operands == 1 ? CoreOrder::DownColumns : CoreOrder::AlongRows};
    follow_shards(job);
    const bool uses_matrix_unit = arrange_for_matrix_unit(entry, job);
    lowering.set_engine(uses_matrix_unit ? "matrix" : "vector");
    launch_job(lowering, job,
               uses_matrix_unit ? on_matrix_unit(*entry.on_matrix_unit, lowering.op().compute, job)
                                : on_vector_unit(entry, lowering.op(), job));
  };
  produce_tiles(lowering, produce, collapsed);
}

std::vector<std::string> keys_of(const ElementwiseOp& entry) {
  if (entry.form == Form::Clamp) return {"min", "max"};
  if (entry.operands == 2) return {"scalar"};
  std::vector<std::string> keys;
  for (const ElementwiseOp::Key& key : entry.keys) {
    if (!key.name.empty()) keys.push_back(key.name);
  }
  return keys;
}

}  // namespace

void add_elementwise_ops(OpDefinitions& ops) {
  for (const ElementwiseOp& entry : elementwise_ops()) {
    ops.push_back({.name = entry.name,
                   .fewest_inputs = entry.operands == 2 ? 1 : entry.operands,
                   .most_inputs = entry.form == Form::Clamp ? 3 : entry.operands,
                   .attributes = keys_of(entry),
                   .infer = [&entry](const Op& op, const InputSpecs& inputs) { return infer(entry, op, inputs); },
                   .lower = [&entry](Lowering& lowering) { lower(entry, lowering); },
                   .input_data = [&entry](const Op& op, const InputSpecs& inputs,
                                          std::size_t index) { return input_data(entry, op, inputs, index); }});
  }
}

}  // namespace tilesim
