#include "sim/ops/conv_plan.hpp"

#include <algorithm>
#include <numeric>

#include "sim/ops/conv_slab.hpp"
#include "sim/ops/product_dtypes.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
// A core's arguments list its slab's runs.
constexpr std::int64_t kMostRuns = 3000;
// The slabs are still in L1 while the result is converted.
constexpr std::int64_t kConversionBytes = 64 << 10;
// Round figures, to rank plans by.
constexpr double kReadCycles = 16;
constexpr double kHaloReadCycles = 80;
constexpr double kSliceCycles = 5000;

// Channels that keep a pixel aligned in L1.
std::int64_t aligned_channels(const Lowering& lowering) { return abi::kL1Alignment / slab_value_bytes(lowering); }

std::int64_t bundle_groups(const Lowering& lowering, const ConvShape& shape) {
  const auto to_fill = [](std::int64_t unit, std::int64_t size) { return unit / std::gcd(unit, size); };
  return std::min(shape.groups, std::lcm(to_fill(kSide, shape.group_filters()),
                                         to_fill(aligned_channels(lowering), shape.group_channels())));
}

std::int64_t cores_allowed(const TensorSpec& spec, const ChipConfig& chip) {
  const std::int64_t named = spec.shard.cores.empty() ? chip.cores() : std::ssize(cores_in(spec.shard.cores));
  return spec.shard.most_cores > 0 ? std::min(named, spec.shard.most_cores) : named;
}

// The grid of at most `cores` with the smallest shares, which are a multiple of `unit` columns wide.
Partition best_grid(const OutputExtent& whole, std::int64_t unit, std::int64_t cores, bool fills_rows,
                    const ChipConfig& chip) {
  std::optional<Partition> best;
  for (const Placement placement : {Placement::Grid, Placement::Transposed}) {
    const auto [width, height] =
        placement == Placement::Grid ? chip.compute_grid : Coord{chip.compute_grid.y, chip.compute_grid.x};
    for (std::int64_t down = std::min<std::int64_t>(height, cores); down > 0; --down) {
      const std::int64_t across = std::min<std::int64_t>(width, cores / down);
      const OutputExtent each{1, ceil_div(whole.rows, down), round_up(ceil_div(whole.columns, across), unit)};
      if (best && each.rows * each.columns >= best->each.rows * best->each.columns) continue;
      const std::int64_t spare = std::min<std::int64_t>(width, cores / ceil_div(whole.rows, each.rows));
      best = make_partition(whole, each, placement, chip, fills_rows ? spare : 1);
    }
  }
  return *best;
}

class ConvPlanner {
 public:
  ConvPlanner(const Lowering& lowering, const ConvShape& shape, const Product& product)
      : lowering_(lowering),
        shape_(shape),
        product_(product),
        value_bytes_(slab_value_bytes(lowering)),
        block_rows_(requested_size(lowering.op(), "act_block_h")) {}

  // With act_block_h the blocks are ttnn's, whole window rows, unless they do not fit.
  void consider(const Partition& partition) {
    std::int64_t previous_channels = 0;
    for (std::int64_t planes = 1;; planes *= 2) {
      const ChannelSplit channels = split_channels(partition, planes);
      if (channels.plane_channels == previous_channels) return;
      previous_channels = channels.plane_channels;
      if (read_bytes(channels) > lowering_.chip().noc.max_packet_bytes) continue;
      consider_slices(partition, channels);
      if (best_ && (block_rows_ != 0 || channels.plane_channels <= kSide)) return;
    }
  }

  std::variant<ConvPlan, Error> best() const {
    if (best_) return *best_;
    if (!smallest_)
      return not_modelled("conv2d's window is {} wide, more than one NoC packet can gather", shape_.x.taps);
    return workload_fault(
        "conv2d does not fit L1: the input pixels of {} tile row(s) need {} bytes, {}, and {} bytes are free; {}",
        smallest_->slice_rows, smallest_->slab_bytes,
        describe_smallest_plan(smallest_->product, slice_of(*smallest_), lowering_.chip()), lowering_.free_l1_bytes(),
        block_rows_ > 1 ? "lower act_block_h" : "keep fewer tensors in L1");
  }

 private:
  ChannelSplit split_channels(const Partition& partition, std::int64_t planes) const {
    ChannelSplit split{.bundle_groups = bundle_groups(lowering_, shape_)};
    const std::int64_t channels = split.bundle_groups * shape_.group_channels();
    const std::int64_t gatherers = partition.multicasts_left ? partition.counts.columns : 1;
    std::int64_t unit = aligned_channels(lowering_);
    if (split.is_one_bundle(shape_)) {
      if (is_block_float(lowering_.input(1).spec.dtype) && channels > unit) unit = abi::kFaceSide;
      if (shape_.x.taps == 1 && gatherers * planes > 1) unit = kSide;
    }
    split.plane_channels = round_up(ceil_div(channels, gatherers * planes), unit);
    // The next bundle's planes follow without a gap.
    while (!split.is_one_bundle(shape_) && channels % split.plane_channels != 0) split.plane_channels -= unit;
    split.planes = ceil_div(channels, gatherers * split.plane_channels);
    split.gatherers = ceil_div(channels, split.planes * split.plane_channels);
    return split;
  }

  std::int64_t read_bytes(const ChannelSplit& channels) const {
    return (shape_.x.dilation == 1 ? shape_.x.taps : 1) * channels.plane_channels * value_bytes_;
  }

