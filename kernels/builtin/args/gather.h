// Arguments of the kernels that move elements about. Each builds blocks of its output in L1, from pieces of sources.
//
// The common arguments are GatherArgs, the kernel's own struct, then the output's pages and any sources' pages.
// A mover's own are its first block, its number of blocks, and which half of circular buffer 0 is its own.
#pragma once

#include <stdint.h>

namespace tilesim::args {

inline constexpr uint32_t kMostGatherSlots = 68;
// Every buffer and row in L1 starts on a multiple of this, which satisfies the NoC on every chip.
inline constexpr uint32_t kGatherAlignment = 64;

// A tensor as a table of rows, cut into blocks of `block_width` columns. A row-major output block lies in one page.
struct Table {
  uint32_t tiled;
  uint32_t rows, columns;
  uint32_t matrix_rows;  // tiles are padded after this many rows
  uint32_t page_width, page_columns;
  uint32_t block_width;
  uint32_t pages_at;   // where its pages start among the common arguments
  uint32_t first_tag;  // a source's blocks are numbered from here, apart from other sources'
};

// Output blocks are bands of 32 rows by chunks of columns. Those that read the same source tiles are visited one
// after another: they lie `distance` 32nds of a band (or chunk) apart.
struct BlockOrder {
  uint32_t bands, chunks;
  uint32_t along_chunks;
  uint32_t distance;

  constexpr uint32_t extent() const { return along_chunks ? chunks : bands; }
  constexpr uint32_t strides() const { return (extent() * 32 + distance - 1) / distance; }
  constexpr uint32_t phases() const { return (distance + 31) / 32; }
};

struct GatherArgs {
  uint32_t value_bytes;  // 0 for a block float, which moves in whole tiles only
  uint32_t tile_bytes;
  Table output;
  BlockOrder order;
  // A mover's buffer holds the output block, then `slots` blocks of sources.
  uint32_t buffer_bytes, output_bytes;
  uint32_t slots, slot_bytes;
  uint32_t single_rows;  // fetch only the wanted rows of a tile
};

// Index i of the output takes step number (i - before) % period of the source, if i - before < count.
struct AxisMap {
  uint32_t before, count, period;
  int32_t stride;  // in rows, or for the last axis in columns

  constexpr bool covers(uint32_t index) const { return index - before < count; }
  constexpr uint32_t step_of(uint32_t index) const {
    index -= before;
    return index < period ? index : index % period;
  }
  constexpr uint32_t offset_of(uint32_t index) const { return step_of(index) * stride; }
};

// Followed by the output's `rank` sizes, then for each source a MappedSource and its `rank` AxisMap structs.
struct MappedArgs {
  uint32_t rank;  // at least 2
  uint32_t sources;
  uint32_t joined_axis;  // along which the sources lie side by side
  uint32_t fills;        // what lies outside the one source, or everything if there is none, is this value:
  uint32_t fill_low, fill_high;
};

struct MappedSource {
  Table table;
  uint32_t first_row, first_column;
};

struct ReshapedArgs {
  Table source;
};

inline constexpr uint32_t kIndexScratchBytes = kGatherAlignment + 32 * sizeof(int32_t);  // after the slots

// The indices are one row-major row of 32-bit integers, an index for each row of the output.
struct IndexedArgs {
  Table source;
  uint32_t indices_at;
  uint32_t is_signed;
};

struct IotaArgs {
  uint32_t start_low, start_high, step_low, step_high;
};

}  // namespace tilesim::args
