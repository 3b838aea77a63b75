// What kernels put into DPRINT besides plain values.
#pragma once

#include "tilesim/debug.h"

#define TILESIM_PRINTED(name, parameter, item, word) \
  TILESIM_API constexpr tilesim::Printed name(parameter) { return {tilesim::abi::PrintItem::item, word}; }
TILESIM_PRINTED(ENDL, , Character, '\n')
TILESIM_PRINTED(HEX, , Base, 16)
TILESIM_PRINTED(OCT, , Base, 8)
TILESIM_PRINTED(DEC, , Base, 10)
TILESIM_PRINTED(FIXED, , Fixed, true)
TILESIM_PRINTED(DEFAULTFLOAT, , Fixed, false)
TILESIM_PRINTED(SETW, uint32_t width, Width, width)
TILESIM_PRINTED(SETPRECISION, uint32_t digits, Precision, digits)
TILESIM_PRINTED(U32, uint32_t value, Unsigned, value)
TILESIM_PRINTED(F32, float value, Float, __builtin_bit_cast(uint32_t, value))
TILESIM_PRINTED(BF16, uint16_t bits, Float, uint32_t{bits} << 16)
TILESIM_PRINTED(bf16_t, uint16_t bits, Float, uint32_t{bits} << 16)
#undef TILESIM_PRINTED

// Rows h0 to h1 and columns w0 to w1, the ends left out, in steps of hs and ws.
struct SliceRange {
  uint8_t h0, h1, hs, w0, w1, ws;
  static constexpr SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
  static constexpr SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
  static constexpr SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
  static constexpr SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
  static constexpr SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
  static constexpr SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

enum dprint_tslice_cb_t : bool { TSLICE_OUTPUT_CB, TSLICE_INPUT_CB };
enum dprint_tslice_ptr_t : bool { TSLICE_WR_PTR, TSLICE_RD_PTR };

// Part of a tile in a circular buffer: at the read pointer on the unpack hart, and the write pointer on the pack hart.
class TileSlice {
 public:
  TILESIM_API TileSlice(uint8_t cb, int tile, SliceRange range, bool break_rows = true, bool untilize = true)
      : TileSlice(cb, tile, range, TSLICE_INPUT_CB, dprint_tslice_ptr_t(!tilesim::kIsPack), break_rows, untilize) {}
  TILESIM_API TileSlice(uint8_t cb, int tile, SliceRange range, dprint_tslice_cb_t, dprint_tslice_ptr_t pointer,
                        bool break_rows = true, bool untilize = true)
      : range_(range), format_(get_dataformat(cb)), break_rows_(break_rows), untilize_(untilize) {
    const LocalCBInterface& own = get_local_cb_interface(cb);
    address_ = ((pointer ? own.fifo_rd_ptr : own.fifo_wr_ptr) + tile * own.fifo_page_size) << cb_addr_shift;
  }

  TILESIM_API void print_to(const tilesim::Printer& printer) const {
    if (tilesim::kIsMath) return;  // it has no view of the buffers
    for (uint32_t row = range_.h0; row < range_.h1; row += range_.hs) {
      for (uint32_t column = range_.w0; column < range_.w1; column += range_.ws) {
        if (column != range_.w0) printer << ' ';
        print_value(printer, untilize_ ? tilesim::abi::tile_index(row, column) : row * 32 + column);
      }
      printer << (break_rows_ ? '\n' : ' ');
    }
  }

 private:
  template <class T>
  TILESIM_API T value(uint32_t index) const {
    return reinterpret_cast<volatile T*>(address_)[index];
  }

  TILESIM_API void print_value(const tilesim::Printer& printer, uint32_t index) const {
    using enum DataFormat;
    if (format_ == Float16_b) return void(printer << BF16(value<uint16_t>(index)));
    if (format_ == Float32) return void(printer << value<float>(index));
    if (format_ == Int32) return void(printer << value<int32_t>(index));
    if (format_ == UInt32) return void(printer << value<uint32_t>(index));
    if (format_ == UInt16) return void(printer << value<uint16_t>(index));
    if (format_ == UInt8) return void(printer << value<uint8_t>(index));
    printer << '?';
  }

  uint32_t address_;
  SliceRange range_;
  DataFormat format_;
  bool break_rows_, untilize_;
};
#define TSLICE(...) TileSlice(__VA_ARGS__)

namespace tilesim {

template <class Stored, class Shown>
TILESIM_API void print_pages(uint32_t address, uint32_t page_values, uint32_t pages, uint32_t first, Shown shown) {
  const auto* values = reinterpret_cast<volatile Stored*>(address) + first * page_values;
  for (uint32_t page = first; page < first + pages; ++page) {
    DPRINT << page << ':';
    for (uint32_t i = 0; i < page_values; ++i) DPRINT << ' ' << shown(*values++);
    DPRINT << '\n';
  }
}

}  // namespace tilesim

namespace tt::data_movement::common {
TILESIM_API void print_bf16_pages(uint32_t address, uint32_t page_values, uint32_t pages, uint32_t first = 0) {
  tilesim::print_pages<uint16_t>(address, page_values, pages, first, BF16);
}
TILESIM_API void print_f32_pages(uint32_t address, uint32_t page_values, uint32_t pages, uint32_t first = 0) {
  tilesim::print_pages<float>(address, page_values, pages, first, F32);
}
TILESIM_API void print_u8_pages(uint32_t address, uint32_t page_values, uint32_t pages, uint32_t first = 0) {
  tilesim::print_pages<uint8_t>(address, page_values, pages, first, U32);
}
}  // namespace tt::data_movement::common

namespace tt::compute::common {
TILESIM_API void print_tile_rows(uint32_t cb, uint8_t rows = 32, uint32_t tile = 0, bool untilize = false) {
  DPRINT << TileSlice(cb, tile, {0, rows, 1, 0, 32, 1}, true, untilize);
}
TILESIM_API void print_full_tile(uint32_t cb, uint32_t tile = 0, bool untilize = false) {
  print_tile_rows(cb, 32, tile, untilize);
}
}  // namespace tt::compute::common

TILESIM_REFUSED_CALL(dprint_tensix_dest_reg)
