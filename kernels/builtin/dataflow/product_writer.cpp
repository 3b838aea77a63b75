// Brings a block product's right blocks and bias, and writes its output blocks.
#include "common/shared_blocks.h"
#include "common/zero_fill.h"

using namespace tilesim::block_product;

namespace {

// The matrix unit makes zero of zero times anything, so clearing the right operand's rows beyond K is enough to keep
// both operands' padding out of the sums.
void clear_rows_from(uint32_t first_row, uint32_t address, uint32_t tiles) {
  using namespace tilesim::abi;
  const uint32_t tile_bytes = get_tile_size(kRight);
  const uint32_t exponent_bytes = tile_bytes % (kTileValues / 8);
  const uint32_t face_bytes = (tile_bytes - exponent_bytes) / 4;
  for (address += exponent_bytes; tiles > 0; --tiles, address += tile_bytes) {
    for (uint32_t face = 0; face < 4; ++face) {
      const uint32_t kept = clipped(face / 2 * kFaceSide, kFaceSide, first_row) * face_bytes / kFaceSide;
      zero_fill(address + face * face_bytes + kept, face_bytes - kept);
    }
  }
  noc_async_read_barrier();
}

class Writer {
 public:
  Writer(ArgumentReader common, ArgumentReader own)
      : args_(*common.take<WriterArgs>()),
        right_(common),
        out_(common.address()),
        share_(*own.take<Share>()),
        blocks_(own, kRightReady, kRightValid) {}

  void run() {
    bool is_first = true;
    for_each_block(args_.blocking, share_, [&](const Block& block) {
      if (block.columns == 0) return;
      bring_right(block, is_first || !args_.keeps_right);
      if (args_.has_bias && (is_first || args_.blocking.blocks_across > 1)) bring_bias(block, is_first);
      if (args_.output == Output::ThroughWriter) unwritten_ = block;
      if (!args_.writes_late) write_unwritten();
      is_first = false;
    });
    write_unwritten();
    blocks_.finish();
  }

 private:
  void bring_right(const Block& block, bool fetches) {
    const Blocking& blocking = args_.blocking;
    const uint32_t pages = blocking.depth * blocking.columns;
    const uint32_t matrix = right_.first_page_of(block.batch);
    const uint32_t row_bytes = block.columns * right_.tile_bytes();
    for (uint32_t k = 0; k < blocking.total_depth; k += blocking.depth) {
      if (!fetches) {
        cb_reserve_back(kRight, pages);
        cb_push_back(kRight, pages);
        continue;
      }
      const uint32_t depth = clipped(k, blocking.depth, blocking.total_depth);
      blocks_.push(kRight, pages, depth * row_bytes, [&](uint32_t address) {
        right_.read(matrix, k, share_.first_column + block.column, depth, block.columns, address);
        noc_async_read_barrier();
        if (k + depth == blocking.total_depth && args_.last_tile_rows < tilesim::abi::kTileSide) {
          clear_rows_from(args_.last_tile_rows, address + (depth - 1) * row_bytes, block.columns);
        }
      });
      // With two K blocks in the buffer, the last output block is complete and the compute kernel has work for a while.
      if (k > 0 || depth == blocking.total_depth) write_unwritten();
    }
  }

  void bring_bias(const Block& block, bool is_first) {
    if (is_first) {
      cb_reserve_back(kZeroTile, 1);
      zero_fill(get_write_ptr(kZeroTile), get_tile_size(kZeroTile));
    }
    const AnyTensor bias(out_.end());
    blocks_.push(kBias, args_.blocking.columns, block.columns * bias.page_bytes(), [&](uint32_t address) {
      for (uint32_t i = 0; i < block.columns; ++i) {
        bias.read_page(share_.first_column + block.column + i, address + i * bias.page_bytes());
      }
      noc_async_read_barrier();
    });
    if (!is_first) return;
    noc_async_read_barrier();
    cb_push_back(kZeroTile, 1);
  }

  void write_unwritten() {
    if (unwritten_.rows == 0) return;
    const Block block = unwritten_;
    unwritten_.rows = 0;
    const uint32_t pages = args_.blocking.subblock_rows * args_.blocking.subblock_columns;
    const uint32_t first_row = block.batch * args_.out_rows + share_.first_row + block.row;
    for_each_subblock(args_.blocking, block, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
      uint32_t page = (first_row + row) * args_.out_columns + share_.first_column + block.column + column;
      cb_wait_front(kOut, pages);
      for (uint32_t address = get_read_ptr(kOut); rows > 0; --rows, page += args_.out_columns) {
        for (uint32_t i = 0; i < columns; ++i, address += out_.page_bytes()) out_.write_page(page + i, address);
      }
      noc_async_writes_flushed();
      cb_pop_front(kOut, pages);
    });
  }

  const WriterArgs args_;
  const TiledOperand right_;
  const AnyTensor out_;
  const Share share_;
  SharedBlocks blocks_;
  Block unwritten_{};
};

}  // namespace

void kernel_main() { Writer(ArgumentReader(get_common_arg_addr(0)), ArgumentReader(get_arg_addr(0))).run(); }
