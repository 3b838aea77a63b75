// Sets parts of a block to one value.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "args/gather.h"
#include "common/l1_block.h"

namespace tilesim::builtin {

// The part of a range of output indices that an axis covers, counted from the range's start.
struct Overlap {
  uint32_t begin, end;

  Overlap(const args::AxisMap& axis, uint32_t first, uint32_t count)
      : begin(smaller(larger(axis.before, first) - first, count)),
        end(smaller(larger(axis.before + axis.count, first) - first, count)) {}

  uint32_t size() const { return end - begin; }
};

class Filler {
 public:
  // `scratch` has room for a tile. Whole tiles are copies of that one, which `noc` makes far faster than the hart
  // could.
  Filler(const L1Block& block, uint32_t scratch, uint64_t bits, uint8_t noc)
      : block_(block), scratch_(scratch), bits_(bits), noc_(noc) {}

  [[gnu::noinline]] void fill(uint32_t row, uint32_t rows, uint32_t column, uint32_t count) {
    const uint32_t end = column + count, first_tile = (column + kSide - 1) / kSide, end_tile = end / kSide;
    if (!block_.tiled || rows != block_.rows || rows <= kFace || first_tile >= end_tile) {
      return store(0, row, rows, column, count);
    }
    if (!has_tile_) store(scratch_ - block_.buffer, 0, kSide, 0, kSide);
    has_tile_ = true;
    const uint32_t bytes = block_.value_bytes * abi::kTileValues;
    for (uint32_t tile = first_tile; tile < end_tile; ++tile) {
      noc_async_read(get_noc_addr(scratch_), block_.buffer + tile * bytes, bytes, noc_);
    }
    store(0, row, rows, column, first_tile * kSide - column);
    store(0, row, rows, end_tile * kSide, end % kSide);
    noc_async_read_barrier(noc_);
  }

  // In `height` rows from `row` on, all but the rectangle.
  void fill_around(uint32_t row, uint32_t height, const Overlap& rows, const Overlap& columns) {
    const uint32_t width = block_.columns;
    if (rows.begin > 0) fill(row, rows.begin, 0, width);
    if (columns.begin > 0) fill(row + rows.begin, rows.size(), 0, columns.begin);
    if (columns.end < width) fill(row + rows.begin, rows.size(), columns.end, width - columns.end);
    if (rows.end < height) fill(row + rows.end, height - rows.end, 0, width);
  }

 private:
  // `shift` bytes on from the block.
  [[gnu::noinline]] void store(uint32_t shift, uint32_t row, uint32_t rows, uint32_t column, uint32_t count) const {
    if (rows == 0 || count == 0) return;
    RowPair pairs[kSide];
    for (uint32_t i = 0; i < rows; ++i) {
      pairs[i] = {block_.row_addresses[row + i] + shift, reinterpret_cast<uintptr_t>(&bits_)};
    }
    block_.copy(pairs, {.to_column = column, .count = count, .step = 0, .end = pairs + rows});
  }

  const L1Block& block_;
  const uint32_t scratch_;
  const uint64_t bits_;
  const uint8_t noc_;
  bool has_tile_ = false;
};

}  // namespace tilesim::builtin
