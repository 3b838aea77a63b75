#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/riscv.hpp"
#include "sim/ops/riscv_workers.hpp"
#include "sim/ops/window_axis.hpp"
#include "sim/program/matmul_shape.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

// The two operands as tables of rows, which is how the kernel reads them, and what joins them.
struct Product {
  const DeviceTensor* images;
  const DeviceTensor* filters;
  ConvShape shape;
  std::int64_t batches = 1;  // each with its own filters
};

TensorSpec rows_of(const Shape& shape, DType dtype) { return {shape, dtype, Layout::RowMajor}; }

// Sums of narrow integers wrap at 32 bits, which is right for any output that is no wider.
DType operand_type(const Lowering& lowering) {
  const DType left = lowering.input(0).spec.dtype, right = lowering.input(1).spec.dtype;
  const DType output = lowering.output().spec.dtype;
  if (is_float(left) || is_float(right)) return DType::F64;
  if (is_float(output) || output == DType::Bool || value_bits(arithmetic_type({left, right, output})) == 64)
    return DType::I64;
  return left == right ? left : DType::I32;
}

const DeviceTensor& run_into_rows(Lowering& lowering, const Op& op, const DeviceTensor& input, const Shape& shape) {
  const DeviceTensor& result = lowering.temporary("operand", rows_of(shape, input.spec.dtype));
  lowering.run(op, {&input}, result);
  return result;
}

// As [batch..., rows, columns], where `batch` is empty if one matrix serves all.
const DeviceTensor& matrices_of(Lowering& lowering, const DeviceTensor& operand, bool transposed, const Shape& batch,
                                std::int64_t rows, std::int64_t columns) {
  const DType dtype = operand_type(lowering);
  const DeviceTensor* tensor = &as_spec(lowering, operand, rows_of(operand.spec.shape, dtype));
  Shape shape = tensor->spec.shape;
  shape.resize(std::max<std::size_t>(shape.size(), 2) - 2);
  shape.insert(shape.end(), {rows, columns});
  if (transposed && operand.spec.shape.size() > 1) {
    const Op transpose{.name = "transpose", .attributes = {{"dim0", std::int64_t{-2}}, {"dim1", std::int64_t{-1}}}};
    tensor = &run_into_rows(lowering, transpose, *tensor, shape);
  }
  tensor = &as_spec(lowering, *tensor, rows_of(shape, dtype));
  shape = batch;
  shape.insert(shape.end(), {rows, columns});
  if (element_count(shape) == element_count(tensor->spec.shape)) return *tensor;
  return run_into_rows(lowering, {.name = "broadcast_to", .attributes = {{"shape", shape}}}, *tensor, shape);
}

Product matmul_product(Lowering& lowering) {
  const DeviceTensor &a = lowering.input(0), &b = lowering.input(1);
  const MatmulShape shape = matmul_shape(lowering.op(), {a.spec.shape, b.spec.shape});
  const bool shares_b = element_count(b.spec.shape) == shape.k * shape.n;
  return {&matrices_of(lowering, a, shape.transpose_a, shape.batch, shape.m, shape.k),
          &matrices_of(lowering, b, shape.transpose_b, shares_b ? Shape{} : shape.batch, shape.k, shape.n),
          {.batch = shape.batches(), .y = {1, 1}, .x = {shape.m, 1}, .channels = shape.k, .filters = shape.n},
          shares_b ? 1 : shape.batches()};
}

Product conv_product(Lowering& lowering) {
  const DeviceTensor &images = lowering.input(0), &weights = lowering.input(1);
  const ConvShape shape = conv_shape(lowering.op(), {images.spec.shape, weights.spec.shape});
  const DType dtype = operand_type(lowering);
  const DeviceTensor* filters = &as_spec(lowering, weights, rows_of(weights.spec.shape, dtype));
  if (const std::string layout = lowering.op().attributes.text("weight_layout", "fhwc"); layout != "hwcf") {
    const Op permute{.name = "permute",
                     .attributes = {{"permutation", layout == "fhwc" ? Shape{1, 2, 3, 0} : Shape{2, 3, 1, 0}}}};
    filters = &run_into_rows(lowering, permute, *filters,
                             {shape.y.taps, shape.x.taps, shape.group_channels(), shape.filters});
  }
  return {&as_spec(lowering, images, rows_of(images.spec.shape, dtype)), filters, shape};
}

args::ScalarProduct plan(const Product& product, DType output, const ChipConfig& chip) {
  const ConvShape& shape = product.shape;
  const std::int64_t side = args::kProductSide, rows = shape.output_pixels() / product.batches;
  const std::int64_t block_groups =
      std::max<std::int64_t>(std::min(side / shape.group_filters(), args::kProductTerms / shape.group_channels()), 1);
  const std::int64_t blocks_in_group = ceil_div(shape.group_filters(), side);
  const std::int64_t column_blocks = ceil_div(shape.groups, block_groups) * blocks_in_group;
  // Blocks shrink until every worker has one.
  const std::int64_t wanted = ceil_div(kWorkersPerCore * chip.cores(), product.batches * column_blocks);
  const std::int64_t block_rows = std::min(ceil_div(rows, wanted), side);
  const DType operands = product.images->spec.dtype;
  return {.from = static_cast<std::uint32_t>(operands),
          .input_bytes = word(value_bits(operands) / 8),
          .output_bytes = word(value_bits(output) / 8),
          .rows = word(rows),
          .block_rows = word(block_rows),
          .row_blocks = word(ceil_div(rows, block_rows)),
          .groups = word(shape.groups),
          .group_channels = word(shape.group_channels()),
          .group_filters = word(shape.group_filters()),
          .block_groups = word(block_groups),
          .blocks_in_group = word(blocks_in_group),
          .column_blocks = word(column_blocks),
          .y = window_axis(shape.y),
          .x = window_axis(shape.x)};
}

}  // namespace

void lower_product_on_riscv(Lowering& lowering) {
  const Product product = lowering.op().name == "conv2d" ? conv_product(lowering) : matmul_product(lowering);
  const DType operands = product.images->spec.dtype, output = lowering.output().spec.dtype;
  const bool writes_output_type = !is_float(operands) && !is_float(output) && output != DType::Bool;
  const Shape& shape = lowering.output().spec.shape;
  const bool has_columns = !shape.empty() && shape.back() == product.shape.filters;
  const TensorSpec sums = rows_of(has_columns ? shape : product.shape.output(), writes_output_type ? output : operands);
  produce_as(lowering, sums, [&](const DeviceTensor& result) {
    const args::ScalarProduct fields = plan(product, sums.dtype, lowering.chip());
    Arguments arguments = words_of(fields);
    arguments.insert(arguments.end(), {pages_of(result), pages_of(*product.images), pages_of(*product.filters)});
    KernelProgram program = on_riscv_workers(lowering.chip(), "dataflow/scalar_product.cpp",
                                             product.batches * fields.row_blocks * fields.column_blocks,
                                             args::kScalarProductBytes, arguments);
    program.branches_on_data = is_float(operands);
    lowering.launch(std::move(program));
  });
  lowering.set_engine("riscv");
}

}  // namespace tilesim
