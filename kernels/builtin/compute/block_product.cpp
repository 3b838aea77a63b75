// Multiplies blocks a Dst subblock at a time. Between K blocks the sums wait in L1, in Dst's own format: they are
// either reloaded for each K block, or added up by the packer and reloaded for the last.
#include "api/compute/matmul.h"
#include "common/block_walk.h"
#include "tilesim/extensions.h"

using namespace tilesim::block_product;
using tilesim::abi::BinaryOp;
using tilesim::abi::Broadcast;
using tilesim::abi::kTileSide;

namespace {

struct Subblock {
  uint32_t row;  // within the block
  uint32_t column;
  uint32_t rows;
  uint32_t columns;

  uint32_t tiles() const { return rows * columns; }
};

class BlockProduct {
 public:
  FORCE_INLINE BlockProduct(ArgumentReader common, ArgumentReader own)
      : args_(*common.take<ComputeArgs>()),
        share_(*own.take<Share>()),
        core_(*own.take<ComputeCoreArgs>()),
        subblock_pages_(args_.blocking.subblock_rows * args_.blocking.subblock_columns) {}

  FORCE_INLINE void run() {
    mm_block_init(kLeft, kRight, kLeft, args_.transposes_right);
    const bool owns_shard = args_.output != Output::ThroughWriter && share_.columns > 0;
    if (owns_shard) cb_reserve_back(kOut, args_.shard_pages);
    for_each_block(args_.blocking, share_, [&](const Block& block) { compute(block); });
    if (owns_shard) cb_push_back(kOut, args_.shard_pages);
    if (args_.has_bias && share_.columns > 0) {
      cb_pop_front(kZeroTile, 1);
      if (args_.blocking.blocks_across == 1) cb_pop_front(kBias, args_.blocking.columns);
    }
  }

 private:
  // An empty block still takes what the core's row or column was sent.
  FORCE_INLINE void compute(const Block& block) {
    const Blocking& blocking = args_.blocking;
    const uint32_t left_pages = blocking.rows * blocking.depth;
    const uint32_t right_pages = blocking.depth * blocking.columns;
    for (uint32_t k = 0, until_tilize = 0; k < blocking.total_depth; k += blocking.depth) {
      if (core_.tilizes && block.rows > 0 && until_tilize-- == 0) {
        tilize(block.rows);
        until_tilize = args_.tilize_every - 1;
      }
      if (block.rows > 0) cb_wait_front(kLeft, left_pages);
      if (block.columns > 0) cb_wait_front(kRight, right_pages);
      if (args_.has_bias && block.columns > 0 && k + blocking.depth >= blocking.total_depth) {
        cb_wait_front(kBias, blocking.columns);
        cb_wait_front(kZeroTile, 1);
      }
      if (block.rows > 0 && block.columns > 0) multiply(block, k);
      if (block.rows > 0) cb_pop_front(kLeft, left_pages);
      if (block.columns > 0) cb_pop_front(kRight, right_pages);
    }
    if (args_.has_bias && block.columns > 0 && blocking.blocks_across > 1) cb_pop_front(kBias, blocking.columns);
  }

  FORCE_INLINE void tilize(uint32_t rows) {
    const uint32_t width = args_.blocking.depth;
    const uint32_t target = args_.tilized_to;
    reconfig_data_format_srca(kRight, kGathered);
    pack_reconfig_data_format(target);
    tilize_init(kGathered, width, target);
    for (uint32_t row = 0; row < args_.blocking.rows; ++row) {
      cb_wait_front(kGathered, width);
      cb_reserve_back(target, width);
      if (row < rows) tilize_block(kGathered, width, target);
      cb_push_back(target, width);
      cb_pop_front(kGathered, width);
    }
    tilize_uninit(kGathered, target);
    mm_block_init_short_with_dt(kLeft, kRight, kGathered, args_.transposes_right);
  }

  FORCE_INLINE void multiply(const Block& block, uint32_t k) {
    const Blocking& blocking = args_.blocking;
    const uint32_t depth = clipped(k, blocking.depth, blocking.total_depth);
    const bool is_last = k + depth == blocking.total_depth;
    const bool reloads = k > 0 && (is_last || !args_.accumulates_in_l1);
    const bool accumulates = k > 0 && !reloads;
    pack_reconfig_data_format(is_last ? kOut : kPartials);
    if (accumulates) pack_reconfig_l1_acc(1);
    if (is_last && args_.relu) pack_relu_config(args_.relu);

    const uint32_t block_pages = args_.subblocks * subblock_pages_;
    uint32_t unused_pages = block_pages;
    for_each_subblock(blocking, block, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
      const Subblock subblock{row, column, rows, columns};
      tile_regs_acquire();
      if (reloads) reload(subblock);
      for (uint32_t left = row * depth, end = left + depth, right = column; left < end;
           ++left, right += block.columns) {
        matmul_block(kLeft, kRight, left, right, 0, args_.transposes_right, columns, rows, depth);
      }
      if (is_last) finish_sums(block, subblock);
      tile_regs_commit();
      if (is_last && args_.output != Output::ThroughWriter) {
        pack_into_shard(block, subblock);
      } else {
        push_subblock(is_last ? kOut : kPartials, subblock);
      }
      unused_pages -= subblock_pages_;
    });

