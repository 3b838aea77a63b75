// Up to 32 rows of an output while they are in L1: tiles side by side, or rows.
#pragma once

#include "common/element_runs.h"

namespace tilesim::builtin {

class L1Block {
 public:
  // `pitch` is the bytes from one row to the next, unless the block is tiled.
  L1Block(bool is_tiled, uint32_t size, uint32_t pitch) : tiled(is_tiled), value_bytes(size), pitch_(pitch) {}

  void place_at(uint32_t address) {
    buffer = address;
    if (tiled) {
#pragma GCC unroll 32
      for (uint32_t row = 0; row < kSide; ++row) row_addresses[row] = address + tiled_row_offset(row) * value_bytes;
    } else {
      for (uint32_t row = 0; row < kSide; ++row) row_addresses[row] = address + row * pitch_;
    }
  }

  void copy(const RowPair* first, const Run& run) const { copy_run_(first, run, tiled); }

  const bool tiled;
  const uint32_t value_bytes;
  uint32_t rows = 0, columns = 0;
  uint32_t buffer = 0;
  uint32_t row_addresses[kSide];

 private:
  const uint32_t pitch_;
  const CopyRun copy_run_ = copier_for(value_bytes);
};

}  // namespace tilesim::builtin