  Product product_for(const Partition& partition, const ChannelSplit& channels) const {
    Product product = product_;
    product.depth = channels.depth(shape_);
    product.gatherers = channels.gatherers;
    product.left_in_dram = false;
    const double read = std::max(
        kReadCycles, static_cast<double>(read_bytes(channels)) / static_cast<double>(lowering_.chip().noc.flit_bytes));
    product.gather_cycles = read * kSide * static_cast<double>(shape_.x.dilation == 1 ? 1 : shape_.x.taps) /
                            static_cast<double>(channels.block_depth(shape_));
    product.request = {.rows = block_rows_,
                       .depth = channels.block_depth(shape_),
                       .columns_divide = channels.is_one_bundle(shape_) ? 0 : channels.bundle_columns(shape_)};
    // ttnn's own buffering: weights have one slot where cores split only the rows, and so has everything when
    // act_block_h asks for the least L1.
    if (block_rows_ != 0 && (!partition.multicasts_left || block_rows_ == 1)) product.request.right_slots = 1;
    if (block_rows_ == 1 && partition.multicasts_left) product.request.left_slots = 1;
    return product;
  }

  static Partition slice_of(const ConvPlan& plan) {
    Partition slice = plan.partition;
    slice.each.rows = plan.slice_rows;
    return slice;
  }

  // Thinner slices leave more L1 for blocks. The first few that fit are compared.
  void consider_slices(const Partition& partition, const ChannelSplit& channels) {
    ConvPlan plan{channels, partition, product_for(partition, channels)};
    const std::int64_t rows = partition.each.rows;
    const std::int64_t unit = std::clamp<std::int64_t>(block_rows_, 1, rows);
    const std::int64_t planes = channels.planes * ceil_div(partition.each.columns, channels.bundle_columns(shape_));
    int fitted = 0;
    for (std::int64_t slices = 1; fitted < 3 && plan.slice_rows != unit; slices += 1 + slices / 4) {
      const std::int64_t slice_rows = std::min(rows, round_up(ceil_div(rows, slices), unit));
      if (std::exchange(plan.slice_rows, slice_rows) == slice_rows) continue;
      const SlabBound bound = slab_bound(shape_, std::min(slice_rows * kSide, shape_.output_pixels()));
      plan.slab_bytes = planes * round_up(bound.pixels * channels.plane_channels * value_bytes_,
                                          lowering_.chip().dram.read_alignment);
      const std::int64_t spare = lowering_.free_l1_bytes() - plan.slab_bytes;
      const bool is_comfortable = bound.runs <= kMostRuns && spare >= kConversionBytes;
      if (spare <= 0 || (!is_comfortable && slice_rows != unit)) continue;
      const std::optional<BlockPlan> blocks = plan_blocks(plan.product, slice_of(plan), spare, lowering_.chip());
      if (!blocks) continue;
      ++fitted;
      plan.blocks = *blocks;
      const double halo =
          static_cast<double>(bound.pixels * planes) * kHaloReadCycles +
          static_cast<double>(plan.slab_bytes * std::ssize(partition.cores)) / dram_bytes_per_cycle(lowering_.chip());
      const double cycles =
          static_cast<double>(ceil_div(rows, slice_rows)) * (blocks->guessed_cycles + halo + kSliceCycles);
      if (best_ && cycles >= best_cycles_) continue;
      best_ = plan;
      best_cycles_ = cycles;
    }
    smallest_ = plan;
  }

  const Lowering& lowering_;
  const ConvShape& shape_;
  const Product& product_;
  std::int64_t value_bytes_;
  std::int64_t block_rows_;
  std::optional<ConvPlan> best_;
  double best_cycles_ = 0;
  std::optional<ConvPlan> smallest_;
};

}  // namespace

DType slab_dtype(const Lowering& lowering) {
  const DType dtype = lowering.input(0).spec.dtype;
  return is_block_float(dtype) ? DType::Bf16 : operand_dtype(dtype);
}

std::int64_t slab_value_bytes(const Lowering& lowering) { return value_bits(slab_dtype(lowering)) / 8; }

std::vector<Partition> conv_partitions(const Lowering& lowering, const ConvShape& shape) {
  const ChipConfig& chip = lowering.chip();
  const OutputExtent whole{1, ceil_div(shape.output_pixels(), kSide), ceil_div(shape.filters, kSide)};
  const TensorSpec& lead = lowering.output().spec.is_sharded() ? lowering.output().spec : lowering.input(0).spec;
  const std::int64_t cores = lead.is_sharded() ? cores_allowed(lead, chip) : chip.cores();
  const ChannelSplit bundles{.bundle_groups = bundle_groups(lowering, shape)};
  const bool dense = bundles.is_one_bundle(shape);
  const std::int64_t unit = dense ? 1 : bundles.bundle_columns(shape);
  const std::int64_t block_rows = std::min(whole.rows, requested_size(lowering.op(), "act_block_h"));

  std::vector<Partition> partitions;
  if (!lead.is_sharded() || lead.memory == Memory::HeightSharded) {
    partitions.push_back(make_partition(whole, {1, std::max(block_rows, ceil_div(whole.rows, cores)), whole.columns},
                                        Placement::Listed, chip));
  }
  if (lead.memory != Memory::HeightSharded) {
    // Where the input's channels are spread over more cores than the output's, those cores gather too.
    partitions.push_back(
        best_grid(whole, unit, cores, dense && lowering.input(0).spec.memory == Memory::BlockSharded, chip));
    partitions.back().multicasts_left &= dense;
  }
  return partitions;
}

std::variant<ConvPlan, Error> plan_conv(const Lowering& lowering, const ConvShape& shape, const Product& product,
                                        const std::vector<Partition>& partitions) {
  ConvPlanner planner(lowering, shape, product);
  for (const Partition& partition : partitions) planner.consider(partition);
  return planner.best();
}

}  // namespace tilesim