    // A short block steps over the rest of the buffer, so that each sum keeps its address.
    if (unused_pages > 0 && reloads) drop_partials(unused_pages);
    if (unused_pages > 0 && !is_last) {
      cb_reserve_back(kPartials, unused_pages);
      cb_push_back(kPartials, unused_pages);
    }
    if (args_.accumulates_in_l1 && k + 2 * blocking.depth < blocking.total_depth) drop_partials(block_pages);
    if (accumulates) pack_reconfig_l1_acc(0);
    if (is_last && args_.relu) pack_relu_config(NO_RELU);
  }

  static FORCE_INLINE void drop_partials(uint32_t pages) {
    cb_wait_front(kPartials, pages);
    cb_pop_front(kPartials, pages);
  }

  FORCE_INLINE void reload(const Subblock& subblock) {
    copy_tile_to_dst_init_short_with_dt(kRight, kPartials);
    cb_wait_front(kPartials, subblock_pages_);
    copy_block(kPartials, 0, 0, subblock.tiles());
    cb_pop_front(kPartials, subblock_pages_);
    mm_block_init_short_with_dt(kLeft, kRight, kPartials, args_.transposes_right);
  }

  FORCE_INLINE void finish_sums(const Block& block, const Subblock& subblock) {
    if (args_.has_bias) add_bias(subblock);
    if (args_.routine != kNoRoutine) {
      sfpu_op_init(args_.routine);
      for (uint32_t i = 0; i < subblock.tiles(); ++i) sfpu_op(args_.routine, i, i);
    }
    if (args_.last_column_values < kTileSide &&
        share_.first_column + block.column + subblock.column + subblock.columns > args_.last_column) {
      constexpr uint32_t kMask = sfpu_call(tilesim::abi::SfpuRoutine::mask_padding);
      sfpu_op_init(kMask);
      for (uint32_t i = subblock.columns - 1; i < subblock.tiles(); i += subblock.columns) {
        sfpu_op(kMask, i, i, 0, 0, kTileSide, args_.last_column_values, 0);
      }
    }
    const bool left_matmul = args_.has_bias || args_.routine != kNoRoutine || args_.last_column_values < kTileSide;
    if (left_matmul) mm_block_init_short(kLeft, kRight, args_.transposes_right);
  }

  // Adding zero plus the bias to Dst spares the sums a trip through Src, which would cut them short.
  FORCE_INLINE void add_bias(const Subblock& subblock) {
    reconfig_data_format(kRight, kZeroTile, kLeft, kBias);
    binary_op_init(BinaryOp::Add, Broadcast::Row);
    for (uint32_t row = 0, dst = 0; row < subblock.rows; ++row) {
      for (uint32_t column = 0; column < subblock.columns; ++column) {
        binary_op_tiles(BinaryOp::Add, Broadcast::Row, kZeroTile, kBias, 0, subblock.column + column, dst++, true);
      }
    }
    reconfig_data_format(kZeroTile, kRight, kBias, kLeft);
  }

  FORCE_INLINE void push_subblock(Buffer buffer, const Subblock& subblock) {
    cb_reserve_back(buffer, subblock_pages_);
    tile_regs_wait();
    pack_tile_block(0, buffer, subblock.tiles());
    tile_regs_release();
    cb_push_back(buffer, subblock_pages_);
  }

  FORCE_INLINE void pack_into_shard(const Block& block, const Subblock& subblock) {
    const uint32_t column = block.column + subblock.column;
    uint32_t row_start = (core_.first_shard_row + block.row + subblock.row) * args_.shard_columns;
    const bool untilizes = args_.output == Output::ShardOfRows;
    if (untilizes) pack_untilize_dest_init(kOut);
    tile_regs_wait();
    for (uint32_t dst = 0; dst < subblock.tiles(); dst += subblock.columns, row_start += args_.shard_columns) {
      if (untilizes) {
        const uint32_t tile_row = tilesim::tile_row_bytes(kOut);
        pack_rows(dst, subblock.columns, kOut, (row_start * kTileSide + column) * tile_row,
                  args_.shard_columns * tile_row);
      } else {
        for (uint32_t i = 0; i < subblock.columns; ++i) pack_tile<true>(dst + i, kOut, row_start + column + i);
      }
    }
    tile_regs_release();
    if (untilizes) pack_untilize_uninit(kOut);
  }

  const ComputeArgs args_;
  const Share share_;
  const ComputeCoreArgs core_;
  const uint32_t subblock_pages_;
};

}  // namespace

void kernel_main() { BlockProduct(ArgumentReader(get_common_arg_addr(0)), ArgumentReader(get_arg_addr(0))).run(); }
