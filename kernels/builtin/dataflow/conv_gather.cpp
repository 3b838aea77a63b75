// Gathers a conv2d's left blocks from the core's slab: a row for each output pixel, holding one row of its window.
// Where a row of cores divides the channels, each in turn multicasts its block once it is tilized.
#include "args/conv.h"
#include "common/shared_blocks.h"
#include "common/zero_fill.h"

using namespace tilesim::block_product;
using namespace tilesim::conv;
using tilesim::abi::kTileSide;

namespace {

// A place in the core's run of output pixels.
struct Cursor {
  const Segment* segment;
  uint32_t done;
};

class Gatherer {
 public:
  FORCE_INLINE Gatherer(ArgumentReader common, ArgumentReader own)
      : args_(*common.take<GatherArgs>()),
        slab_(*common.take<uint32_t>()),
        share_(*own.take<Share>()),
        blocks_(own, kLeftReady, kLeftValid),
        core_(*own.take<GatherCoreArgs>()),
        next_{own.take<Segment>(), 0} {}

  FORCE_INLINE void run() {
    if (blocks_.ever_sends() && (args_.reads * args_.read_bytes < args_.row_bytes || core_.pixels % kTileSide != 0)) {
      zero_fill(get_write_ptr(kGathered), args_.buffer_bytes);
      noc_async_read_barrier();
    }
    noc_async_read_one_packet_set_state(get_noc_addr(slab_), args_.read_bytes);
    Cursor start = next_;
    for_each_block(args_.blocking, share_, [&](const Block& block) {
      if (block.column == 0) start = next_;
      if (block.rows > 0) bring(block, start);
    });
    blocks_.finish();
  }

 private:
  FORCE_INLINE void bring(const Block& block, const Cursor& start) {
    const uint32_t pages = args_.blocking.rows * args_.blocking.depth;
    const uint32_t pixels = clipped(block.row * kTileSide, block.rows * kTileSide, core_.pixels);
    // An empty block has no planes of its own, and its pixels go unused.
    const uint32_t bundle = block.columns > 0 ? block.column / args_.bundle_columns : 0;
    for (uint32_t plane = bundle * args_.planes, end = plane + args_.planes; plane < end; ++plane) {
      uint32_t window_row = slab_ + plane * core_.plane_bytes;
      for (uint32_t row = 0; row < args_.window_rows; ++row, window_row += core_.window_row_step) {
        if (blocks_.ever_sends()) {
          cb_reserve_back(kGathered, pages);
          next_ = gather(start, pixels, window_row, get_write_ptr(kGathered));
          noc_async_read_barrier();
          cb_push_back(kGathered, pages);
        }
        if (blocks_.is_alone()) continue;
        for (uint32_t turn = 0; turn < blocks_.senders(); ++turn) {
          blocks_.push_from(kTilized, kLeft, pages, block.rows * kTileSide * args_.row_bytes);
        }
      }
    }
  }

  FORCE_INLINE Cursor gather(Cursor cursor, uint32_t pixels, uint32_t window_row, uint32_t target) const {
    while (pixels > 0) {
      const Segment segment = *cursor.segment;
      const uint32_t count = clipped(cursor.done, pixels, segment.pixels);
      const uint32_t source = window_row + segment.offset + cursor.done * args_.pixel_step;
      for (uint32_t tap = 0; tap < args_.reads; ++tap) {
        read_pixels(source + tap * args_.read_step, target + tap * args_.read_bytes, count);
      }
      target += count * args_.row_bytes;
      pixels -= count;
      cursor.done += count;
      if (cursor.done == segment.pixels) cursor = {cursor.segment + 1, 0};
    }
    return cursor;
  }

  // This loop sets the pace where pixels are small, so all that it needs is in registers.
  FORCE_INLINE void read_pixels(uint32_t source, uint32_t target, uint32_t pixels) const {
    const uint32_t node = get_noc_addr(0) >> 32;
    const uint32_t flags = tilesim::noc_flags(noc_index, NOC_UNICAST_WRITE_VC) | tilesim::abi::kNocWithState;
    const uint32_t bytes = args_.read_bytes, source_step = args_.pixel_step, target_step = args_.row_bytes;
#pragma GCC unroll 4
    for (; pixels > 0; --pixels, source += source_step, target += target_step) {
      tilesim::noc_read(get_noc_addr_helper(node, source), target, bytes, flags);
    }
  }

  const GatherArgs args_;
  const uint32_t slab_;
  const Share share_;
  SharedBlocks blocks_;
  const GatherCoreArgs core_;
  Cursor next_;
};

}  // namespace

void kernel_main() { Gatherer(ArgumentReader(get_common_arg_addr(0)), ArgumentReader(get_arg_addr(0))).run(); }
