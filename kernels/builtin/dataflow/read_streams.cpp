// Reads the tiles of several tensors side by side, with one barrier for each step along a line.
#include <new>

#include "common/tile_stream.h"

namespace {

using namespace tilesim::args;

// A stream that skips the read of a tile which its place in the buffer still holds.
class Input {
 public:
  FORCE_INLINE Input(const Stream& stream, const LineShare& share)
      : tiles_(stream, share),
        block_(stream.block),
        slots_(stream.slots),
        place_(block_ > 1 ? share.first_line * stream.tiles_per_line % block_ : 0),
        reads_left_(slots_) {}

  FORCE_INLINE const Stream& following() const { return tiles_.following(); }

  FORCE_INLINE void start_read(uint32_t cb) {
    const uint32_t page = tiles_.next_page();
    cb_reserve_back(cb, 1);
    if (block_ == 1 || is_new()) tiles_.tensor().read_page(page, get_write_ptr(cb));
  }

 private:
  FORCE_INLINE bool is_new() {
    if (place_++ == block_) {
      place_ = 1;
      reads_left_ = slots_;
    }
    if (reads_left_ == 0) return false;
    --reads_left_;
    return true;
  }

  TileStream tiles_;
  uint32_t block_, slots_;
  uint32_t place_;  // in the block
  uint32_t reads_left_;
};

// Inputs have no default state, so each is constructed in place.
union InputSlot {
  InputSlot() {}
  Input input;
};

FORCE_INLINE void read_step(InputSlot* inputs, uint32_t streams) {
  for (uint32_t cb = 0, rest = streams; rest != 0; ++cb, rest >>= 1) {
    if (rest & 1) inputs[cb].input.start_read(cb);
  }
  noc_async_read_barrier();
  for (uint32_t cb = 0, rest = streams; rest != 0; ++cb, rest >>= 1) {
    if (rest & 1) cb_push_back(cb, 1);
  }
}

}  // namespace

void kernel_main() {
  const auto share = own_arguments<LineShare>();
  const auto& schedule = common_arguments<ReadSchedule>();
  InputSlot inputs[kMaxStreams];
  uint32_t moving = 0;
  const auto* stream = reinterpret_cast<const Stream*>(&schedule + 1);
  for (uint32_t cb = 0; cb < schedule.streams; ++cb) {
    if (stream->is_backed) {
      cb_reserve_back(cb, share.lines);
      cb_push_back(cb, share.lines);
    } else {
      moving |= 1 << cb;
    }
    stream = &(new (&inputs[cb].input) Input(*stream, share))->following();
  }
  if (moving == 0) return;

  const ReadPass* const end = schedule.pass + schedule.passes;
  for (uint32_t line = 0; line < share.lines; ++line) {
    for (const ReadPass* pass = schedule.pass; pass != end; ++pass) {
      const uint32_t streams = pass->streams & moving;
      for (uint32_t left = streams != 0 ? pass->tiles : 0; left > 0; --left) read_step(inputs, streams);
    }
  }
}
