// Every operand is first cast to f64 or i64, so the kernel needs each op for those two types only.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "models/interface/error.hpp"
#include "sim/ops/conform.hpp"
#include "sim/ops/elementwise_table.hpp"
#include "sim/ops/input_lists.hpp"
#include "sim/ops/riscv.hpp"
#include "sim/ops/riscv_workers.hpp"
#include "sim/ops/tile_space.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using args::ScalarOp;
using Form = ElementwiseOp::Form;

std::optional<ScalarOp> find_scalar_op(const std::string& name, DType work) {
#define TILESIM_NAME(name) {#name, ScalarOp::name},
  static const std::map<std::string, ScalarOp> kOps{TILESIM_SCALAR_OPS(TILESIM_NAME)};
#undef TILESIM_NAME
  const auto found = kOps.find(name);
  if (found == kOps.end()) return std::nullopt;
  const ScalarOp op = found->second;
  const bool suits = is_float(work) ? op < ScalarOp::fmod : op < ScalarOp::reciprocal || op >= ScalarOp::fmod;
  return suits ? std::optional(op) : std::nullopt;
}

std::uint32_t bytes_of(const DeviceTensor& tensor) { return value_bits(tensor.spec.dtype) / 8; }

// All of its tensors are tiled. `constant` is the second operand where there is only one input.
void launch_map(Lowering& lowering, ScalarOp op, const TensorRefs& inputs, const DeviceTensor& output,
                std::uint64_t constant = 0) {
  const Shape& shape = output.spec.shape;
  const TileSpace space(shape);
  const std::uint64_t truth = stored_bits(std::int64_t{1}, output.spec.dtype);
  args::ScalarMap map{.op = op,
                      .from = static_cast<std::uint32_t>(inputs.back()->spec.dtype),
                      .to = static_cast<std::uint32_t>(output.spec.dtype),
                      .inputs = static_cast<std::uint32_t>(inputs.size()),
                      .constant_low = static_cast<std::uint32_t>(constant),
                      .constant_high = static_cast<std::uint32_t>(constant >> 32),
                      .truth_low = static_cast<std::uint32_t>(truth),
                      .truth_high = static_cast<std::uint32_t>(truth >> 32),
                      .output_bytes = bytes_of(output),
                      .last_rows = space.values_in_last_tile(kRowDim),
                      .last_columns = space.values_in_last_tile(kColumnDim),
                      .rank = static_cast<std::uint32_t>(std::max<std::size_t>(shape.size(), 2))};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto repeats = [&](std::size_t dim) {
      return size_from_end(inputs[i]->spec.shape, dim) < size_from_end(shape, dim);
    };
    map.operands[i] = {bytes_of(*inputs[i]), repeats(kRowDim), repeats(kColumnDim)};
  }
  Arguments arguments = words_of(map);
  for (std::size_t dim = 0; dim < map.rank; ++dim) {
    args::ScalarAxis axis{
        static_cast<std::uint32_t>(ceil_div(size_from_end(shape, dim), dim > kRowDim ? 1 : abi::kTileSide))};
    for (std::size_t i = 0; i < inputs.size(); ++i) axis.strides[i] = space.stride(inputs[i]->spec.shape, dim);
    append_words(arguments, axis);
  }
  arguments.push_back(pages_of(output));
  for (const DeviceTensor* input : inputs) arguments.push_back(pages_of(*input));
  KernelProgram program = on_riscv_workers(lowering.chip(), "dataflow/scalar_map.cpp", output.layout.pages(),
                                           args::kScalarMapBytes, arguments);
  program.branches_on_data = true;
  lowering.launch(std::move(program));
}

const DeviceTensor& as_type(Lowering& lowering, const DeviceTensor& tensor, DType dtype) {
  return tensor.spec.dtype == dtype ? as_tiles(lowering, tensor)
                                    : as_spec(lowering, tensor, {tensor.spec.shape, dtype});
}

TensorRefs as_type(Lowering& lowering, TensorRefs tensors, DType dtype) {
  for (const DeviceTensor*& tensor : tensors) tensor = &as_type(lowering, *tensor, dtype);
  return tensors;
}

// Gives `dtype`, which is then cast to the output's.
void map_to_output(Lowering& lowering, ScalarOp op, const TensorRefs& inputs, DType dtype, std::uint64_t constant = 0) {
  const Producer produce = [&](const DeviceTensor& output) { launch_map(lowering, op, inputs, output, constant); };
  const TensorSpec& spec = lowering.output().spec;
  if (spec.dtype == dtype) return produce_tiles(lowering, produce);
  produce_as(lowering, {spec.shape, dtype}, produce);
}

