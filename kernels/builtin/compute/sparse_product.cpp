// Multiplies each band's non-empty tiles by the dense tiles that they meet, and leaves the sums in Dst until the band
// ends.
#include "api/compute/matmul.h"
#include "common/argument_structs.h"
#include "common/band_walk.h"
#include "tilesim/extensions.h"

using namespace tilesim::sparse;
using tilesim::block_product::kNoRoutine;

namespace {

constexpr uint32_t kFill = sfpu_call(tilesim::abi::SfpuRoutine::fill);  // with zeros

class SparseProduct {
 public:
  SparseProduct()
      : product_(common_arguments<TileProduct>()),
        left_(product_.sparse_is_right ? kDenseTiles : kSparseTiles),
        right_(product_.sparse_is_right ? kSparseTiles : kDenseTiles) {}

  FORCE_INLINE void run() {
    mm_block_init(left_, right_, kResult, product_.transposes_right);
    if (product_.kept > 0) structured_tiles_init(kSparseTiles, product_.kept, product_.group);
    for_each_band(product_, own_arguments<BandShare>(), [&](const BandStep& step) {
      if (step.opens_panel && product_.feed == Feed::Windows) tilize_panel(step.lines);
      if (step.opens_panel) cb_wait_front(kDenseTiles, product_.panel_pages);
      if (step.lines > 0) tile_regs_acquire();
      const bool has_tiles = tilesim::kIsPack || multiply_band(step.lines);
      if (step.lines > 0) pack_band(step.lines, has_tiles ? product_.routine : kFill);
      if (step.closes_panel) cb_pop_front(kDenseTiles, product_.panel_pages);
    });
    if (tilesim::kIsUnpack) mailbox_read(MathThreadId);
  }

 private:
  FORCE_INLINE void tilize_panel(uint32_t lines) {
    reconfig_data_format_srca(right_, kWindowRows);
    pack_reconfig_data_format(kDenseTiles);
    tilize_init(kWindowRows, product_.depth, kDenseTiles);
    cb_reserve_back(kDenseTiles, product_.panel_pages);
    for (uint32_t line = 0; line < lines; ++line) {
      cb_wait_front(kWindowRows, product_.depth);
      tilize_block(kWindowRows, product_.depth, kDenseTiles, 0, line * product_.depth);
      cb_pop_front(kWindowRows, product_.depth);
    }
    cb_push_back(kDenseTiles, product_.panel_pages);
    tilize_uninit(kWindowRows, kDenseTiles);
    pack_reconfig_data_format(kResult);
    mm_block_init_short_with_dt(left_, right_, kWindowRows, product_.transposes_right);
  }

  // Only the unpack hart sees the buffer, so it passes on the chunk's size. Math's answer keeps the mailbox short.
  FORCE_INLINE uint32_t share_size(const volatile Chunk* chunk) {
    if constexpr (tilesim::kIsUnpack) {
      const uint32_t word = chunk->tiles * 2 + chunk->ends_band;
      if (has_sent_) mailbox_read(MathThreadId);
      has_sent_ = true;
      mailbox_write(MathThreadId, word);
      return word;
    }
    const uint32_t word = mailbox_read(UnpackThreadId);
    mailbox_write(UnpackThreadId, 0);
    return word;
  }

  // Returns whether the band has any tile.
  FORCE_INLINE bool multiply_band(uint32_t lines) {
    uint32_t tiles = 0;
    for (bool ends_band = false; !ends_band;) {
      cb_wait_front(kChunks, 1);
      const auto* chunk = reinterpret_cast<const volatile Chunk*>(tilesim::front_page(kChunks, 0));
      const uint32_t word = share_size(chunk);
      if (word / 2 > 0) multiply_chunk(chunk, word / 2, lines);
      cb_pop_front(kChunks, 1);
      ends_band = word % 2;
      tiles += word / 2;
    }
    return tiles > 0;
  }

  FORCE_INLINE void multiply_chunk(const volatile Chunk* chunk, uint32_t tiles, uint32_t lines) {
    const bool streams = product_.feed == Feed::Streamed && lines > 0;
    cb_wait_front(kSparseTiles, product_.chunk_tiles);
    if (streams) cb_wait_front(kDenseTiles, product_.panel_pages);
    for (uint32_t i = 0; i < tiles && lines > 0; ++i) {
      const uint32_t partner = tilesim::kIsUnpack ? chunk->partners[i] : 0;
      if (product_.sparse_is_right) {
        matmul_block(left_, right_, partner, i, 0, product_.transposes_right, 1, lines, streams ? 1 : product_.depth);
      } else {
        matmul_block(left_, right_, i, partner, 0, 0, lines, 1, 1);
      }
    }
    if (streams) cb_pop_front(kDenseTiles, product_.panel_pages);
    cb_pop_front(kSparseTiles, product_.chunk_tiles);
  }

  FORCE_INLINE void pack_band(uint32_t lines, uint32_t routine) {
    if (tilesim::kIsMath && routine != kNoRoutine) {
      sfpu_op_init(routine);
      for (uint32_t i = 0; i < lines; ++i) sfpu_op(routine, i, i);
      mm_block_init_short(left_, right_, product_.transposes_right);
    }
    tile_regs_commit();
    cb_reserve_back(kResult, product_.panel_width);
    tile_regs_wait();
    pack_tile_block(0, kResult, lines);
    tile_regs_release();
    cb_push_back(kResult, product_.panel_width);
  }

  const TileProduct product_;
  const uint32_t left_;
  const uint32_t right_;
  bool has_sent_ = false;
};

}  // namespace

void kernel_main() { SparseProduct().run(); }
