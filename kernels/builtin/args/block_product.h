// The arguments of the kernels that multiply matrices block by block, for matmul and conv2d. Sizes count tiles.
#pragma once

#include <stdint.h>

namespace tilesim::block_product {

enum Buffer : uint32_t {
  kLeft,
  kRight,
  kBias,
  kZeroTile,
  kPartials,
  kGathered,  // conv2d: rows of window pixels
  kTilized,   // conv2d: those as tiles, until it is this core's turn to send them
  kOut = 16,
};

// A sender waits until all its receivers have counted themselves ready, and follows the data with a copy of kOne.
enum Semaphore : uint32_t { kLeftReady, kLeftValid, kRightReady, kRightValid, kOne, kSemaphores };

// Every core goes through the same number of blocks, though some may be cut short or empty.
struct Blocking {
  uint32_t rows;
  uint32_t columns;
  uint32_t depth;
  uint32_t subblock_rows;  // what Dst holds at a time
  uint32_t subblock_columns;
  uint32_t blocks_down;
  uint32_t blocks_across;
  uint32_t total_depth;
};

// The part of the output that one core computes. It comes first in each kernel's own arguments.
struct Share {
  uint32_t first_batch;
  uint32_t batches;
  uint32_t first_row;
  uint32_t rows;
  uint32_t first_column;
  uint32_t columns;
};

// The cores that need the same blocks of an operand. It follows the Share, and the senders' nodes follow it.
struct Multicast {
  uint32_t rectangle;
  uint32_t destinations;  // the other cores in the rectangle; zero if this core is on its own
  uint32_t receivers;     // those of them that work
  uint32_t senders;       // which take turns
  uint32_t blocks_per_turn;
  uint32_t own_turn;  // `senders` or more for a core that only receives
};

// Where a matrix's tiles lie among a tensor's pages. `batch_dims` BatchDims follow, innermost first, then the pages.
struct Operand {
  uint32_t row_stride;
  uint32_t column_stride;
  uint32_t batch_dims;
};

struct BatchDim {
  uint32_t size;
  uint32_t stride;
};

enum class Output : uint32_t { ThroughWriter, ShardOfTiles, ShardOfRows };

// The writer's common arguments. The right Operand follows, then the pages of the output and of any bias.
struct WriterArgs {
  Blocking blocking;
  uint32_t last_tile_rows;  // how many rows of the last right tile lie within K
  uint32_t keeps_right;     // the buffer holds all the right blocks, so they are fetched once
  uint32_t writes_late;     // an output block waits in its buffer until the next one's first K blocks are fetched
  uint32_t has_bias;
  Output output;
  uint32_t out_rows;
  uint32_t out_columns;
};

inline constexpr uint32_t kNoRoutine = ~0u;

struct ComputeArgs {
  Blocking blocking;
  uint32_t subblocks;  // in a whole block
  uint32_t transposes_right;
  uint32_t accumulates_in_l1;
  uint32_t has_bias;
  uint32_t routine;  // an SFPU call for the finished sums, or kNoRoutine
  uint32_t relu;     // for pack_relu_config
  uint32_t last_column;
  uint32_t last_column_values;  // below 32: the rest of that column's tiles is zeroed
  uint32_t tilize_every;        // conv2d: how many K blocks go by for each that this core gathers
  Buffer tilized_to;
  Output output;
  uint32_t shard_pages;
  uint32_t shard_columns;
};

// Follows the Share in the compute kernel's own arguments.
struct ComputeCoreArgs {
  uint32_t tilizes;
  uint32_t first_shard_row;
};

}  // namespace tilesim::block_product
