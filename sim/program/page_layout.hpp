// How a tensor is cut into pages, and which bank or core holds each.
#pragma once

#include <cstdint>
#include <vector>

#include "models/config/chip_config.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

struct PageLayout {
  // Pages form a grid, numbered along its rows. A page is a tile, a row, or the part of a row in one shard.
  std::int64_t page_rows = 0;
  std::int64_t page_columns = 0;
  std::int64_t page_width = 0;  // elements across a page
  std::int64_t page_bytes = 0;
  std::int64_t page_stride = 0;  // page_bytes, aligned as its memory needs
  // Tiled: the tensor is a stack of matrices of this many rows, each padded to whole tiles.
  std::int64_t matrix_rows = 0;

  // Interleaved: page i is in bank i mod banks. L1's banks are the compute grid's cores, in a scattered order.
  // Sharded: shards are numbered along the rows of their own grid, and shard i is on cores[i], its pages row by row.
  std::int64_t banks = 0;
  std::int64_t shard_rows = 0;     // in pages; zero when interleaved
  std::int64_t shard_columns = 0;  // in pages
  std::vector<Coord> cores;        // empty in DRAM

  struct Place {
    std::int64_t bank;
    std::int64_t offset;  // from the tensor's address
  };

  std::int64_t pages() const { return page_rows * page_columns; }
  std::int64_t shards_across() const { return ceil_div(page_columns, shard_columns); }
  // The same in every bank.
  std::int64_t bank_bytes() const {
    return (shard_rows == 0 ? ceil_div(pages(), banks) : shard_rows * shard_columns) * page_stride;
  }
  Place locate(std::int64_t page) const {
    if (shard_rows == 0) return {page % banks, page / banks * page_stride};
    const std::int64_t row = page / page_columns, column = page % page_columns;
    return {row / shard_rows * shards_across() + column / shard_columns,
            (row % shard_rows * shard_columns + column % shard_columns) * page_stride};
  }
  bool operator==(const PageLayout&) const = default;
};

// Throws if the spec contradicts itself or asks for cores that the chip lacks.
PageLayout lay_out(const TensorSpec& spec, const ChipConfig& chip);

}  // namespace tilesim
