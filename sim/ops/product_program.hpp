// The launch of a block product, but for the kernel that brings its left blocks.
#pragma once

#include <functional>

#include "sim/ops/lowering.hpp"
#include "sim/ops/product_plan.hpp"

namespace tilesim {

// A stack of tiled matrices within a tensor.
struct MatrixOperand {
  const DeviceTensor* tensor = nullptr;
  std::int64_t row_stride = 0;  // in pages
  std::int64_t column_stride = 1;
  std::vector<block_product::BatchDim> batch_dims;  // innermost first
  bool transposed_tiles = false;
};

// What the kernels' TiledOperand reads.
Arguments arguments_of(const MatrixOperand& operand);

struct ProductTensors {
  MatrixOperand right;
  std::int64_t last_tile_rows = abi::kTileSide;  // of the right operand; the rest is padding that may hold anything
  const DeviceTensor* bias = nullptr;            // one tiled row
  const DeviceTensor* out = nullptr;
};

// The rows of each core's share that one launch computes.
struct RowSlice {
  std::int64_t first = 0;
  std::int64_t count = INT64_MAX;
};

struct LeftReader {
  std::string source;
  Arguments common_arguments;
  Turns turns;
  // What follows the Share and the Multicast in the arguments of the partition's core `index`.
  std::function<Arguments(std::size_t index)> own_arguments;
};

block_product::Share share_in_slice(const Partition& partition, std::size_t index, RowSlice slice);

// Applies the op's `activation`.
void launch_product(Lowering& lowering, const Product& product, const Partition& partition, const BlockPlan& plan,
                    const ProductTensors& tensors, const LeftReader& left, RowSlice slice = {});

// Puts the plan into the step's report.
void note_plan(Lowering& lowering, const Partition& partition, const BlockPlan& plan);

}  // namespace tilesim
