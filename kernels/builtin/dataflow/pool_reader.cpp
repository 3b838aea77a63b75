// Gathers, for each tap of the window, the pixels that a tile of outputs sees through it.
#include "api/dataflow/dataflow_api.h"
#include "args/pool.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"

using namespace tilesim::args;

namespace {

// A window's first tap. Coordinates in the padding before the image wrap round, and so lie beyond its size too.
struct Corner {
  uint32_t y, x, page;
};

// Finds pixels. Most lie in the same shard as the last, which saves the divisions.
class Image {
 public:
  FORCE_INLINE Image(const AnyTensor& pages, uint32_t shard_pixels) : pages_(pages), shard_pixels_(shard_pixels) {}

  FORCE_INLINE uint64_t get_noc_addr(uint32_t pixel, uint32_t offset) {
    if (shard_pixels_ == 0) return pages_.get_noc_addr(pixel, offset);
    if (__builtin_expect(pixel - first_ >= known_pixels_, false)) {
      first_ = pixel - pixel % shard_pixels_;
      known_pixels_ = shard_pixels_;
      start_ = pages_.get_noc_addr(first_);
    }
    return get_noc_addr_helper(start_ >> 32,
                               static_cast<uint32_t>(start_) + (pixel - first_) * pages_.page_stride() + offset);
  }

 private:
  const AnyTensor pages_;
  const uint32_t shard_pixels_;
  uint32_t first_ = 0, known_pixels_ = 0;
  uint64_t start_ = 0;
};

void find_corners(const PoolArgs& pool, const PoolTile& tile, Corner* corners) {
  const uint32_t line = tile.first_pixel / pool.x.outputs;
  uint32_t image = line / pool.y.outputs, row = line % pool.y.outputs, column = tile.first_pixel % pool.x.outputs;
  for (uint32_t i = 0; i < tile.pixels; ++i) {
    const uint32_t y = row * pool.y.stride - pool.y.before, x = column * pool.x.stride - pool.x.before;
    corners[i] = {y, x, (image * pool.y.size + y) * pool.x.size + x};
    if (++column < pool.x.outputs) continue;
    column = 0;
    if (++row < pool.y.outputs) continue;
    row = 0;
    ++image;
  }
}

uint32_t counted_taps(const PoolAxis& axis, uint32_t first) {
  uint32_t count = 0;
  for (uint32_t tap = 0; tap < axis.taps; ++tap) {
    count += first + axis.before + tap * axis.dilation - axis.counted_first < axis.counted_size;
  }
  return count;
}

void push_divisors(const PoolArgs& pool, const PoolTile& tile, const Corner* corners) {
  cb_reserve_back(kPoolDivisors, 1);
  auto* divisors = reinterpret_cast<float*>(get_write_ptr(kPoolDivisors));
  for (uint32_t i = 0; i < tile.pixels; ++i, divisors += pool.tile_channels) {
    const auto divisor = static_cast<float>(counted_taps(pool.y, corners[i].y) * counted_taps(pool.x, corners[i].x));
    for (uint32_t channel = 0; channel * pool.value_bytes < tile.bytes; ++channel) divisors[channel] = divisor;
  }
  cb_push_back(kPoolDivisors, 1);
}

// Taps go in groups, so that one barrier serves several. Every group takes a full group's room.
void push_taps(const PoolArgs& pool, const PoolTile& tile, const Corner* corners, Image& image) {
  const uint64_t neutral = get_noc_addr(get_write_ptr(kPoolNeutral));
  uint32_t tap_y = 0, tap_x = 0;
  while (tap_y < pool.y.taps) {
    cb_reserve_back(kPoolTaps, kPoolTapsInFlight);
    for (uint32_t page = 0; page < kPoolTapsInFlight && tap_y < pool.y.taps; ++page) {
      const uint32_t dy = tap_y * pool.y.dilation, dx = tap_x * pool.x.dilation, shift = dy * pool.x.size + dx;
      uint32_t to = get_write_ptr(kPoolTaps) + page * tilesim::abi::kTileValues * pool.value_bytes;
      for (const Corner* corner = corners; corner != corners + tile.pixels; ++corner, to += tile.pitch) {
        const bool inside = corner->y + dy < pool.y.size && corner->x + dx < pool.x.size;
        noc_async_read(inside ? image.get_noc_addr(corner->page + shift, tile.offset) : neutral, to, tile.bytes);
      }
      if (++tap_x < pool.x.taps) continue;
      tap_x = 0;
      ++tap_y;
    }
    noc_async_read_barrier();
    cb_push_back(kPoolTaps, kPoolTapsInFlight);
  }
}

}  // namespace

void kernel_main() {
  const PoolArgs pool = common_arguments<PoolArgs>();
  Image image(AnyTensor(get_common_arg_addr(sizeof(PoolArgs) / 4)), pool.shard_pixels);
  auto* neutral = reinterpret_cast<uint32_t*>(get_write_ptr(kPoolNeutral));
  for (uint32_t i = 0; i < pool.tile_channels * pool.value_bytes / 4; ++i) neutral[i] = pool.neutral_word;

  const uint32_t first = get_arg_val<uint32_t>(0), end = first + get_arg_val<uint32_t>(1);
  for (uint32_t index = first; index < end; ++index) {
    const PoolTile tile(pool, index);
    Corner corners[kPoolMostPixels];
    find_corners(pool, tile, corners);
    push_taps(pool, tile, corners, image);
    if (pool.averages && pool.divisor == 0) push_divisors(pool, tile, corners);
  }
}
