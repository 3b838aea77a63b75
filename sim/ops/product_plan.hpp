// Chooses the blocks in which each core works through its share of a product. Sizes count tiles.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "sim/ops/product_partition.hpp"
#include "sim/program/op.hpp"

namespace tilesim {

// What a plan must honour. Zero leaves a size open.
struct BlockRequest {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  std::int64_t subblock_rows = 0;
  std::int64_t subblock_columns = 0;
  std::int64_t left_slots = 0;  // blocks that a buffer holds
  std::int64_t right_slots = 0;
  std::int64_t columns_divide = 0;
};

// A product as its planner sees it.
struct Product {
  std::int64_t depth = 0;
  DataFormat left{};
  DataFormat right{};
  DataFormat out{};
  std::optional<DataFormat> bias;
  ComputeConfig compute;
  bool accumulates_in_l1 = false;
  bool reloads_through_src = false;
  bool left_in_dram = true;
  bool writes_dram = true;
  bool follows_ttnn = false;  // the op names one of ttnn's programs, so it moves data just as that does
  // conv2d gathers its left blocks itself, at about this cost a tile. Its rows of cores may take turns at that.
  double gather_cycles = 0;
  std::int64_t gatherers = 1;
  BlockRequest request;

  bool gathers() const { return gather_cycles > 0; }
  bool is_integer() const { return out == DataFormat::Int32; }
  // With only f32 buffers, a 16-bit Dst is f16, whose sums bf16 could not hold.
  bool is_all_f32() const {
    constexpr DataFormat kF32 = DataFormat::Float32;
    return left == kF32 && right == kF32 && out == kF32 && bias.value_or(kF32) == kF32;
  }
  DataFormat partials() const {
    if (is_integer()) return DataFormat::Int32;
    return compute.fp32_dest_acc_en || is_all_f32() ? DataFormat::Float32 : DataFormat::Float16_b;
  }
};

struct BlockPlan {
  block_product::Blocking blocking{};
  std::int64_t left_slots = 0;
  std::int64_t right_slots = 0;
  bool keeps_right = false;   // all of a core's right blocks stay in L1
  bool writes_late = false;   // a whole output block waits in L1, to be written while the next is computed
  double guessed_cycles = 0;  // only to compare plans by

  std::int64_t k_blocks() const { return ceil_div(blocking.total_depth, blocking.depth); }
  std::int64_t subblocks() const {
    return ceil_div(blocking.rows, blocking.subblock_rows) * ceil_div(blocking.columns, blocking.subblock_columns);
  }
};

struct BufferSize {
  block_product::Buffer index;
  DataFormat format;
  std::int64_t tiles;  // zero if the plan does without it
};

std::array<BufferSize, 8> buffers_of(const Product& product, const Partition& partition, const BlockPlan& plan);

// The best plan whose buffers take no more than `l1_bytes`. Throws if the request cannot fit Dst.
std::optional<BlockPlan> plan_blocks(const Product& product, const Partition& partition, std::int64_t l1_bytes,
                                     const ChipConfig& chip);

// "blocks of 4x4 tiles, 2 deep, need 100 KiB of buffers (...)": the smallest plan that the request allows.
std::string describe_smallest_plan(const Product& product, const Partition& partition, const ChipConfig& chip);

// About what all the cores together get from DRAM.
double dram_bytes_per_cycle(const ChipConfig& chip);

// Reads program_config.`key`, which must be positive. Zero if it is absent.
std::int64_t requested_size(const Op& op, const std::string& key);

}  // namespace tilesim
