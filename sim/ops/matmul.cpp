#include "sim/ops/matmul.hpp"

#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/product_dtypes.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/program/matmul_shape.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
const std::string kMcastKey = "program_config.mcast";

// Empty if the op leaves it open.
std::string requested_mcast(const Op& op) {
  const std::vector<std::string> known{"2d", "1d_in0", "1d_in1"};
  std::string mcast = op.attributes.text(kMcastKey, "");
  if (op.attributes.has(kMcastKey) && std::ranges::find(known, mcast) == known.end()) {
    throw bad_input("unknown {} '{}'; {}", kMcastKey, mcast, suggest(mcast, known)).at(op.attributes.where(kMcastKey));
  }
  return mcast;
}

BlockRequest requested_blocks(const Op& op) {
  const BlockRequest request{.rows = requested_size(op, "out_block_h"),
                             .columns = requested_size(op, "out_block_w"),
                             .depth = requested_size(op, "in0_block_w"),
                             .subblock_rows = requested_size(op, "out_subblock_h"),
                             .subblock_columns = requested_size(op, "out_subblock_w")};
  const auto check = [&](char side, std::int64_t block, std::int64_t subblock) {
    if (block == 0 || subblock <= block) return;
    throw bad_input("out_subblock_{0} is {1}, more than out_block_{0} of {2}; a subblock is part of a block", side,
                    subblock, block)
        .at(op.attributes.where(fmt::format("program_config.out_subblock_{}", side)));
  };
  check('h', request.rows, request.subblock_rows);
  check('w', request.columns, request.subblock_columns);
  return request;
}

bool honours(const Partition& partition, const std::string& mcast, const BlockRequest& request) {
  const bool holds_blocks = partition.each.rows >= std::min(request.rows, partition.whole.rows) &&
                            partition.each.columns >= std::min(request.columns, partition.whole.columns);
  return holds_blocks && (mcast != "1d_in0" || partition.counts.rows == 1) &&
         (mcast != "1d_in1" || partition.counts.columns == 1);
}

std::vector<Partition> partitions_to_try(const Lowering& lowering, const OutputExtent& whole,
                                         const BlockRequest& request, const DeviceTensor& out) {
  const ChipConfig& chip = lowering.chip();
  const std::string mcast = requested_mcast(lowering.op());
  if (auto own = partition_by_shards(whole, out); own && honours(*own, mcast, request)) return {*own};

  std::vector<Partition> partitions;
  const auto add = [&](const OutputExtent& most, Placement placement) {
    const auto each = [](std::int64_t total, std::int64_t parts, std::int64_t least) {
      return std::max(ceil_div(total, parts), std::min(least, total));
    };
    partitions.push_back(
        make_partition(whole,
                       {ceil_div(whole.batches, most.batches),
                        each(whole.rows, most.rows, std::max(request.rows, request.subblock_rows)),
                        each(whole.columns, most.columns, std::max(request.columns, request.subblock_columns))},
                       placement, chip));
  };
  const auto [width, height] = chip.compute_grid;
  if (mcast.empty() || mcast == "2d") add({1, height, width}, Placement::Grid);
  if (mcast.empty() || mcast == "1d_in0") add({1, 1, chip.cores()}, Placement::Listed);
  if (mcast.empty() || mcast == "1d_in1") add({1, chip.cores(), 1}, Placement::Listed);
  if (!mcast.empty()) return partitions;
  if (width != height) add({1, width, height}, Placement::Transposed);
  if (whole.batches > 1) {
    const std::int64_t groups = std::min<std::int64_t>(whole.batches, chip.cores());
    add({groups, chip.cores() / groups, 1}, Placement::Listed);
    add({groups, 1, chip.cores() / groups}, Placement::Listed);
  }
  return partitions;
}

// Where each row of cores holds its rows of the left operand, a K block is sent by the core that has it.
Turns left_turns(const Partition& partition, const BlockPlan& plan, const MatrixOperand& left) {
  const PageLayout& layout = left.tensor->layout;
  if (!partition.multicasts_left || !left.batch_dims.empty() || layout.shard_rows != partition.each.rows ||
      layout.shard_columns % plan.blocking.depth != 0 || layout.shards_across() > partition.counts.columns) {
    return {};
  }
  for (std::int64_t shard = 0; shard < layout.banks; ++shard) {
    const std::int64_t row = shard / layout.shards_across();
    if (layout.cores[shard] != partition.cores[row * partition.counts.columns + shard % layout.shards_across()])
      return {};
  }
  return {layout.shards_across(), layout.shard_columns / plan.blocking.depth};
}

