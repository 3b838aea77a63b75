// Brings the dense panels of a sparse product and, following the positions and coordinates, each band's tiles.
#include "common/band_walk.h"
#include "common/level_array.h"
#include "common/shared_blocks.h"
#include "common/zero_fill.h"

using namespace tilesim::sparse;
using namespace tilesim::block_product;
using tilesim::abi::kTileSide;

namespace {

constexpr uint32_t kPieceTiles = 4;  // of a panel, in one multicast
// Panels are sent on the other NoC, where they do not hold up the reads.
constexpr uint8_t kPanelNoc = 1 - noc_index;

// Row by row, the pixels under the windows of 32 outputs, for the compute kernel to make tiles of.
class WindowGather {
 public:
  WindowGather(const Windows& windows, const AnyTensor& image) : windows_(windows), image_(image) {}

  void read(uint32_t first_pixel, uint32_t address, uint32_t row_bytes) const {
    const WindowAxis &y = windows_.y, &x = windows_.x;
    uint32_t column = first_pixel % x.outputs, row = first_pixel / x.outputs % y.outputs;
    uint32_t first_line = first_pixel / x.outputs / y.outputs * y.size;
    for (uint32_t left = clipped(first_pixel, kTileSide, windows_.pixels); left > 0; --left, address += row_bytes) {
      for (uint32_t tap = 0, at = row * y.stride - y.before; tap < y.taps; ++tap, at += y.dilation) {
        const uint32_t bytes = x.taps * windows_.pixel_bytes, target = address + tap * bytes;
        at < y.size ? read_line((first_line + at) * x.size, column * x.stride - x.before, target)
                    : zero_fill(target, bytes);
      }
      if (++column < x.outputs) continue;
      column = 0;
      if (++row == y.outputs) row = 0, first_line += y.size;
    }
  }

 private:
  FORCE_INLINE void read_line(uint32_t first_page, uint32_t at, uint32_t target) const {
    const WindowAxis& x = windows_.x;
    for (uint32_t tap = 0; tap < x.taps; ++tap, at += x.dilation, target += windows_.pixel_bytes) {
      at < x.size ? image_.read_page(first_page + at, target) : zero_fill(target, windows_.pixel_bytes);
    }
  }

  const Windows windows_;
  const AnyTensor& image_;
};

class Reader {
 public:
  Reader(ArgumentReader common, ArgumentReader own)
      : product_(*common.take<TileProduct>()),
        share_(*own.take<BandShare>()),
        sparse_peers_(own, kLeftReady, kLeftValid),
        dense_peers_(own, kRightReady, kRightValid),
        tiles_(open_index(common)),
        dense_(take_pages(common)),
        windows_(common.take<Windows>()) {}

  void run() {
    for_each_band(product_, share_, [&](const BandStep& step) {
      if (step.opens_panel) product_.feed == Feed::Windows ? gather_panel(step) : read_panel(step);
      read_band(step);
    });
    sparse_peers_.finish();
  }

 private:
  uint32_t open_index(ArgumentReader& common) {
    cb_reserve_back(kIndexPages, 2);
    positions_.open(common, get_write_ptr(kIndexPages));
    coordinates_.open(common, get_write_ptr(kIndexPages) + kCursorBytes);
    return take_pages(common);
  }

  uint32_t dense_page(const BandStep& step, uint32_t depth, uint32_t line) const {
    const uint32_t first = product_.dense_batched ? step.matrix * product_.depth * product_.extent : 0;
    line += step.first_line;
    return first + (product_.sparse_is_right ? line * product_.depth + depth : depth * product_.extent + line);
  }

  // The panel's tiles keep the order that they have in their tensor.
  void start_piece(const BandStep& step, uint32_t first, uint32_t panel) const {
    const uint32_t across = product_.sparse_is_right ? product_.depth : step.lines;
    const uint32_t gap = product_.sparse_is_right ? 0 : product_.extent - across;
    const uint32_t end = first + clipped(first, kPieceTiles, step.lines * product_.depth);
    uint32_t page = dense_page(step, 0, 0) + first + first / across * gap;
    for (uint32_t tile = first, column = first % across; tile < end; ++tile, ++page) {
      dense_.read_page(page, panel + tile * dense_.page_bytes());
      if (++column == across) column = 0, page += gap;
    }
  }

