// How a conv2d is divided among cores and launches, and the order in which its products are summed.
#pragma once

#include <variant>

#include "sim/ops/lowering.hpp"
#include "sim/ops/product_plan.hpp"
#include "sim/program/conv_shape.hpp"

namespace tilesim {

// Groups are taken in bundles whose filters fill whole tiles; the weights between a bundle's groups are zero. A
// bundle's channels are cut into planes, and each of `gatherers` cores in a row holds `planes` of them. A K block is
// one row of the window in one plane. They come in the order: a core's plane, window row, gatherer.
struct ChannelSplit {
  std::int64_t bundle_groups = 1;
  std::int64_t gatherers = 1;
  std::int64_t planes = 1;
  std::int64_t plane_channels = 0;

  std::int64_t block_depth(const ConvShape& shape) const {
    return ceil_div(shape.x.taps * plane_channels, abi::kTileSide);
  }
  std::int64_t depth(const ConvShape& shape) const { return planes * shape.y.taps * gatherers * block_depth(shape); }
  bool is_one_bundle(const ConvShape& shape) const { return bundle_groups == shape.groups; }
  std::int64_t bundle_columns(const ConvShape& shape) const {
    return ceil_div(bundle_groups * shape.group_filters(), abi::kTileSide);
  }
};

struct ConvPlan {
  ChannelSplit channels;
  Partition partition;
  Product product;
  BlockPlan blocks;
  std::int64_t slice_rows = 0;  // of each core's tile rows, as many as one halo and one conv2d launch take
  std::int64_t slab_bytes = 0;
};

// The ways to divide the output that suit the op's tensors: one if any is sharded.
std::vector<Partition> conv_partitions(const Lowering& lowering, const ConvShape& shape);

// The best plan that fits the L1 that is free now, or why there is none.
std::variant<ConvPlan, Error> plan_conv(const Lowering& lowering, const ConvShape& shape, const Product& product,
                                        const std::vector<Partition>& partitions);

// Bytes of one input value in a slab.
std::int64_t slab_value_bytes(const Lowering& lowering);
DType slab_dtype(const Lowering& lowering);

}  // namespace tilesim
