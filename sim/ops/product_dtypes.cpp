#include "sim/ops/product_dtypes.hpp"

#include <algorithm>
#include <cmath>

#include "sim/ops/activation.hpp"
#include "sim/ops/conform.hpp"
#include "sim/ops/pass_list.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/riscv.hpp"

namespace tilesim {
namespace {

bool is_packable(DType dtype) { return dtype == DType::Bf16 || dtype == DType::F32 || is_block_float(dtype); }

// With a 32-bit Dst, the fourth phase leaves the fine bits that set off Wormhole's fault about once in 40,000 tile
// products. Beyond a few hundred of them, that outweighs the 2^-12 or so that the phase adds.
bool risks_renormalisation_fault(const Lowering& lowering, const Product& product) {
  constexpr double kFewMultiplyAdds = 256.0 * abi::kTileValues * abi::kTileSide;
  if (lowering.chip().arch != "wormhole" || !product.compute.fp32_dest_acc_en) return false;
  const InputSpecs inputs = specs_of(lowering.inputs());
  return find_op(lowering.op().name).multiply_adds(lowering.op(), inputs, lowering.output().spec.shape) >
         kFewMultiplyAdds;
}

// Sums wrap in the output's own type, and the bias and activation then apply in that.
DType integer_working_dtype(const Lowering& lowering) {
  const DType output = lowering.output().spec.dtype;
  return is_float(output) || output == DType::Bool ? DType::I64 : output;
}

void lower_in_steps(Lowering& lowering, DType working) {
  const Op& op = lowering.op();
  const TensorSpec spec{lowering.output().spec.shape, working, Layout::Tile, Memory::Dram};
  const bool activates = op.attributes.has("activation");
  Op bare = op;
  bare.attributes.erase("activation");
  produce_as(lowering, spec, [&](const DeviceTensor& result) {
    const DeviceTensor* sums = &lowering.temporary("sums", spec);
    lowering.run(bare, {&lowering.input(0), &lowering.input(1)}, *sums);
    if (lowering.inputs().size() > 2) {
      Shape shape = op.name == "conv2d" ? Shape{spec.columns()} : lowering.input(2).spec.shape;
      if (shape.size() > spec.shape.size()) shape.erase(shape.begin(), shape.end() - std::ssize(spec.shape));
      const DeviceTensor& biased = activates ? lowering.temporary("biased", spec) : result;
      lowering.run({"add"}, {sums, &as_spec(lowering, lowering.input(2), {shape, working})}, biased);
      sums = &biased;
    }
    if (activates) lowering.run({op.attributes.text("activation")}, {sums}, result);
  });
}

}  // namespace

DType product_dtype(const Op& op, const InputSpecs& inputs) {
  const DType first = inputs[0].dtype;
  for (const TensorSpec& input : inputs) {
    if (is_float(input.dtype) == is_float(first)) continue;
    throw bad_input("{} cannot mix {} with {}; typecast one of its inputs", op.name, name_of(first),
                    name_of(input.dtype));
  }
  if (op.attributes.has("activation")) {
    const std::string activation = op.attributes.text("activation");
    if (activation_routine(activation) != abi::SfpuRoutine::relu && !is_float(first)) {
      throw bad_input("the activation '{}' needs floats; with {} only relu applies", activation, name_of(first));
    }
  }
  return first;
}

DataProfile product_data(const InputSpecs& inputs, std::size_t index, std::int64_t depth) {
  if (index != 1 || !is_float(inputs[1].dtype)) return {};
  const double bound = std::min(1.0, std::sqrt(3.0 / static_cast<double>(depth)));
  return {.low = -bound, .high = bound};
}

// Integer sums saturate in Dst, so they go there only if they cannot grow that far.
bool suits_matrix_unit(DType left, DType right, std::int64_t depth) {
  if (is_float(left)) return left != DType::F64 && right != DType::F64;
  const auto largest = [](DType dtype) { return dtype == DType::I8 ? 128 : dtype == DType::U8 ? 255 : INT32_MAX; };
  return depth <= INT32_MAX / largest(left) / largest(right) && value_bits(left) == 8 && value_bits(right) == 8;
}

std::string product_engine(const Lowering& lowering, bool on_matrix) {
  if (!on_matrix) return "riscv";
  const Product product = product_of(lowering);
  if (product.left != DataFormat::Float32 && product.right != DataFormat::Float32) return "matrix";
  return product.compute.fp32_dest_acc_en ? "matrix (tf32)" : product.is_all_f32() ? "matrix (f16)" : "matrix (bf16)";
}

void lower_product_in_steps(Lowering& lowering, bool on_matrix) {
  const DType floats = on_matrix ? DType::F32 : DType::F64;
  lower_in_steps(lowering, is_float(lowering.input(0).spec.dtype) ? floats : integer_working_dtype(lowering));
}

void lower_product(Lowering& lowering, std::int64_t depth, bool bias_is_a_row, void (*on_matrix_unit)(Lowering&)) {
  const DType left = lowering.input(0).spec.dtype;
  const bool on_matrix = suits_matrix_unit(left, lowering.input(1).spec.dtype, depth);
  const bool has_bias = lowering.inputs().size() > 2;
  const bool fuses = on_matrix && is_float(left) && (bias_is_a_row || !has_bias);
  lowering.set_engine(product_engine(lowering, on_matrix));
  if (!fuses && (has_bias || lowering.op().attributes.has("activation")))
    return lower_product_in_steps(lowering, on_matrix);
  (on_matrix ? on_matrix_unit : lower_product_on_riscv)(lowering);
}

DType operand_dtype(DType dtype) { return dtype == DType::F16 ? DType::F32 : dtype == DType::I8 ? DType::U16 : dtype; }

DataFormat operand_format(DType dtype) {
  return dtype == DType::I8 ? DataFormat::Int10 : carrier_format(operand_dtype(dtype));
}

const DeviceTensor& widened(Lowering& lowering, const DeviceTensor& tensor) {
  const TensorSpec spec{tensor.spec.shape, operand_dtype(tensor.spec.dtype)};
  if (spec.dtype == tensor.spec.dtype) return as_spec(lowering, tensor, tensor.spec);
  if (tensor.spec.dtype == DType::F16) return as_spec(lowering, tensor, spec);
  const DeviceTensor& result = lowering.temporary("int10", spec);
  const TileJob job{
      .space = TileSpace(spec.shape), .inputs = {&as_tiles(lowering, tensor)}, .output = &result, .name = "typecast"};
  SfpuSteps steps = convert_steps(0, DType::I8, DType::I32);
  steps += {in_place(SfpuRoutine::sign_magnitude, 0),
            sfpu_step(SfpuRoutine::shift_right_logical, 1, {0, abi::kSfpuScalar}, {16}),
            sfpu_step(SfpuRoutine::bitwise_or, 0, {0, 1})};
  PassList passes(job);
  passes.map();
  passes.take_as(DType::I8, 0, 0);
  passes.apply(steps);
  passes.store_output(spec.dtype, 0);
  launch_job(lowering, job, passes.compile(compute_config({})));
  return result;
}

std::int64_t int10_bits(std::int64_t value) { return value < 0 ? 0x8000 - value : value; }

DType bias_dtype(DType dtype) { return dtype == DType::F16 || dtype == DType::F64 ? DType::F32 : dtype; }

DType packed_dtype(const Lowering& lowering) {
  const DType wanted = lowering.output().spec.dtype;
  if (!is_float(lowering.input(0).spec.dtype)) return DType::I32;
  return is_packable(wanted) ? wanted : DType::F32;
}

Product product_of(const Lowering& lowering) {
  const ComputeOptions& options = lowering.op().compute;
  Product product{.left = operand_format(lowering.input(0).spec.dtype),
                  .right = operand_format(lowering.input(1).spec.dtype),
                  .out = carrier_format(packed_dtype(lowering)),
                  .compute = compute_config(options),
                  .accumulates_in_l1 = options.packer_l1_acc.value_or(true)};
  // Whoever sets Dst's width is reproducing a ttnn configuration, in which precise packing is off unless asked for.
  product.compute.bfp8_pack_precise = options.bfp8_pack_precise.value_or(!options.fp32_dest_acc_en);
  if (lowering.inputs().size() > 2) product.bias = carrier_format(bias_dtype(lowering.input(2).spec.dtype));
  if (!options.math_fidelity && risks_renormalisation_fault(lowering, product))
    product.compute.math_fidelity = Fidelity::HiFi3;
  if (product.is_integer()) {
    product.compute = compute_config({});
    product.accumulates_in_l1 = false;
  }
  return product;
}

}  // namespace tilesim
