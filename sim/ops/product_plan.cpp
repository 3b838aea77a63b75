#include "sim/ops/product_plan.hpp"

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

using namespace block_product;

constexpr std::int64_t kLargestBlockSide = 32;
constexpr std::int64_t kDeepestBlock = 32;

// Round figures are enough to rank plans; the simulation gives the real times.
constexpr double kFetchLatency = 700;
constexpr double kSubblockOverhead = 60;
constexpr double kUsableMulticastShare = 0.6;
constexpr double kUsableDramShare = 0.6;

std::int64_t bytes_of(DataFormat format) { return abi::tile_bytes(format); }

std::int64_t total_bytes(const std::array<BufferSize, 8>& buffers) {
  std::int64_t bytes = 0;
  for (const BufferSize& buffer : buffers) bytes += buffer.tiles * bytes_of(buffer.format);
  return bytes;
}

// The requested size, or else each size that cuts `total` into near-equal parts, from the smallest.
std::vector<std::int64_t> size_choices(std::int64_t requested, std::int64_t total, std::int64_t least,
                                       std::int64_t most) {
  if (requested != 0) return {std::min(requested, total)};
  least = std::clamp<std::int64_t>(least, 1, total);
  std::vector<std::int64_t> sizes{least};
  for (std::int64_t size = least + 1; size <= std::min(total, most); ++size) {
    if (size == ceil_div(total, ceil_div(total, size))) sizes.push_back(size);
  }
  return sizes;
}

class Planner {
 public:
  Planner(const Product& product, const Partition& partition, const ChipConfig& chip)
      : product_(product),
        request_(product.request),
        partition_(partition),
        chip_(chip),
        dst_tiles_(chip.dst_capacity(product.compute.fp32_dest_acc_en)),
        rows_(size_choices(request_.rows, partition.each.rows, request_.subblock_rows, kLargestBlockSide)),
        columns_(size_choices(request_.columns, partition.each.columns, request_.subblock_columns, kLargestBlockSide)),
        depths_(size_choices(request_.depth, product.depth, 1, kDeepestBlock)) {
    check_dst();
    if (request_.columns_divide == 0) return;
    columns_.clear();
    for (std::int64_t size = 1; size <= std::min(request_.columns_divide, kLargestBlockSide); ++size) {
      if (request_.columns_divide % size == 0) columns_.push_back(size);
    }
  }

  std::optional<BlockPlan> best(std::int64_t l1_bytes) const {
    std::optional<BlockPlan> best;
    for (const std::int64_t rows : rows_) {
      for (const std::int64_t columns : columns_) {
        Blocking blocking = output_blocks(rows, columns);
        for (const std::int64_t depth : depths_) {
          blocking.depth = depth;
          const std::optional<BlockPlan> plan = roomiest(blocking, l1_bytes);
          if (!plan) break;
          if (!best || plan->guessed_cycles < best->guessed_cycles) best = plan;
        }
      }
    }
    return best;
  }

  BlockPlan smallest() const {
    Blocking blocking = output_blocks(rows_.front(), columns_.front());
    blocking.depth = depths_.front();
    return {blocking, 1, 1};
  }

 private:
  void check_dst() const {
    const std::int64_t rows = std::max<std::int64_t>(request_.subblock_rows, 1);
    const std::int64_t columns = std::max<std::int64_t>(request_.subblock_columns, 1);
    if (rows * columns <= dst_tiles_) return;
    throw workload_fault(
        "a subblock of {}x{} takes {} tiles of Dst, which holds {}{}; lower out_subblock_h or out_subblock_w", rows,
        columns, rows * columns, dst_tiles_, product_.compute.fp32_dest_acc_en ? " with fp32_dest_acc_en" : "");
  }

  // The subblock with which the fewest tiles are unpacked. A convolution, as in ttnn, takes the widest of the largest.
  Blocking output_blocks(std::int64_t rows, std::int64_t columns) const {
    Blocking best{};
    std::int64_t lowest_cost = INT64_MAX;
    for (std::int64_t width = std::min(columns, dst_tiles_); width > 0; --width) {
      const std::int64_t height =
          std::min(rows, request_.subblock_rows != 0 ? request_.subblock_rows : dst_tiles_ / width);
      if (height * width > dst_tiles_ ||
          (request_.subblock_columns != 0 && width != std::min(columns, request_.subblock_columns)))
        continue;
      const std::int64_t down = ceil_div(rows, height);
      const std::int64_t across = ceil_div(columns, width);
      const std::int64_t cost = product_.gathers() ? down * across : down * columns + across * rows;
      if (cost >= lowest_cost) continue;
      lowest_cost = cost;
      best.subblock_rows = height;
      best.subblock_columns = width;
    }
    best.rows = rows;
    best.columns = columns;
    best.blocks_down = ceil_div(partition_.each.rows, rows);
    best.blocks_across = ceil_div(partition_.each.columns, columns);
    best.total_depth = product_.depth;
    return best;
  }

