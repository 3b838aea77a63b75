// Writes the output buffer's tiles to one tensor, with a barrier for each.
#include "common/tile_stream.h"

void kernel_main() {
  using tilesim::args::kOutputCb;
  const auto share = own_arguments<tilesim::args::LineShare>();
  const auto& stream = common_arguments<tilesim::args::Stream>();
  const uint32_t count = share.lines * stream.tiles_per_line;
  if (stream.is_backed) {
    cb_wait_front(kOutputCb, count);
    cb_pop_front(kOutputCb, count);
    return;
  }
  TileStream tiles(stream, share);
  for (uint32_t left = count; left > 0; --left) {
    const uint32_t page = tiles.next_page();
    cb_wait_front(kOutputCb, 1);
    tiles.tensor().write_page(page, get_read_ptr(kOutputCb));
    noc_async_write_barrier();
    cb_pop_front(kOutputCb, 1);
  }
}
