// How a sparse tensor is described to the kernels that walk it, as a stack of matrices, and the arguments of those that
// run on both data-movement cores.
#pragma once

#include <stdint.h>

namespace tilesim::sparse {

inline constexpr uint32_t kMostLevels = 12;
inline constexpr uint32_t kNone = ~0u;
// Each array is read through one page of L1, and the largest is a tile of f32.
inline constexpr uint32_t kCursorBytes = 4096;

enum class Axis : uint32_t { Matrix, Row, Column };

// A place in the stack of matrices, in the coordinates of the tensor that is stored.
struct Place {
  uint32_t matrix;
  uint32_t row;
  uint32_t column;
};

// Its Dimensions follow, then its Levels, then for each array an Array and its pages.
struct Storage {
  uint32_t dimensions;
  uint32_t levels;
  uint32_t arrays;
  uint32_t values;        // an array, or kNone if every value is `explicit_value`
  uint32_t tiled_values;  // each 1024 of them are a tile
  uint32_t whole_blocks;  // the levels stop short of those tiles, and the walk visits their page numbers
  uint32_t explicit_value[2];
  uint32_t row_offset, row_step;  // of a slice
  uint32_t column_offset, column_step;
};

struct Dimension {
  Axis axis;
  uint32_t size;
  uint32_t weight;      // along its axis
  uint32_t is_slowest;  // of those on its axis
  uint32_t offset;      // of a slice
  uint32_t step;
};

struct Level {
  uint32_t positions;       // an array, or kNone if every parent has `children`
  uint32_t position_shift;  // 1 if each parent has a start and an end of its own
  uint32_t children;
  uint32_t coordinates;  // an array, or kNone for a dense level
  uint32_t stride, offset;
  uint32_t ordered;
  uint32_t dimension;  // the one whose range bounds this level's coordinates, or kNone
  uint32_t block;
  Place step;           // what each step of its coordinate adds
  uint32_t ends_row;    // no later level adds to the row
  uint32_t ends_batch;  // it is the last `batch` level, and each of its nodes has arrays of its own
};

struct Array {
  uint32_t value_shift;  // log2 of its numbers' bytes
  uint32_t batch_length;
};

// Decoding builds tiles, a unit at a time: up to `piece_tiles` neighbours in a band of 32 rows.
inline constexpr uint32_t kMostPieceTiles = 128;
inline constexpr uint32_t kDecodeIndexBytes = 1024;

// The Storage follows, then the pages of the tiles and, unless it keeps empty ones, of their positions and coordinates.
struct Decode {
  uint32_t rows, columns;
  uint32_t bands, column_tiles;  // of one matrix
  uint32_t pieces, piece_tiles;  // of one band
  uint32_t value_bytes;
  uint32_t keeps_empty;
};

// Follows a worker's ScalarShare.
struct DecodeShare {
  uint32_t first_tile;
};

inline constexpr uint32_t kDenseLineBytes = 1024;

// The non-zeros are multiplied one by one; a unit is a row of the result. The Storage follows, then the pages of the
// dense operand, one run of kDenseLineBytes pages, and of the result, whose pages are rows.
struct Direct {
  uint32_t sum_type, sparse_type, dense_type;  // DType
  uint32_t dense_shift;
  uint32_t rows, depth, columns;  // of one matrix
  uint32_t sparse_batched, dense_batched;
  uint32_t block_rows, block_columns;  // the sums that a worker holds at a time
  uint32_t cache_lines;                // of the dense operand; a power of two
};

// Follows a worker's ScalarShare.
struct DirectShare {
  uint32_t first_column;
  uint32_t columns;
};

}  // namespace tilesim::sparse
