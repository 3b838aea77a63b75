// The source's elements in their order, in any shape, layout and memory.
#include "common/gatherer.h"

using namespace tilesim::builtin;

namespace {

// Each output row is a whole number of source rows, so all the rows of a block break at the same columns.
void gather_joined_rows(const OutputBlocks& block, Gatherer& gatherer, const tilesim::args::Table& source) {
  const uint32_t joined = block.gather.output.columns / source.columns;
  uint32_t row = block.first_row * joined + block.first_column / source.columns;
  uint32_t column = block.first_column % source.columns;
  for (uint32_t done = 0; done < block.columns && row < source.rows; ++row, column = 0) {
    const uint32_t count = smaller(block.columns - done, source.columns - column);
    // The last page of a tensor with its own page size may reach past the source's end.
    const uint32_t rows = block.rows - (row + (block.rows - 1) * joined < source.rows ? 0 : 1);
    gatherer.copy(0, done, {row, static_cast<int32_t>(joined), rows}, {column, 1, count});
    done += count;
  }
}

// Each source row is `parts` output rows, so those that lie that far apart start at the same column.
void gather_split_rows(const OutputBlocks& block, Gatherer& gatherer, uint32_t parts) {
  uint32_t row = block.first_row / parts, part = block.first_row % parts;
  for (uint32_t to_row = 0; to_row < smaller(parts, block.rows); ++to_row) {
    const uint32_t rows = parts >= block.rows ? 1 : (block.rows - to_row + parts - 1) / parts;
    gatherer.copy(to_row, 0, {row, 1, rows},
                  {part * block.gather.output.columns + block.first_column, 1, block.columns});
    if (++part < parts) continue;
    part = 0;
    ++row;
  }
}

void gather_row_by_row(const OutputBlocks& block, Gatherer& gatherer, const tilesim::args::Table& source) {
  const uint32_t width = block.gather.output.columns, source_width = source.columns;
  const uint32_t rows_per_row = width / source_width, columns_per_row = width % source_width;
  const uint64_t start = uint64_t{block.first_row} * width + block.first_column;
  uint32_t first_row = start >> 32 ? start / source_width : static_cast<uint32_t>(start) / source_width;
  uint32_t first_column = static_cast<uint32_t>(start) - first_row * source_width;
  for (uint32_t to_row = 0; to_row < block.rows; ++to_row) {
    uint32_t column = first_column;
    for (uint32_t row = first_row, done = 0; done < block.columns && row < source.rows; ++row, column = 0) {
      const uint32_t count = smaller(block.columns - done, source_width - column);
      gatherer.copy(to_row, done, {row, 1, 1}, {column, 1, count});
      done += count;
    }
    first_row += rows_per_row;
    first_column += columns_per_row;
    if (first_column >= source_width) {
      first_column -= source_width;
      ++first_row;
    }
  }
}

}  // namespace

void kernel_main() {
  const tilesim::args::Table source = own_arguments<tilesim::args::ReshapedArgs>().source;
  OutputBlocks block;
  const uint32_t width = block.gather.output.columns, parts = source.columns % width == 0 ? source.columns / width : 1;
  Gatherer gatherer(block, smaller(parts, kSide));
  gatherer.select(source);
  const bool joins_rows = width % source.columns == 0;
  block.for_each([&] {
    if (joins_rows) {
      gather_joined_rows(block, gatherer, source);
    } else if (parts > 1) {
      gather_split_rows(block, gatherer, parts);
    } else {
      gather_row_by_row(block, gatherer, source);
    }
    gatherer.finish();
  });
}
