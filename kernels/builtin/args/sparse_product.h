// The arguments of the kernels that multiply a sparse matrix's non-empty tiles by a dense one. Sizes count tiles.
//
// A band is a row of the sparse operand's tiles, or a column if it is on the right. A panel is the whole depth of a few
// columns of the dense operand, or rows if it is on the left. One band times one panel fills Dst.
#pragma once

#include "block_product.h"
#include "window_axis.h"

namespace tilesim::sparse {

using args::WindowAxis;
using block_product::Buffer;
inline constexpr Buffer kSparseTiles = block_product::kLeft;
inline constexpr Buffer kDenseTiles = block_product::kRight;
inline constexpr Buffer kChunks = block_product::kBias;
inline constexpr Buffer kIndexPages = block_product::kPartials;
inline constexpr Buffer kWindowRows = block_product::kGathered;
inline constexpr Buffer kResult = block_product::kOut;

inline constexpr uint32_t kMostChunkTiles = 16;
inline constexpr uint32_t kChunkBytes = 128;

// What the reader tells the compute kernel about some tiles of one band.
struct Chunk {
  uint32_t tiles;
  uint32_t ends_band;
  uint32_t partners[kMostChunkTiles];  // for each, the first of the dense tiles that it meets
};

enum class Feed : uint32_t {
  Resident,  // the panel stays in L1
  Streamed,  // each chunk brings the dense tiles that it meets
  Windows,   // conv2d: the panel is gathered from an image, and stays
};

// The common arguments. The reader's go on with the Arrays and pages of the tiles' positions and coordinates, the pages
// of the tiles and of the dense operand, and any Windows; the writer's with the result's pages.
struct TileProduct {
  uint32_t bands, depth, extent;  // of one matrix; `extent` is across all its panels
  uint32_t panels, panel_width;   // of each core
  uint32_t panel_pages;
  uint32_t chunk_tiles;
  Feed feed;
  uint32_t sparse_batched, dense_batched;
  uint32_t sparse_is_right;
  uint32_t transposes_right;
  uint32_t kept, group;  // the N and M of tiles that stay compressed, or zero
  uint32_t routine;      // an SFPU call for the finished sums, or kNoRoutine
};

// Each core's own. In the reader's, the Multicasts of the sparse and the dense tiles follow.
struct BandShare {
  uint32_t first_band, bands;  // counted through the result's matrices
  uint32_t first_line, lines;  // along the extent
};

// The image's pages are its pixels.
struct Windows {
  WindowAxis y, x;
  uint32_t pixels;  // of the output
  uint32_t pixel_bytes;
};

}  // namespace tilesim::sparse
