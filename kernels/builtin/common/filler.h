// Sets parts of the output block at hand to one value.
#pragma once

#include "common/output_blocks.h"

namespace tilesim::builtin {

// Needs a tile of scratch. Whole tiles are copies of that one, which the NoC makes far faster than the hart could.
class Filler {
 public:
  Filler(const OutputBlocks& output, uint64_t bits) : output_(output), bits_(bits) {}

  [[gnu::noinline]] void fill(uint32_t row, uint32_t rows, uint32_t column, uint32_t count) {
    const uint32_t end = column + count, first_tile = (column + kSide - 1) / kSide, end_tile = end / kSide;
    if (!output_.gather.output.tiled || rows != output_.rows || rows <= kFace || first_tile >= end_tile) {
      return store(0, row, rows, column, count);
    }
    if (!has_tile_) store(output_.scratch - output_.buffer, 0, kSide, 0, kSide);
    has_tile_ = true;
    const uint32_t bytes = output_.gather.tile_bytes;
    for (uint32_t tile = first_tile; tile < end_tile; ++tile) {
      noc_async_read(get_noc_addr(output_.scratch), output_.buffer + tile * bytes, bytes, kReadNoc);
    }
    store(0, row, rows, column, first_tile * kSide - column);
    store(0, row, rows, end_tile * kSide, end % kSide);
    noc_async_read_barrier(kReadNoc);
  }

 private:
  // `shift` bytes on from the block.
  [[gnu::noinline]] void store(uint32_t shift, uint32_t row, uint32_t rows, uint32_t column, uint32_t count) const {
    if (rows == 0 || count == 0) return;
    RowPair pairs[kSide];
    for (uint32_t i = 0; i < rows; ++i) {
      pairs[i] = {output_.row_addresses[row + i] + shift, reinterpret_cast<uintptr_t>(&bits_)};
    }
    output_.copy(pairs, {.to_column = column, .count = count, .step = 0, .end = pairs + rows});
  }

  const OutputBlocks& output_;
  const uint64_t bits_;
  bool has_tile_ = false;
};

}  // namespace tilesim::builtin