  // Buffers hold two blocks where L1 allows. Cores that split only the rows of a convolution keep its weights.
  std::optional<BlockPlan> roomiest(const Blocking& blocking, std::int64_t l1_bytes) const {
    const std::int64_t k_blocks = ceil_div(blocking.total_depth, blocking.depth);
    const std::int64_t steps = partition_.each.batches * blocking.blocks_down * blocking.blocks_across * k_blocks;
    const std::int64_t left = std::min(steps, request_.left_slots != 0 ? request_.left_slots : 2);
    const std::int64_t right = std::min(steps, request_.right_slots != 0 ? request_.right_slots : 2);
    const bool may_keep =
        product_.gathers() && !partition_.multicasts_left && blocking.blocks_across == 1 && blocking.blocks_down > 1;
    const bool may_write_late = product_.writes_dram && !product_.follows_ttnn && steps > k_blocks && right > 1;
    for (BlockPlan plan : {BlockPlan{blocking, left, k_blocks, true},
                           {blocking, 1, k_blocks, true},
                           {blocking, left, right, false, may_write_late},
                           {blocking, left, right},
                           {blocking, 1, right},
                           {blocking, 1, 1}}) {
      if ((plan.keeps_right && !may_keep) || total_bytes(buffers_of(product_, partition_, plan)) > l1_bytes) continue;
      plan.guessed_cycles = guess_cycles(plan, static_cast<double>(steps));
      return plan;
    }
    return std::nullopt;
  }

  double guess_math(const BlockPlan& plan) const {
    const Blocking& blocking = plan.blocking;
    const double tiles = blocking.subblock_rows * blocking.subblock_columns;
    const double unpacked = std::max(blocking.subblock_rows * bytes_of(product_.left),
                                     blocking.subblock_columns * bytes_of(product_.right));
    const double step = std::max(tiles * chip_.math.product_cycles * static_cast<int>(product_.compute.math_fidelity),
                                 unpacked / chip_.unpack.matmul_bytes_per_cycle);
    const double spill = tiles * bytes_of(product_.partials()) / chip_.pack.accumulate_bytes_per_cycle;
    const double products = blocking.depth * step + kSubblockOverhead;
    const double subblock = product_.accumulates_in_l1 ? std::max(products, spill) : products + spill / 2;
    const double tilize =
        product_.gathers() ? chip_.unpack.tilize_cycles * blocking.rows * blocking.depth / product_.gatherers : 0;
    return subblock * blocking.rows * blocking.columns / tiles + tilize + spill;
  }

  double guess_cycles(const BlockPlan& plan, double steps) const {
    const Blocking& blocking = plan.blocking;
    const auto cores = static_cast<double>(partition_.cores.size());
    const auto link = static_cast<double>(chip_.noc.flit_bytes);
    const double dram = dram_bytes_per_cycle(chip_);
    const double left_bytes = static_cast<double>(blocking.rows) * blocking.depth * bytes_of(product_.left);
    const double right_bytes = static_cast<double>(blocking.depth) * blocking.columns * bytes_of(product_.right);
    const double left_readers =
        product_.left_in_dram ? cores / (partition_.multicasts_left ? partition_.counts.columns : 1) : 0;
    const double right_readers = cores / (partition_.multicasts_right ? partition_.counts.rows : 1);
    const double left_dram = left_bytes * left_readers / dram;
    const double right_dram = right_bytes * right_readers / dram;
    const double from_dram = left_dram + right_dram;
    const auto bring = [&](double fetch, double bytes, bool multicasts) {
      return fetch + (multicasts ? bytes / (kUsableMulticastShare * link) + kFetchLatency : 0);
    };
    const double left_fetch = product_.gathers()
                                  ? product_.gather_cycles * blocking.rows * blocking.depth / product_.gatherers
                                  : std::max(left_bytes / link, from_dram) + kFetchLatency;
    const double left = bring(left_fetch, left_bytes, partition_.multicasts_left);
    const double right =
        bring(std::max(right_bytes / link, from_dram) + kFetchLatency, right_bytes, partition_.multicasts_right);
    const double math = guess_math(plan);
    const auto beside_math = [math](double load, std::int64_t slots) {
      return slots > 1 ? std::max(load, math) : load + math;
    };
    const double without_right =
        beside_math(left, product_.gathers() && !partition_.multicasts_left ? 2 : plan.left_slots);
    const double with_right = std::max(without_right, beside_math(right, plan.right_slots));
    const double fetches = plan.keeps_right ? static_cast<double>(plan.k_blocks()) : steps;
    const double out_bytes = static_cast<double>(blocking.rows) * blocking.columns * bytes_of(product_.out);
    const double write = product_.writes_dram ? out_bytes * cores / dram : 0;
    const double blocks = steps / static_cast<double>(plan.k_blocks());
    // A writer that waits for an output block fetches nothing meanwhile.
    const double stops = product_.writes_dram && !plan.keeps_right && !plan.writes_late ? blocks : 1;
    const double stop = write + std::min(math, std::max(left, right));
    const double all_dram = blocks * write + steps * left_dram + fetches * right_dram;
    return std::max(all_dram, fetches * with_right + (steps - fetches) * without_right + (stops - 1) * stop) + stop;
  }

