// Arguments of the kernels that swap a tiled tensor's last two dimensions. A core's own are its first output tile and
// its number of tiles; the common ones are this struct and then, for a mover, the pages it reads or writes.
#pragma once

#include <stdint.h>

namespace tilesim::args {

inline constexpr uint32_t kTransposeInput = 0;
inline constexpr uint32_t kTransposeOutput = 16;

struct TransposeArgs {
  uint32_t tiles_down, tiles_across;  // of each output matrix
  uint32_t batch;                     // tiles for each barrier and each half of Dst
  uint32_t on_writer;                 // 64-bit values, which the unpacker cannot carry
};

}  // namespace tilesim::args