  // Once all the cores that need it have room, each fetches some of its pieces and sends them to the others.
  void read_panel(const BandStep& step) {
    cb_reserve_back(kDenseTiles, product_.panel_pages);
    const uint32_t panel = get_write_ptr(kDenseTiles), tiles = step.lines * product_.depth, bytes = dense_.page_bytes();
    const uint32_t own = dense_peers_.own_turn() * kPieceTiles, stride = dense_peers_.senders() * kPieceTiles;
    start_piece(step, own, panel);
    dense_peers_.meet();
    for (uint32_t first = own; first < tiles; first += stride) {
      if (!dense_peers_.is_alone()) noc_async_read_barrier();
      start_piece(step, first + stride, panel);
      dense_peers_.send(panel + first * bytes, clipped(first, kPieceTiles, tiles) * bytes, kPanelNoc);
    }
    noc_async_read_barrier();
    noc_async_write_barrier(kPanelNoc);
    dense_peers_.meet();
    cb_push_back(kDenseTiles, product_.panel_pages);
  }

  void gather_panel(const BandStep& step) const {
    const WindowGather gather(*windows_, dense_);
    for (uint32_t line = step.first_line; line < step.first_line + step.lines; ++line) {
      cb_reserve_back(kWindowRows, product_.depth);
      gather.read(line * kTileSide, get_write_ptr(kWindowRows),
                  product_.depth * get_tile_size(kWindowRows) / kTileSide);
      noc_async_read_barrier();
      cb_push_back(kWindowRows, product_.depth);
    }
  }

  void read_band(const BandStep& step) {
    const uint32_t band = (product_.sparse_batched ? step.matrix * product_.bands : 0) + step.band;
    uint32_t next = positions_[band];
    const uint32_t end = positions_[band + 1];
    do {
      const uint32_t count = clipped(next, product_.chunk_tiles, end);
      cb_reserve_back(kChunks, 1);
      Chunk& chunk = *reinterpret_cast<Chunk*>(get_write_ptr(kChunks));
      chunk.tiles = count;
      chunk.ends_band = next + count == end;
      if (count > 0) read_chunk(step, next, count, chunk);
      cb_push_back(kChunks, 1);
      next += count;
    } while (next < end);
  }

  void read_chunk(const BandStep& step, uint32_t first, uint32_t count, Chunk& chunk) {
    const bool streams = product_.feed == Feed::Streamed && step.lines > 0;
    if (streams) cb_reserve_back(kDenseTiles, product_.panel_pages);
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t depth = coordinates_[first + i];
      chunk.partners[i] = streams ? i * step.lines : product_.sparse_is_right ? depth : depth * step.lines;
      for (uint32_t line = 0; streams && line < step.lines; ++line) {
        dense_.read_page(dense_page(step, depth, line),
                         get_write_ptr(kDenseTiles) + (i * step.lines + line) * dense_.page_bytes());
      }
    }
    sparse_peers_.push(kSparseTiles, product_.chunk_tiles, count * tiles_.page_bytes(), [&](uint32_t address) {
      for (uint32_t i = 0; i < count; ++i) tiles_.read_page(first + i, address + i * tiles_.page_bytes());
      noc_async_read_barrier();
    });
    if (!streams) return;
    noc_async_read_barrier();
    cb_push_back(kDenseTiles, product_.panel_pages);
  }

  const TileProduct product_;
  const BandShare share_;
  SharedBlocks sparse_peers_;
  SharedBlocks dense_peers_;
  LevelArray positions_;
  LevelArray coordinates_;
  const AnyTensor tiles_;
  const AnyTensor dense_;
  const Windows* windows_;
};

}  // namespace

void kernel_main() { Reader(ArgumentReader(get_common_arg_addr(0)), ArgumentReader(get_arg_addr(0))).run(); }