MatmulShape shape_of(const Op& op, const InputSpecs& inputs) { return matmul_shape(op, shapes_of(inputs)); }
MatmulShape shape_of(const Lowering& lowering) { return matmul_shape(lowering.op(), shapes_of(lowering.inputs())); }

std::vector<block_product::BatchDim> batch_dims(const MatmulShape& shape, const Shape& strides,
                                                std::int64_t matrix_pages) {
  std::vector<block_product::BatchDim> dims;
  for (std::size_t dim = shape.batch.size(); dim-- > 0;) {
    if (shape.batch[dim] == 1) continue;
    dims.push_back(
        {static_cast<std::uint32_t>(shape.batch[dim]), static_cast<std::uint32_t>(strides[dim] * matrix_pages)});
  }
  return dims;
}

// The output's own spec if the kernels can write that.
TensorSpec result_spec(const Lowering& lowering, const MatmulShape& shape, bool collapsed) {
  TensorSpec spec = lowering.output().spec;
  const bool lacks_dimension = lowering.input(0).spec.shape.size() == 1 || lowering.input(1).spec.shape.size() == 1;
  const bool same_padding = spec.collapsed == collapsed || shape.m % kSide == 0 || shape.batches() == 1;
  if (!lacks_dimension && same_padding && spec.layout == Layout::Tile && spec.dtype == packed_dtype(lowering))
    return spec;
  Shape matrices = shape.batch;
  matrices.insert(matrices.end(), {shape.m, shape.n});
  return {.shape = matrices, .dtype = packed_dtype(lowering), .collapsed = collapsed};
}

void lower_on_matrix_unit(Lowering& lowering) {
  const MatmulShape shape = shape_of(lowering);
  // With one right matrix for all, the batches are just more rows.
  const bool folds_batches = std::ranges::count(shape.b_strides, 0) == std::ssize(shape.b_strides);
  // The unpacker can transpose the right tiles, but the padding along K is cleared row by row.
  const bool unpacks_transposed = shape.transpose_b && shape.k % kSide == 0;
  const DeviceTensor& wide_a = widened(lowering, lowering.input(0));
  const DeviceTensor& wide_b = widened(lowering, lowering.input(1));
  const DeviceTensor& a = as_tiles(lowering, shape.transpose_a ? transposed(lowering, wide_a) : wide_a, folds_batches);
  const DeviceTensor& b =
      as_tiles(lowering, shape.transpose_b && !unpacks_transposed ? transposed(lowering, wide_b) : wide_b);

  Product product = product_of(lowering);
  if (is_float(a.spec.dtype))
    std::tie(product.left, product.right) = std::pair(carrier_format(a.spec.dtype), carrier_format(b.spec.dtype));
  product.depth = ceil_div(shape.k, kSide);
  OutputExtent extent{1, a.layout.page_rows, ceil_div(shape.n, kSide)};
  MatrixOperand left{&a, product.depth};
  ProductTensors tensors{
      .right = unpacks_transposed ? MatrixOperand{&b, 1, product.depth, {}, true} : MatrixOperand{&b, extent.columns},
      .last_tile_rows = (shape.k - 1) % kSide + 1};
  if (!folds_batches) {
    extent = {shape.batches(), ceil_div(shape.m, kSide), extent.columns};
    left.batch_dims = batch_dims(shape, shape.a_strides, extent.rows * product.depth);
    tensors.right.batch_dims = batch_dims(shape, shape.b_strides, product.depth * extent.columns);
  }
  if (product.bias) {
    const DeviceTensor& bias = lowering.input(2);
    const DType dtype = bias_dtype(bias.spec.dtype);
    tensors.bias =
        dtype == bias.spec.dtype ? &as_tiles(lowering, bias) : &as_spec(lowering, bias, {bias.spec.shape, dtype});
  }
  produce_as(lowering, result_spec(lowering, shape, a.spec.collapsed), [&](const DeviceTensor& out) {
    tensors.out = &out;
    launch_matmul(lowering, product, extent, left, tensors);
  });
}

