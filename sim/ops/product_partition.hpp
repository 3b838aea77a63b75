// How the output of a block product is divided among cores. Sizes count tiles.
#pragma once

#include <optional>
#include <vector>

#include "kernels/builtin/args/block_product.h"
#include "models/config/chip_config.hpp"
#include "sim/program/device_tensor.hpp"
#include "sim/program/kernel_program.hpp"

namespace tilesim {

struct OutputExtent {
  std::int64_t batches = 1;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

enum class Placement {
  Grid,        // a row of shares on a row of cores
  Transposed,  // on a column of cores
  Listed,      // one after another, along the chip's rows
};

// A stack of grids of equal shares. The last share along each axis may be short, or empty.
struct Partition {
  OutputExtent whole;
  OutputExtent each;
  OutputExtent counts;
  std::vector<Coord> cores;       // by batch, then row, then column
  bool multicasts_left = false;   // along each row of shares
  bool multicasts_right = false;  // down each column

  block_product::Share share_of(std::size_t index) const;
  std::int64_t row_of(std::size_t index) const {
    return static_cast<std::int64_t>(index) / counts.columns % counts.rows;
  }
  std::int64_t column_of(std::size_t index) const { return static_cast<std::int64_t>(index) % counts.columns; }
  // The cores in the same row of shares as core `index`, and in the same column.
  std::vector<Coord> row_peers(std::size_t index) const;
  std::vector<Coord> column_peers(std::size_t index) const;
};

// The shares of `each` that cover `whole`, with at least `fewest_across` cores in a row. It multicasts where it can.
Partition make_partition(const OutputExtent& whole, const OutputExtent& each, Placement placement,
                         const ChipConfig& chip, std::int64_t fewest_across = 1);

// Each core computes its own shard of `output`, if the shards lie so that their rows and columns can multicast.
std::optional<Partition> partition_by_shards(const OutputExtent& whole, const DeviceTensor& output);

// Whether the partition's cores can pack straight into their shards.
bool matches_shards(const Partition& partition, const DeviceTensor& output);

CoreRange bounding_range(const std::vector<Coord>& cores);

// Who sends a row's or column's blocks: its first `senders` cores, in turn.
struct Turns {
  std::int64_t senders = 1;
  std::int64_t blocks_per_turn = 1;
};

// A Multicast and its senders' nodes, for `core` among its `peers`.
Arguments multicast_arguments(const std::vector<Coord>& peers, Coord core, Turns turns, int noc,
                              const ChipConfig& chip);

}  // namespace tilesim