// Block floats are the vector unit's to pack and unpack.
void lower_cast(Lowering& lowering) {
  const auto plain = [](DType dtype) { return is_block_float(dtype) ? DType::F32 : dtype; };
  const DeviceTensor& input = as_type(lowering, lowering.input(0), plain(lowering.input(0).spec.dtype));
  map_to_output(lowering, ScalarOp::typecast, {&input}, plain(lowering.output().spec.dtype));
}

std::uint64_t constant_of(std::optional<Scalar> scalar, DType work) { return scalar ? stored_bits(*scalar, work) : 0; }

void lower_compare(Lowering& lowering, abi::SfpuCompare test) {
  const auto scalar = scalar_attribute(lowering.op(), "scalar");
  const DType work = arithmetic_type(dtypes_of(lowering.inputs(), DType::I64), scalar);
  const DType output = lowering.output().spec.dtype;
  map_to_output(lowering, static_cast<ScalarOp>(test), as_type(lowering, lowering.inputs(), work),
                value_bits(output) == 64 ? output : DType::Bool, constant_of(scalar, work));
}

void lower_logical(Lowering& lowering) {
  const TensorRefs truths = as_type(lowering, lowering.inputs(), DType::Bool);
  produce_as(lowering, {lowering.output().spec.shape, DType::Bool},
             [&](const DeviceTensor& output) { lowering.run(lowering.op(), truths, output); });
}

void lower_where(Lowering& lowering) {
  const DType dtype = lowering.output().spec.dtype;
  const TensorRefs inputs{&as_type(lowering, lowering.input(0), DType::Bool),
                          &as_type(lowering, lowering.input(1), dtype), &as_type(lowering, lowering.input(2), dtype)};
  if (value_bits(dtype) != 64) return lowering.run(lowering.op(), inputs, lowering.output());
  map_to_output(lowering, ScalarOp::where, inputs, dtype);
}

void lower_clamp(Lowering& lowering, DType work) {
  const TensorRefs inputs = as_type(lowering, lowering.inputs(), work);
  const DeviceTensor& raised = lowering.temporary("raised", {lowering.output().spec.shape, work});
  if (inputs.size() == 3) {
    launch_map(lowering, ScalarOp::maximum, {inputs[0], inputs[1]}, raised);
    return map_to_output(lowering, ScalarOp::minimum, {&raised, inputs[2]}, work);
  }
  const auto bound = [&](const std::string& key, double fallback) {
    const Scalar value = scalar_attribute(lowering.op(), key).value_or(fallback);
    if (is_float(work) || std::holds_alternative<std::int64_t>(value)) return stored_bits(value, work);
    const double number = std::get<double>(value);
    return stored_bits(std::abs(number) < 0x1p63 ? static_cast<std::int64_t>(number)
                       : number < 0              ? INT64_MIN
                                                 : INT64_MAX,
                       work);
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  launch_map(lowering, ScalarOp::maximum, inputs, raised, bound("min", -kInfinity));
  map_to_output(lowering, ScalarOp::minimum, {&raised}, work, bound("max", kInfinity));
}

void lower_arithmetic(Lowering& lowering, const ElementwiseOp& entry) {
  const auto scalar = scalar_attribute(lowering.op(), "scalar");
  const DType output = entry.form == Form::Bitwise ? DType::I64 : lowering.output().spec.dtype;
  DType work = arithmetic_type(dtypes_of(lowering.inputs(), output), scalar);
  if (entry.form == Form::Clamp) return lower_clamp(lowering, work);
  if (entry.form == Form::Bitwise && is_float(work))
    throw bad_input("{} takes integers; typecast a float input first", entry.name);
  if (entry.on_integers == nullptr) work = DType::F64;
  const auto op = find_scalar_op(entry.name, work);
  if (!op) throw not_modelled("{} in {} is not modelled; typecast its tensors to f32", entry.name, name_of(work));
  map_to_output(lowering, *op, as_type(lowering, lowering.inputs(), work), work, constant_of(scalar, work));
}

void lower(Lowering& lowering, const ElementwiseOp& entry) {
  switch (entry.form) {
    case Form::Cast:
      return lower_cast(lowering);
    case Form::Compare:
      return lower_compare(lowering, entry.test);
    case Form::Logical:
      return lower_logical(lowering);
    case Form::Where:
      return lower_where(lowering);
    default:
      return lower_arithmetic(lowering, entry);
  }
}

}  // namespace

void lower_elementwise_on_riscv(Lowering& lowering) {
  lower(lowering, *std::ranges::find(elementwise_ops(), lowering.op().name, &ElementwiseOp::name));
  lowering.set_engine("riscv");
}

}  // namespace tilesim
