// Arguments of the compute kernels that work on the streams of tile_streams.h.
#pragma once

#include <stdint.h>

#include "tile_streams.h"

namespace tilesim::args {

// The operands of one Sfpu trap.
struct SfpuStep {
  uint32_t call;
  uint32_t dst;
  uint32_t operands[3];
  uint32_t parameters[3];
};

// Finds the tiles that hold padding: the last along one dimension. Tiles are counted in the order of their stream.
struct Edge {
  uint32_t run;  // tiles that pass before the position along the dimension changes
  uint32_t size;
  uint32_t last;

  constexpr bool holds(uint32_t tile, uint32_t first_position) const {
    return first_position + tile / run % size == last;
  }
};

struct UnaryTiles {
  uint32_t has_step;
  SfpuStep step;
};

struct BinaryTiles {
  uint32_t op;         // abi::BinaryOp
  uint32_t broadcast;  // abi::Broadcast of the second input
  uint32_t has_mask;
  Edge last_column;
  SfpuStep mask;
};

// Conditions on a tile's place, all of which must hold.
inline constexpr uint32_t kAlways = 0;
inline constexpr uint32_t kFirst = 1;  // of its line
inline constexpr uint32_t kNotFirst = 1 << 1;
inline constexpr uint32_t kLast = 1 << 2;
inline constexpr uint32_t kNotLast = 1 << 3;
inline constexpr uint32_t kLastColumn = 1 << 4;  // of the tensor; these two apply to Sfpu actions only
inline constexpr uint32_t kLastRow = 1 << 5;

struct Action {
  enum Kind : uint32_t {
    Load,       // the buffer's first tile into step.dst
    LoadAlong,  // the buffer's tile at this place in the line
    Pop,        // one tile
    Sfpu,
    Store,  // step.dst into the buffer
  };
  Kind kind;
  uint32_t when;
  uint32_t cb;
  SfpuStep step;
};

// The actions that each tile of a line takes. Stores come last.
struct Pass {
  uint32_t tiles;
  uint32_t keeps_dst;  // from tile to tile, so that stores happen once, at the end
  uint32_t first_action;
  uint32_t first_store;
  uint32_t end;
};

// The actions follow.
struct LinePasses {
  uint32_t line_tiles;
  uint32_t passes;
  Edge last_column;
  Edge last_row;
  Pass pass[kMaxPasses];
};

}  // namespace tilesim::args
