// Arguments of the pooling kernels. The images are row-major, and pooling treats every value alike, so a "tile" here
// is just 1024 values: some pixels by some of their channels. For each tile of the output, the reader delivers one for
// each tap of the window, and the compute kernel folds them.
//
// A core's own arguments are its first output tile and its number of tiles. The common ones are PoolArgs and then, for
// a mover, the pages it reads or writes.
#pragma once

#include <stdint.h>

namespace tilesim::args {

inline constexpr uint32_t kPoolTaps = 0;
inline constexpr uint32_t kPoolDivisors = 1;  // a tile of f32
inline constexpr uint32_t kPoolNeutral = 2;   // one pixel that stands for padding
inline constexpr uint32_t kPoolOutput = 16;
inline constexpr uint32_t kPoolTapsInFlight = 4;
inline constexpr uint32_t kPoolMostPixels = 32;

struct PoolAxis {
  uint32_t size, outputs, taps, stride, dilation, before;
  // An average counts the taps that fall in this range, which starts where the padding does.
  uint32_t counted_first, counted_size;
};

struct PoolArgs {
  PoolAxis y, x;
  uint32_t pixels, channels, value_bytes;  // of the output
  uint32_t tile_pixels, tile_channels, tiles_across;
  uint32_t shard_pixels;  // of the input; 0 if it is interleaved
  uint32_t neutral_word;
  uint32_t fold;      // an abi::sfpu_call()
  uint32_t averages;  // and if so, the divisor as an f32, or 0 if it varies from pixel to pixel:
  uint32_t divisor;
};

// The part of the output in one tile.
struct PoolTile {
  uint32_t first_pixel, pixels, offset, bytes, pitch;

  PoolTile(const PoolArgs& pool, uint32_t index) {
    const uint32_t band = index / pool.tiles_across, channel = (index - band * pool.tiles_across) * pool.tile_channels;
    first_pixel = band * pool.tile_pixels;
    pixels = pool.pixels - first_pixel < pool.tile_pixels ? pool.pixels - first_pixel : pool.tile_pixels;
    offset = channel * pool.value_bytes;
    pitch = pool.tile_channels * pool.value_bytes;
    bytes = pool.channels - channel < pool.tile_channels ? (pool.channels - channel) * pool.value_bytes : pitch;
  }
};

}  // namespace tilesim::args
