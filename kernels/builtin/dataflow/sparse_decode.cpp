// Builds the tiles of a sparse tensor: all of them, which makes it dense, or only those that hold something, with the
// positions and coordinates that make those a matrix of 32x32 blocks.
#include "common/level_walker.h"
#include "common/scalar_worker.h"
#include "common/zero_fill.h"

using namespace tilesim::sparse;
using tilesim::abi::kL1Alignment;
using tilesim::abi::kTileSide;
using tilesim::abi::kTileValues;
using tilesim::block_product::clipped;
using tilesim::builtin::at;
using tilesim::builtin::ScalarWorker;

namespace {

// Both workers write on the NoC that suits DRAM.
constexpr uint8_t kWriteNoc = 1;

LevelWalker walker;
bool is_filled[kMostPieceTiles];

class Decoder {
 public:
  Decoder(ArgumentReader common, const ScalarWorker& worker)
      : args_(*common.take<Decode>()),
        index_(walker.open(common, worker.memory)),
        slots_(index_ + kDecodeIndexBytes),
        tiles_(take_pages(common)),
        others_(common),
        next_tile_(at<DecodeShare>(get_arg_addr(sizeof(tilesim::args::ScalarShare) / 4))->first_tile) {}

  void run(uint32_t first_unit, uint32_t end_unit) {
    if (first_unit < end_unit && needs_zeros()) zero_fill(slots_, args_.piece_tiles * tiles_.page_bytes());
    for (uint32_t unit = first_unit; unit < end_unit; ++unit) {
      const uint32_t band = unit / args_.pieces, first = unit % args_.pieces * args_.piece_tiles;
      const uint32_t row = band % args_.bands * kTileSide,
                     count = clipped(first, args_.piece_tiles, args_.column_tiles);
      noc_async_read_barrier();
      build({band / args_.bands, row, clipped(row, kTileSide, args_.rows), first * kTileSide,
             clipped(first * kTileSide, count * kTileSide, args_.columns)});
      noc_async_read_barrier();
      args_.keeps_empty ? write_all(band * args_.column_tiles + first, count) : write_filled(band, first, count);
      noc_async_writes_flushed(kWriteNoc);
      if (unit + 1 < end_unit) clear(count);
    }
    noc_async_write_barrier(kWriteNoc);
  }

 private:
  bool needs_zeros() const { return args_.keeps_empty || !walker.visits_blocks(); }
  uint32_t slot(uint32_t tile) const { return slots_ + tile * tiles_.page_bytes(); }

  void build(const Rectangle& piece) {
    if (walker.visits_blocks()) return copy_blocks(piece);
    switch (args_.value_bytes) {
      case 1:
        return scatter<uint8_t>(piece);
      case 2:
        return scatter<uint16_t>(piece);
      case 4:
        return scatter<uint32_t>(piece);
      default:
        return scatter<uint64_t>(piece);
    }
  }

  template <class Word>
  void scatter(const Rectangle& piece) {
    walker.walk(piece, [slots = at<Word>(slots_)](uint32_t row, uint32_t column, uint32_t value)
                           __attribute__((always_inline)) {
                             const Word word = *at<Word>(value);
                             const uint32_t tile = column / kTileSide;
                             if (word == 0) return;
                             slots[tile * kTileValues + tilesim::abi::tile_index(row, column % kTileSide)] = word;
                             is_filled[tile] = true;
                           });
  }

  void copy_blocks(const Rectangle& piece) {
    walker.walk(piece, [this](uint32_t, uint32_t column, uint32_t page) {
      walker.values().read_page(page, slot(column / kTileSide));
      is_filled[column / kTileSide] = true;
    });
  }

  void write_tile(uint32_t page, uint32_t source) const {
    noc_async_write(source, tiles_.get_noc_addr(page), tiles_.page_bytes(), kWriteNoc);
  }

  void write_all(uint32_t first_page, uint32_t count) const {
    for (uint32_t i = 0; i < count; ++i) write_tile(first_page + i, slot(i));
  }

  // A write's two ends must agree in their low address bits.
  static void write_index(const AnyTensor& array, uint32_t index, uint32_t word, uint32_t staging) {
    const uint32_t offset = index * 4, source = staging + offset % kL1Alignment;
    *at<volatile uint32_t>(source) = word;
    noc_async_write(source, array.get_noc_addr(offset / array.page_bytes(), offset % array.page_bytes()), 4, kWriteNoc);
  }

  void write_filled(uint32_t band, uint32_t first, uint32_t count) {
    const AnyTensor positions(others_.address()), coordinates(positions.end());
    const uint32_t first_tile = next_tile_, staging = index_ + 2 * kL1Alignment;
    for (uint32_t i = 0; i < count; ++i) {
      if (!is_filled[i]) continue;
      write_tile(next_tile_, slot(i));
      write_index(coordinates, next_tile_, first + i, staging + (next_tile_ / 4 - first_tile / 4) * kL1Alignment);
      ++next_tile_;
    }
    if (band == 0 && first == 0) write_index(positions, 0, 0, index_);
    if (first + count == args_.column_tiles) write_index(positions, band + 1, next_tile_, index_ + kL1Alignment);
  }

  void clear(uint32_t count) const {
    for (uint32_t i = 0; i < count; ++i) {
      if (is_filled[i] && needs_zeros()) zero_fill(slot(i), tiles_.page_bytes());
      is_filled[i] = false;
    }
  }

  const Decode args_;
  const uint32_t index_;
  const uint32_t slots_;
  const AnyTensor tiles_;
  const ArgumentReader others_;
  uint32_t next_tile_;
};

}  // namespace

void kernel_main() {
  const ScalarWorker worker;
  Decoder(ArgumentReader(get_common_arg_addr(0)), worker).run(worker.first_unit, worker.end_unit);
}
