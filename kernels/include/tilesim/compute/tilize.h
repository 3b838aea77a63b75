// Between rows and tiles. The block calls take Dst for themselves.
#pragma once

#include "tilesim/compute/copy.h"

namespace tilesim {

// Writes `tiles` Dst tiles side by side into rows that are `row_bytes` apart, `offset` bytes past the write pointer.
TILESIM_API void pack_rows(uint32_t first_dst, uint32_t tiles, uint32_t cb, uint32_t offset, uint32_t row_bytes,
                           uint32_t rows = abi::kTileSide, uint32_t columns = abi::kTileSide) {
  if constexpr (kIsPack) {
    const uint32_t step = tile_row_bytes(cb) * columns / abi::kTileSide;
    for (uint32_t i = 0; i < tiles; ++i) {
      trap<Trap::PackUntilize>(first_dst + i, cb, offset + i * step, row_bytes, rows, columns);
    }
  }
}

// One row of `width` tiles, `at_once` at a time through Dst, into 32 rows `offset` bytes past the write pointer.
TILESIM_API void untilize_row(uint32_t input, uint32_t width, uint32_t at_once, uint32_t output, uint32_t offset = 0) {
  const uint32_t tile_row = tile_row_bytes(output);
  for (uint32_t first = 0; first < width; first += at_once) {
    const uint32_t tiles = width - first < at_once ? width - first : at_once;
    ckernel::tile_regs_acquire();
    ckernel::copy_block(input, first, 0, tiles);
    ckernel::tile_regs_commit();
    ckernel::tile_regs_wait();
    pack_rows(0, tiles, output, offset + first * tile_row, width * tile_row);
    ckernel::tile_regs_release();
  }
}

}  // namespace tilesim

