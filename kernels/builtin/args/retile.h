// Arguments of the kernels that move values between tiles through the compute units.
//
// A unit of work is a window of the source, which a list of passes through Dst turns into a window of the output.
// The common arguments are RetileArgs and then, for the compute kernel, the passes. For a mover they go on with a
// MatrixAxis for each leading dimension, innermost first, and its tensor's pages. A core's own are its first unit and
// its number of units.
#pragma once

#include <stdint.h>

#include "gather.h"

namespace tilesim::args {

// Passes take the two canvases in turn. The writer has a tile of the fill value, and one for what it joins.
enum RetileBuffer : uint32_t { kRetileInput, kRetileCanvas, kRetileScratch = kRetileCanvas + 2, kRetileOutput = 16 };

// Where the windows lie in each matrix of a tensor. In L1 a window is `down` strips of tiles, or of 32 rows as wide.
// A strip is `across` tiles from each of `groups` groups of columns.
struct Windows {
  uint32_t tiled;
  uint32_t rows, columns;  // of a matrix, in values
  uint32_t page_width;     // row-major: the matrices' values follow each other, this many to a page
  uint32_t down, groups, across;
  uint32_t group_tiles;
  // In tiles. What lies outside the matrix or the group is left as it was.
  int32_t first_row, row_step;
  int32_t first_column, column_step;
};

inline constexpr uint32_t kRetileScratchTiles = 2;

struct MatrixAxis {
  uint32_t size;
  AxisMap map;  // whose stride counts matrices
};

struct RetileArgs {
  uint32_t value_bytes;
  uint32_t window_tiles;  // pushed for each window, whatever it holds
  uint32_t dst_tiles;
  uint32_t passes;
  uint32_t units_down, units_across;  // in each matrix
  Windows source, output;
  uint32_t matrix_axes, first_matrix;
  // If the output has values that do not come from the source: those that do, and the value of the rest.
  uint32_t fills;
  AxisMap rows, columns;
  uint32_t fill;
  uint32_t joins;  // a tiled output's values before those from the source are an earlier launch's, and stay
};

// Where a pass finds or puts each tile of its grid. All four count lines, of 32 values each.
struct TilePlaces {
  int32_t first, down_step, across_step;
  uint32_t pitch;  // between the tile's rows, or 0 for a tile that is made of faces
};

struct RetilePass {
  uint32_t down, across;
  TilePlaces from, to;
  uint32_t transposes;  // only tiles that are made of faces can be
};

}  // namespace tilesim::args
