// The order of a core's work in a product of sparse tiles, which its three kernels follow.
#pragma once

#include "args/sparse_product.h"
#include "common/block_walk.h"

namespace tilesim::sparse {

struct BandStep {
  uint32_t matrix;  // of the result
  uint32_t band;    // within it
  uint32_t first_line;
  uint32_t lines;  // zero where this core only keeps in step with those that it shares the band with
  bool opens_panel;
  bool closes_panel;
};

template <class Visit>
FORCE_INLINE void for_each_band(const TileProduct& product, const BandShare& share, Visit visit) {
  for (uint32_t panel = 0, done = 0; panel < product.panels; ++panel, done += product.panel_width) {
    const uint32_t lines = block_product::clipped(done, product.panel_width, share.lines);
    const bool holds_panel = lines > 0 && product.feed != Feed::Streamed;
    uint32_t matrix = share.first_band / product.bands, band = share.first_band % product.bands;
    for (uint32_t i = 0; i < share.bands; ++i) {
      const bool opens = i == 0 || (product.dense_batched && band == 0);
      const bool closes = i + 1 == share.bands || (product.dense_batched && band + 1 == product.bands);
      visit(BandStep{matrix, band, share.first_line + done, lines, holds_panel && opens, holds_panel && closes});
      if (++band == product.bands) band = 0, ++matrix;
    }
  }
}

}  // namespace tilesim::sparse