namespace ckernel {

TILESIM_API void tilize_init_short(uint32_t /*input*/, uint32_t /*width*/, uint32_t /*output*/) {
  tilesim::datacopy_init(tilesim::ComputeOp::Tilize);
}
TILESIM_API void tilize_init(uint32_t input, uint32_t width, uint32_t output) {
  if (tilesim::kApi059) tilesim::configure_hardware(input, input, output);
  tilize_init_short(input, width, output);
}
TILESIM_API void tilize_init_short_with_dt(uint32_t old_input, uint32_t input, uint32_t width, uint32_t output) {
  reconfig_data_format_srca(old_input, input);
  tilize_init_short(input, width, output);
}

TILESIM_API void tilize_block(uint32_t input, uint32_t width, uint32_t output, uint32_t first_input = 0,
                              uint32_t first_output = 0) {
  for (uint32_t column = 0; column < width; ++column) {
    tilesim::on_unpack<tilesim::Trap::UnpackTilize>(input, first_input, column, width);
    tile_regs_acquire();
    tilesim::on_math<tilesim::Trap::MathCopy>(0, tilesim::abi::Broadcast::None);
    tile_regs_commit();
    tile_regs_wait();
    pack_tile<!tilesim::kApi059>(0, output, first_output + column);
    tile_regs_release();
  }
}

TILESIM_API void tilize_uninit(uint32_t /*input*/, uint32_t /*output*/ = tt::c_16) {
  tilesim::init_unpack(tilesim::ComputeOp::None);
}
TILESIM_API void tilize_uninit_with_dt(uint32_t old_input, uint32_t input, uint32_t output) {
  tilize_uninit(old_input, output);
  reconfig_data_format_srca(old_input, input);
}

// Today's faster tilize has the same effect as the plain one, and here the same cycles.
TILESIM_API void fast_tilize_init(uint32_t input, uint32_t width, uint32_t output) {
  tilize_init_short(input, width, output);
}
TILESIM_API void fast_tilize_init_skip_remap(uint32_t input, uint32_t width, uint32_t output) {
  fast_tilize_init(input, width, output);
}
TILESIM_API void fast_tilize_init_with_dt(uint32_t input, uint32_t width, uint32_t output) {
  reconfig_data_format(input, input);
  fast_tilize_init(input, width, output);
}
TILESIM_API void fast_tilize_block(uint32_t input, uint32_t width, uint32_t output, uint32_t first_input = 0,
                                   uint32_t first_output = 0) {
  tilize_block(input, width, output, first_input, first_output);
}
TILESIM_API void fast_tilize_uninit(uint32_t input, uint32_t output, uint32_t /*width*/ = 0) {
  tilize_uninit(input, output);
}

TILESIM_API void untilize_init_short(uint32_t /*input*/) {
  tilesim::datacopy_init(tilesim::ComputeOp::Untilize);
  tilesim::init_pack(tilesim::ComputeOp::Untilize);
}
TILESIM_API void untilize_init(uint32_t input) { untilize_init_short(input); }
TILESIM_API void untilize_init(uint32_t input, uint32_t output) {
  tilesim::configure_hardware(input, input, output);
  untilize_init_short(input);
}

// The packer lays the rows out here, where on silicon the unpacker does. Like pack_tile, it goes on where the last call
// since the push ended.
template <int kAtOnce = 1>
TILESIM_API void untilize_block(uint32_t input, uint32_t width, uint32_t output) {
  LocalCBInterface& cb = get_local_cb_interface(output);
  tilesim::untilize_row(input, width, kAtOnce, output, cb.fifo_wr_tile_ptr << cb_addr_shift);
  if (tilesim::kIsPack) cb.fifo_wr_tile_ptr += width * cb.fifo_page_size;
}
TILESIM_API void untilize_uninit(uint32_t /*input*/) {
  tilesim::init_unpack(tilesim::ComputeOp::None);
  tilesim::init_pack(tilesim::ComputeOp::None);
}

// A row of kFullWidth tiles is packed in blocks of kBlockWidth.
#define TILESIM_WIDTHS uint32_t kBlockWidth = 8, uint32_t kFullWidth = kBlockWidth

template <TILESIM_WIDTHS, auto... kOptions>
TILESIM_API void pack_untilize_dest_init(uint32_t output, uint32_t /*face_rows*/ = 16, uint32_t /*faces*/ = 4) {
  pack_reconfig_data_format(output);
  tilesim::init_pack(tilesim::ComputeOp::Untilize);
}

template <TILESIM_WIDTHS, bool kDiagonal = false, bool kNarrow = false, uint32_t kRowValues = TILE_C_DIM,
          uint32_t kFirstDst = 0, bool kDense = false>
TILESIM_API void pack_untilize_dest(uint32_t output, uint32_t tile_rows = 1, uint32_t block = 0,
                                    uint32_t face_rows = 16, uint32_t faces = 4, uint32_t first_dst = 0) {
  TILESIM_REFUSE_IF(kDiagonal || kDense, "a diagonal or dense pack_untilize_dest");
  const uint32_t rows = faces > 2 ? 2 * face_rows : face_rows;
  TILESIM_REFUSE_IF(faces > 2 && face_rows != FACE_R_DIM, "pack_untilize_dest of four short faces");
  const uint32_t columns = kNarrow ? kRowValues : faces > 1 ? TILE_C_DIM : FACE_C_DIM;
  const uint32_t tile_row = tilesim::tile_row_bytes(output) * columns / TILE_C_DIM;
  const uint32_t page = get_local_cb_interface(output).fifo_page_size << cb_addr_shift;
  for (uint32_t row = 0; row < tile_rows; ++row) {
    tilesim::pack_rows(kFirstDst + first_dst + row * kBlockWidth, kBlockWidth, output,
                       row * kFullWidth * page + block * kBlockWidth * tile_row, kFullWidth * tile_row, rows, columns);
  }
}

template <TILESIM_WIDTHS>
TILESIM_API void pack_untilize_init_short(uint32_t input, uint32_t output) {
  copy_tile_init(input);
  pack_untilize_dest_init<kBlockWidth, kFullWidth>(output);
}

template <TILESIM_WIDTHS>
TILESIM_API void pack_untilize_init(uint32_t input, uint32_t output) {
  if (tilesim::kApi059) tilesim::configure_hardware(input, input, output);
  pack_untilize_init_short<kBlockWidth, kFullWidth>(input, output);
}

template <TILESIM_WIDTHS>
TILESIM_API void pack_untilize_block(uint32_t input, uint32_t tile_rows, uint32_t output, uint32_t block = 0) {
  for (uint32_t row = 0; row < tile_rows; ++row) {
    tile_regs_acquire();
    copy_block(input, 0, 0, kBlockWidth);
    tile_regs_commit();
    tile_regs_wait();
    pack_untilize_dest<kBlockWidth, kFullWidth>(output, 1, block);
    tile_regs_release();
  }
}

TILESIM_API void pack_untilize_uninit(uint32_t /*output*/ = tt::c_16) { tilesim::init_pack(tilesim::ComputeOp::None); }

template <TILESIM_WIDTHS, auto... kOptions>
TILESIM_API void pack_untilize_dst_init_short(uint32_t output, uint32_t face_rows = 16, uint32_t faces = 4) {
  pack_untilize_dest_init<kBlockWidth, kFullWidth>(output, face_rows, faces);
}

template <TILESIM_WIDTHS, auto... kOptions>
TILESIM_API void pack_untilize_dst(uint32_t output, uint32_t tile_rows = 1, uint32_t block = 0, uint32_t face_rows = 16,
                                   uint32_t faces = 4) {
  pack_untilize_dest<kBlockWidth, kFullWidth, kOptions...>(output, tile_rows, block, face_rows, faces);
}

#undef TILESIM_WIDTHS

}  // namespace ckernel
