// The arguments of conv2d's own kernels. Sizes count bytes.
//
// A core's slab holds the padded input pixels that its outputs see. It is cut into planes, each a range of channels.
#pragma once

#include <stdint.h>

#include "block_product.h"

namespace tilesim::conv {

enum HaloBuffer : uint32_t { kStaging };
inline constexpr uint32_t kStagedPixels = 32;

// The slab's address and the input's pages follow.
struct HaloArgs {
  uint32_t plane_pixel_bytes;
  uint32_t input_pixel_bytes;
  uint32_t shard_pixels;   // zero unless the input is sharded
  uint32_t page_pixels;    // zero unless its pages hold several pixels, each aligned for DRAM
  uint32_t staging_align;  // not zero: DRAM cannot be read straight into a plane, as its alignment is this coarse
  uint32_t staging_slot;
};

// Each core's own. The ZeroRuns follow, then the CopyRuns, which are the same for every plane.
struct HaloCoreArgs {
  uint32_t first_byte;  // of the first plane, within an input pixel
  uint32_t planes;
  uint32_t plane_bytes;
  uint32_t zero_runs;
  uint32_t copy_runs;
};

struct ZeroRun {
  uint32_t offset;
  uint32_t bytes;
};

struct CopyRun {
  uint32_t offset;
  uint32_t first_pixel;
  uint32_t pixels;
};

// A K block is one row of the window, within one plane. The slab's address follows.
struct GatherArgs {
  block_product::Blocking blocking;
  uint32_t window_rows;
  uint32_t planes;          // that one output sees on one core
  uint32_t bundle_columns;  // tiles of output that see the same planes
  uint32_t reads;           // for each output pixel
  uint32_t read_bytes;
  uint32_t read_step;
  uint32_t pixel_step;
  uint32_t row_bytes;  // of the gathered block
  uint32_t buffer_bytes;
};

// Follows the Multicast's senders in each core's own arguments. The Segments follow it.
struct GatherCoreArgs {
  uint32_t pixels;
  uint32_t plane_bytes;
  uint32_t window_row_step;
};

// Output pixels that lie side by side.
struct Segment {
  uint32_t offset;  // of the first one's window
  uint32_t pixels;
};

}  // namespace tilesim::conv