void lower(Lowering& lowering) {
  const MatmulShape shape = shape_of(lowering);
  const TensorSpec& last = lowering.inputs().back()->spec;
  const bool bias_is_a_row = last.rows() == 1 && last.columns() == shape.n;
  lower_product(lowering, shape.k, bias_is_a_row, lower_on_matrix_unit);
}

}  // namespace

const DeviceTensor& transposed(Lowering& lowering, const DeviceTensor& tensor) {
  TensorSpec spec{tensor.spec.shape, tensor.spec.dtype};
  if (spec.shape.size() == 1)
    return as_spec(lowering, tensor, {{spec.shape[0], 1}, is_block_float(spec.dtype) ? DType::Bf16 : spec.dtype});
  // A block float's values would lose bits to their new neighbours.
  if (is_block_float(spec.dtype)) spec.dtype = DType::Bf16;
  const DeviceTensor& source = spec.dtype == tensor.spec.dtype ? tensor : as_spec(lowering, tensor, spec);
  std::iter_swap(spec.shape.end() - 1, spec.shape.end() - 2);
  const DeviceTensor& result = lowering.temporary("transposed", spec);
  lowering.run({.name = "transpose", .attributes = {{"dim0", std::int64_t{-2}}, {"dim1", std::int64_t{-1}}}}, {&source},
               result);
  return result;
}

void launch_matmul(Lowering& lowering, Product product, const OutputExtent& extent, const MatrixOperand& left,
                   const ProductTensors& tensors) {
  product.request = requested_blocks(lowering.op());
  product.follows_ttnn = lowering.op().attributes.has(kMcastKey);
  product.left_in_dram = left.tensor->spec.memory == Memory::Dram;
  product.writes_dram = tensors.out->spec.memory == Memory::Dram;
  const std::vector<Partition> partitions = partitions_to_try(lowering, extent, product.request, *tensors.out);
  const Partition* partition = nullptr;
  std::optional<BlockPlan> plan;
  for (const Partition& candidate : partitions) {
    const std::optional<BlockPlan> its_plan =
        plan_blocks(product, candidate, lowering.free_l1_bytes(), lowering.chip());
    if (!its_plan || (plan && plan->guessed_cycles <= its_plan->guessed_cycles)) continue;
    plan = its_plan;
    partition = &candidate;
  }
  if (!plan) {
    throw workload_fault(
        "{} does not fit L1: {}, and {} bytes are free; lower in0_block_w, out_block_h or out_block_w, or "
        "keep fewer tensors in L1",
        lowering.op().name, describe_smallest_plan(product, partitions.front(), lowering.chip()),
        lowering.free_l1_bytes());
  }
  LeftReader reader{"dataflow/matmul_left.cpp", words_of(plan->blocking), left_turns(*partition, *plan, left)};
  std::ranges::copy(arguments_of(left), std::back_inserter(reader.common_arguments));
  note_plan(lowering, *partition, *plan);
  launch_product(lowering, product, *partition, *plan, tensors, reader);
}

void add_matmul_ops(OpDefinitions& ops) {
  for (const char* name : {"matmul", "linear"}) {
    ops.push_back({.name = name,
                   .fewest_inputs = 2,
                   .most_inputs = 3,
                   .attributes = {"transpose_a", "transpose_b", "activation", kMcastKey, "program_config.in0_block_w",
                                  "program_config.out_block_h", "program_config.out_block_w",
                                  "program_config.out_subblock_h", "program_config.out_subblock_w"},
                   .infer =
                       [](const Op& op, const InputSpecs& inputs) {
                         requested_mcast(op);
                         requested_blocks(op);
                         return Inferred{shape_of(op, inputs).output, product_dtype(op, inputs)};
                       },
                   .lower = lower,
                   .input_data = [](const Op& op, const InputSpecs& inputs,
                                    std::size_t index) { return product_data(inputs, index, shape_of(op, inputs).k); },
                   .multiply_adds =
                       [](const Op& op, const InputSpecs& inputs, const Shape& output) {
                         return static_cast<double>(element_count(output)) *
                                static_cast<double>(shape_of(op, inputs).k);
                       }});
  }
}

}  // namespace tilesim
