// The padded input pixels that a run of a conv2d's output pixels sees, as a core holds them. Sizes count pixels.
#pragma once

#include <vector>

#include "sim/program/conv_shape.hpp"

namespace tilesim {

// Each row of the window finds its pixels `window_row_step` after those of the row above.
struct Slab {
  static constexpr std::int64_t kPadding = -1;

  // Input pixels from `source` on, or padding. Together the runs cover the slab, in order.
  struct Run {
    std::int64_t offset;
    std::int64_t source;
    std::int64_t pixels;
  };
  // Outputs that lie side by side, and where the first one's window starts.
  struct Segment {
    std::int64_t offset;
    std::int64_t outputs;
  };

  std::int64_t pixels = 0;
  std::int64_t window_row_step = 0;
  std::vector<Run> runs;
  std::vector<Segment> segments;
};

// The smaller of two layouts: the padded image from the first window to the last, or, where that is mostly unseen, a
// band for each row of the window.
Slab slab_for(const ConvShape& shape, std::int64_t first_output, std::int64_t outputs);

// Limits for any run of so many outputs, wherever it starts.
struct SlabBound {
  std::int64_t pixels;
  std::int64_t runs;
};
SlabBound slab_bound(const ConvShape& shape, std::int64_t outputs);

}  // namespace tilesim