  const Product& product_;
  const BlockRequest& request_;
  const Partition& partition_;
  const ChipConfig& chip_;
  std::int64_t dst_tiles_;
  std::vector<std::int64_t> rows_;
  std::vector<std::int64_t> columns_;
  std::vector<std::int64_t> depths_;
};

}  // namespace

std::array<BufferSize, 8> buffers_of(const Product& product, const Partition& partition, const BlockPlan& plan) {
  const Blocking& blocking = plan.blocking;
  const std::int64_t left = std::int64_t{blocking.rows} * blocking.depth;
  const std::int64_t subblock = std::int64_t{blocking.subblock_rows} * blocking.subblock_columns;
  const bool tilizes_in_place = product.gathers() && !partition.multicasts_left;
  const bool tilizes_to_send = product.gathers() && partition.multicasts_left;
  const DataFormat bias = product.bias.value_or(product.out);
  return {{{kLeft, product.left, left * (tilizes_in_place ? 1 : plan.left_slots)},
           {kRight, product.right, plan.right_slots * blocking.depth * blocking.columns},
           {kBias, bias, product.bias ? blocking.columns : 0},
           {kZeroTile, bias, product.bias ? 1 : 0},
           {kPartials, product.partials(), plan.k_blocks() > 1 ? plan.subblocks() * subblock : 0},
           {kGathered, product.left,
            tilizes_in_place  ? left * plan.left_slots
            : tilizes_to_send ? left
                              : 0},
           {kTilized, product.left, tilizes_to_send ? left : 0},
           {kOut, product.out,
            subblock * (plan.writes_late ? plan.subblocks()
                                         : std::min<std::int64_t>(2, plan.left_slots * plan.subblocks()))}}};
}

std::optional<BlockPlan> plan_blocks(const Product& product, const Partition& partition, std::int64_t l1_bytes,
                                     const ChipConfig& chip) {
  return Planner(product, partition, chip).best(l1_bytes);
}

std::string describe_smallest_plan(const Product& product, const Partition& partition, const ChipConfig& chip) {
  const BlockPlan plan = Planner(product, partition, chip).smallest();
  const auto buffers = buffers_of(product, partition, plan);
  const auto bytes = [&](Buffer index) { return buffers[index].tiles * bytes_of(buffers[index].format); };
  return fmt::format(
      "output blocks of {}x{} tiles with K blocks of {} need {} bytes of buffers ({} for the left operand, {} "
      "for the right, {} for partial sums)",
      plan.blocking.rows, plan.blocking.columns, plan.blocking.depth, total_bytes(buffers),
      bytes(kLeft) + bytes(kGathered) + bytes(kTilized), bytes(kRight), bytes(kPartials));
}

double dram_bytes_per_cycle(const ChipConfig& chip) {
  // A bank delivers no faster than the link that leaves it.
  const double bank = std::min<double>(chip.dram.bank_gbps * 1000 / chip.clock_mhz, chip.noc.flit_bytes);
  return kUsableDramShare * chip.dram.banks * bank;
}

std::int64_t requested_size(const Op& op, const std::string& key) {
  constexpr std::int64_t kLargest = 1 << 20;
  const std::string path = "program_config." + key;
  const std::int64_t size = op.attributes.integer(path, 0);
  if (op.attributes.has(path) && (size < 1 || size > kLargest)) {
    throw bad_input("'{}' is {}; it counts tiles, from 1 to {}", path, size, kLargest).at(op.attributes.where(path));
  }
  return size;
}

}  // namespace tilesim
