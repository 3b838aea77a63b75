// Finds the pages of any tensor, interleaved or sharded, from the words that an Argument::Kind::Pages becomes.
#pragma once

#include "api/dataflow/dataflow_api.h"

class AnyTensor {
 public:
  // `words` is an L1 address, from get_arg_addr or get_common_arg_addr.
  FORCE_INLINE explicit AnyTensor(uint32_t words)
      : words_(reinterpret_cast<const Words*>(words)),
        address_(words_->address),
        page_bytes_(words_->page_bytes),
        page_stride_(words_->page_stride),
        in_dram_(words_->kind == kDram),
        sharded_(words_->kind == kSharded) {}

  // The L1 address of the arguments that follow, and how many words that is.
  FORCE_INLINE uint32_t end() const { return reinterpret_cast<uintptr_t>(nodes() + words_->node_count); }
  FORCE_INLINE uint32_t words() const { return sizeof(Words) / 4 + words_->node_count; }

  FORCE_INLINE uint32_t address() const { return address_; }
  FORCE_INLINE uint32_t page_bytes() const { return page_bytes_; }
  FORCE_INLINE uint32_t page_stride() const { return page_stride_; }
  FORCE_INLINE uint32_t page_columns() const { return words_->page_columns; }
  FORCE_INLINE bool in_dram() const { return in_dram_; }
  FORCE_INLINE bool is_sharded() const { return sharded_; }

  FORCE_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0) const {
    if (__builtin_expect(sharded_, false)) return sharded_page(words_, page, offset);
    return tilesim::interleaved_page(page, page_stride_, address_ + offset, in_dram_);
  }

  FORCE_INLINE void read_page(uint32_t page, uint32_t l1_address) const {
    noc_async_read(get_noc_addr(page), l1_address, page_bytes_);
  }
  FORCE_INLINE void write_page(uint32_t page, uint32_t l1_address) const {
    noc_async_write(l1_address, get_noc_addr(page), page_bytes_);
  }

 private:
  enum Kind : uint32_t { kDram, kL1, kSharded };
  struct Words {
    uint32_t address, page_bytes, page_stride;
    Kind kind;
    uint32_t page_columns, shard_rows, shard_columns, shards_across, node_count;
  };

  FORCE_INLINE const uint32_t* nodes() const { return reinterpret_cast<const uint32_t*>(words_ + 1); }

  // A division takes up to 33 cycles, so the common shapes of shard avoid some.
  static FORCE_INLINE uint64_t sharded_page(const Words* tensor, uint32_t page, uint32_t offset) {
    const uint32_t columns = tensor->page_columns, shard_rows = tensor->shard_rows;
    const uint32_t shard_columns = tensor->shard_columns;
    uint32_t shard, place;
    if (shard_columns == columns) {
      shard = page / (shard_rows * columns);
      place = page - shard * shard_rows * columns;
    } else {
      const uint32_t row = page / columns, column = page - row * columns;
      const uint32_t down = row < shard_rows ? 0 : row / shard_rows, across = column / shard_columns;
      shard = down * tensor->shards_across + across;
      place = (row - down * shard_rows - across) * shard_columns + column;
    }
    const uint32_t node = reinterpret_cast<const uint32_t*>(tensor + 1)[shard];
    return get_noc_addr_helper(node, tensor->address + place * tensor->page_stride + offset);
  }

  const Words* words_;
  uint32_t address_, page_bytes_, page_stride_;
  uint32_t in_dram_, sharded_;
};
