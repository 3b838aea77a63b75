// Arguments of the kernels that stream tiles through a core. Work is cut into lines: runs of tiles that belong
// together, such as a row under softmax. An element-wise op's lines are single tiles.
#pragma once

#include <stdint.h>

namespace tilesim::args {

inline constexpr uint32_t kMaxStreams = 5;  // input i fills circular buffer i
inline constexpr uint32_t kOutputCb = 16;
inline constexpr uint32_t kFirstScratchCb = 24;
inline constexpr uint32_t kMaxPasses = 4;

// Each core's own arguments, the same for its reader, compute and writer kernels.
struct LineShare {
  uint32_t first_line;
  uint32_t lines;
  uint32_t first_column;  // of tiles, where cores follow a tensor's shards
};

struct Axis {
  uint32_t size;
  uint32_t stride;  // in pages; zero where a tensor is broadcast or read again
};

// The order in which one tensor's tiles pass. Its axes follow, innermost first, and then the tensor's pages.
struct Stream {
  uint32_t is_backed;  // the buffer is the core's own shard, so nothing moves
  uint32_t tiles_per_line;
  uint32_t column_stride;
  // Each block of this many tiles repeats its first `slots`, which stay in the buffer and are read only once.
  uint32_t block;
  uint32_t slots;
  uint32_t rank;
};

// One trip along a line.
struct ReadPass {
  uint32_t streams;  // a bit for each that gives a tile at every step
  uint32_t tiles;
};

// The streams follow.
struct ReadSchedule {
  uint32_t streams;
  uint32_t passes;
  ReadPass pass[kMaxPasses];
};

}  // namespace tilesim::args
