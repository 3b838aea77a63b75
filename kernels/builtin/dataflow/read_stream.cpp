// Reads one tensor's tiles into buffer 0, with a barrier for each.
#include "common/tile_stream.h"

void kernel_main() {
  constexpr uint32_t kCb = 0;
  const auto share = own_arguments<tilesim::args::LineShare>();
  const auto& stream = common_arguments<tilesim::args::Stream>();
  const uint32_t count = share.lines * stream.tiles_per_line;
  if (stream.is_backed) {
    cb_reserve_back(kCb, count);
    cb_push_back(kCb, count);
    return;
  }
  TileStream tiles(stream, share);
  for (uint32_t left = count; left > 0; --left) {
    const uint32_t page = tiles.next_page();
    cb_reserve_back(kCb, 1);
    tiles.tensor().read_page(page, get_write_ptr(kCb));
    noc_async_read_barrier();
    cb_push_back(kCb, 1);
  }
}
