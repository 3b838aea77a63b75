// The order of a core's output blocks, which all the kernels of a block product follow.
#pragma once

#include "args/block_product.h"

namespace tilesim::block_product {

// Reads structs from an argument list, one after another.
class ArgumentReader {
 public:
  explicit ArgumentReader(uint32_t address) : address_(address) {}

  template <class T>
  FORCE_INLINE const T* take(uint32_t count = 1) {
    const auto* first = reinterpret_cast<const T*>(address_);
    address_ += count * sizeof(T);
    return first;
  }
  uint32_t address() const { return address_; }

 private:
  uint32_t address_;
};

// How much of a step of `size` from `start` lies below `end`.
FORCE_INLINE uint32_t clipped(uint32_t start, uint32_t size, uint32_t end) {
  return start >= end ? 0 : end - start < size ? end - start : size;
}

// Its row and column count from the share's first.
struct Block {
  uint32_t batch;
  uint32_t row;
  uint32_t column;
  uint32_t rows;
  uint32_t columns;
};

template <class Visit>
FORCE_INLINE void for_each_block(const Blocking& blocking, const Share& share, Visit visit) {
  for (uint32_t batch = share.first_batch; batch < share.first_batch + share.batches; ++batch) {
    for (uint32_t down = 0, row = 0; down < blocking.blocks_down; ++down, row += blocking.rows) {
      for (uint32_t across = 0, column = 0; across < blocking.blocks_across; ++across, column += blocking.columns) {
        visit(Block{batch, row, column, clipped(row, blocking.rows, share.rows),
                    clipped(column, blocking.columns, share.columns)});
      }
    }
  }
}

// Visits (row, column, rows, columns) within the block.
template <class Visit>
FORCE_INLINE void for_each_subblock(const Blocking& blocking, const Block& block, Visit visit) {
  for (uint32_t row = 0; row < block.rows; row += blocking.subblock_rows) {
    const uint32_t rows = clipped(row, blocking.subblock_rows, block.rows);
    for (uint32_t column = 0; column < block.columns; column += blocking.subblock_columns) {
      visit(row, column, rows, clipped(column, blocking.subblock_columns, block.columns));
    }
  }
}

}  // namespace tilesim::block_product
