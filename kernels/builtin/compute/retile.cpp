// Takes each window through its passes. A pass copies, transposes or tilizes tiles into Dst, and packs them as tiles
// or as rows; rows that are packed at one place and tilized from another have moved.
#include "args/retile.h"

#include "common/argument_structs.h"
#include "tilesim/extensions.h"

using namespace tilesim::args;
using tilesim::abi::kTileSide;

namespace {

// The places of a pass's tiles, row by row.
class Cursor {
 public:
  Cursor(const TilePlaces& places, uint32_t across)
      : line_(places.first),
        step_(places.across_step),
        to_next_row_(places.down_step - across * places.across_step),
        across_(across),
        left_(across) {}

  uint32_t next() {
    const uint32_t line = line_;
    line_ += step_;
    if (--left_ == 0) line_ += to_next_row_, left_ = across_;
    return line;
  }

 private:
  uint32_t line_, step_, to_next_row_, across_, left_;
};

void unpack(const RetilePass& pass, uint32_t buffer, Cursor& from, uint32_t tiles) {
  if (pass.from.pitch != 0) {
    for (uint32_t dst = 0; dst < tiles; ++dst) tilize_tile(buffer, from.next(), pass.from.pitch, dst);
  } else if (pass.transposes) {
    for (uint32_t dst = 0; dst < tiles; ++dst) transpose_tile(buffer, from.next() / kTileSide, dst);
  } else {
    for (uint32_t dst = 0; dst < tiles; ++dst) copy_tile(buffer, from.next() / kTileSide, dst);
  }
}

void pack(const RetilePass& pass, uint32_t buffer, Cursor& to, uint32_t tiles, uint32_t line_bytes) {
  if (const uint32_t row_bytes = pass.to.pitch * line_bytes) {
    for (uint32_t dst = 0; dst < tiles; ++dst) pack_rows(dst, 1, buffer, to.next() * line_bytes, row_bytes);
  } else {
    for (uint32_t dst = 0; dst < tiles; ++dst) pack_tile<true>(dst, buffer, to.next() / kTileSide);
  }
}

void begin(const RetilePass& pass, uint32_t input, uint32_t output) {
  if (pass.from.pitch != 0) {
    tilize_init_short(input, pass.from.pitch, output);
  } else {
    pass.transposes ? transpose_init(input) : copy_tile_init(input);
  }
  if (pass.to.pitch != 0) pack_untilize_dest_init(output);
}

void end(const RetilePass& pass, uint32_t input, uint32_t output) {
  if (pass.from.pitch != 0) tilize_uninit(input, output);
  if (pass.to.pitch != 0) pack_untilize_uninit(output);
}

void run(const RetileArgs& retile, const RetilePass pass, uint32_t input, uint32_t output) {
  const uint32_t window = retile.window_tiles, most = retile.dst_tiles, line_bytes = retile.value_bytes * kTileSide;
  Cursor from(pass.from, pass.across), to(pass.to, pass.across);
  begin(pass, input, output);
  cb_wait_front(input, window);
  cb_reserve_back(output, window);
  for (uint32_t left = pass.down * pass.across; left > 0;) {
    const uint32_t tiles = left < most ? left : most;
    tile_regs_acquire();
    unpack(pass, input, from, tiles);
    tile_regs_commit();
    tile_regs_wait();
    pack(pass, output, to, tiles, line_bytes);
    tile_regs_release();
    left -= tiles;
  }
  cb_pop_front(input, window);
  cb_push_back(output, window);
  end(pass, input, output);
}

}  // namespace

void kernel_main() {
  const auto& retile = common_arguments<RetileArgs>();
  const auto* passes = reinterpret_cast<const RetilePass*>(&retile + 1);
  const uint32_t count = retile.passes;
  compute_kernel_hw_startup(kRetileInput, kRetileOutput);
  for (uint32_t units = get_arg_val<uint32_t>(1); units > 0; --units) {
    for (uint32_t i = 0, input = kRetileInput; i < count; ++i) {
      const uint32_t output = i + 1 == count ? kRetileOutput : kRetileCanvas + i % 2;
      run(retile, passes[i], input, output);
      input = output;
    }
  }
}
