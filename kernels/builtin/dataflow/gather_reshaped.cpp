// The source's elements in their order, in any shape, layout and memory.
#include "common/gatherer.h"

using namespace tilesim::builtin;
using tilesim::args::Table;

namespace {

// Narrow pieces are quicker one by one than in batches of no more than this.
constexpr uint32_t kFewRows = 4;

// Each output row is a whole number of source rows, so all the rows of a block break at the same columns.
void gather_joined_rows(const OutputBlocks& block, Gatherer& gatherer, const Table& source) {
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

// A place in the source's elements.
struct Position {
  uint32_t row, column;

  Position(const OutputBlocks& block, uint32_t width) {
    const uint64_t start = uint64_t{block.first_row} * block.gather.output.columns + block.first_column;
    row = start >> 32 ? start / width : static_cast<uint32_t>(start) / width;
    column = static_cast<uint32_t>(start) - row * width;
  }
  // By no more than the width.
  void advance(uint32_t columns, uint32_t width) {
    if ((column += columns) < width) return;
    column -= width;
    ++row;
  }
};

// The source is one column.
void gather_from_column(const OutputBlocks& block, Gatherer& gatherer, uint32_t source_rows) {
  for (uint32_t to_row = 0; to_row < block.rows; ++to_row) {
    const uint32_t first = (block.first_row + to_row) * block.gather.output.columns + block.first_column;
    const uint32_t count = smaller(block.columns, larger(source_rows, first) - first);
    for (uint32_t done = 0; done < count;)
      done += gatherer.copy_column_to_row(to_row, done, first + done, count - done);
  }
}

// The output is one column.
void gather_into_column(const OutputBlocks& block, Gatherer& gatherer, uint32_t source_width) {
  Position at(block, source_width);
  for (uint32_t done = 0; done < block.rows;) {
    const uint32_t count =
        gatherer.copy_row_to_column(done, at.row, at.column, smaller(block.rows - done, source_width - at.column));
    at.advance(count, source_width);
    done += count;
  }
}

void gather_row_by_row(const OutputBlocks& block, Gatherer& gatherer, const Table& source) {
  const uint32_t width = source.columns;
  const uint32_t rows_per_row = block.gather.output.columns / width,
                 columns_per_row = block.gather.output.columns % width;
  Position start(block, width);
  for (uint32_t to_row = 0; to_row < block.rows; ++to_row, start.row += rows_per_row) {
    for (uint32_t row = start.row, column = start.column, done = 0; done < block.columns && row < source.rows; ++row) {
      const uint32_t count = smaller(block.columns - done, width - column);
      if (larger(column % kFace, done % kFace) + count <= kFace && gatherer.keeps_tiles()) {
        gatherer.copy_short(to_row, done, row, column, count);
      } else {
        gatherer.copy(to_row, done, {row, 1, 1}, {column, 1, count});
      }
      done += count;
      column = 0;
    }
    start.advance(columns_per_row, width);
  }
}

}  // namespace

void kernel_main() {
  const Table source = further_arguments<tilesim::args::ReshapedArgs>().source;
  OutputBlocks block;
  const uint32_t width = block.gather.output.columns;
  uint32_t parts = source.columns % width == 0 ? source.columns / width : 1;
  if (width <= kFace && parts >= kSide / kFewRows) parts = 1;
  Gatherer gatherer(block, smaller(parts, kSide));
  gatherer.select(source);
  const bool joins_rows = width % source.columns == 0;
  const bool turns = gatherer.keeps_tiles() && larger(width, source.columns) >= kSide / kFewRows;
  block.for_each([&] {
    if (turns && source.columns == 1 && source.matrix_rows > 1) {
      gather_from_column(block, gatherer, source.rows);
    } else if (turns && width == 1) {
      gather_into_column(block, gatherer, source.columns);
    } else if (joins_rows && (block.rows > kFewRows || source.columns > kFace || width == source.columns)) {
      gather_joined_rows(block, gatherer, source);
    } else if (parts > 1) {
      gather_split_rows(block, gatherer, parts);
    } else {
      gather_row_by_row(block, gatherer, source);
    }
    gatherer.finish();
  });
}
