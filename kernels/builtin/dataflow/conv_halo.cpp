// Fills a core's slab with the input pixels that its outputs see, wherever they lie, and with zeros for the padding.
#include "args/conv.h"
#include "common/any_tensor.h"
#include "common/block_walk.h"
#include "common/zero_fill.h"

using namespace tilesim::conv;
using tilesim::block_product::ArgumentReader;
using tilesim::block_product::clipped;

namespace {

// The channels of one plane that lie in one column of the input's pages.
struct Piece {
  uint32_t page_column;
  uint32_t page_offset;
  uint32_t bytes;
};

class Halo {
 public:
  Halo(ArgumentReader common, ArgumentReader own)
      : args_(*common.take<HaloArgs>()),
        slab_(*common.take<uint32_t>()),
        input_(common.address()),
        core_(*own.take<HaloCoreArgs>()),
        zero_runs_(own.take<ZeroRun>(core_.zero_runs)),
        copy_runs_(own.take<CopyRun>(core_.copy_runs)) {}

  void run() {
    for (uint32_t plane = 0; plane < core_.planes; ++plane) {
      const uint32_t address = slab_ + plane * core_.plane_bytes;
      const uint32_t first = core_.first_byte + plane * args_.plane_pixel_bytes;
      const uint32_t bytes = clipped(first, args_.plane_pixel_bytes, args_.input_pixel_bytes);
      if (bytes < args_.plane_pixel_bytes) {
        zero_fill(address, core_.plane_bytes);
        noc_async_read_barrier();
      } else {
        for (uint32_t i = 0; i < core_.zero_runs; ++i) zero_fill(address + zero_runs_[i].offset, zero_runs_[i].bytes);
      }
      for (uint32_t done = 0; done < bytes;) {
        const uint32_t page_offset = (first + done) % input_.page_bytes();
        const Piece piece{(first + done) / input_.page_bytes(), page_offset,
                          clipped(page_offset, bytes - done, input_.page_bytes())};
        for (uint32_t i = 0; i < core_.copy_runs; ++i) copy(piece, copy_runs_[i], address + done);
        done += piece.bytes;
      }
    }
    noc_async_read_barrier();
  }

 private:
  FORCE_INLINE void copy(const Piece& piece, const CopyRun run, uint32_t plane) {
    if (args_.shard_pixels != 0) return copy_from_shards(piece, run, plane + run.offset);
    if (args_.page_pixels != 0 && piece.bytes == args_.input_pixel_bytes && piece.bytes == args_.plane_pixel_bytes) {
      return copy_from_pages(run, plane + run.offset);
    }
    if (args_.staging_align != 0) return copy_staged(piece, run, plane + run.offset);
    read_pixels(piece, run.first_pixel, run.pixels, plane + run.offset, args_.plane_pixel_bytes);
  }

  FORCE_INLINE void read_pixels(const Piece& piece, uint32_t pixel, uint32_t pixels, uint32_t address, uint32_t step) {
    const uint32_t end = pixel + pixels, page_pixels = args_.page_pixels;
    for (; pixel < end && page_pixels == 0; ++pixel, address += step) {
      noc_async_read(input_.get_noc_addr(pixel, piece.page_offset), address, piece.bytes);
    }
    for (; pixel < end; ++pixel, address += step) {
      noc_async_read(place_in_page(pixel) + piece.page_offset, address, piece.bytes);
    }
  }

  FORCE_INLINE uint64_t place_in_page(uint32_t pixel) const {
    const uint32_t page = pixel / args_.page_pixels;
    return input_.get_noc_addr(page, (pixel - page * args_.page_pixels) * args_.input_pixel_bytes);
  }

  // Whole pixels.
  void copy_from_pages(const CopyRun& run, uint32_t address) {
    for (uint32_t pixel = run.first_pixel, end = pixel + run.pixels; pixel < end;) {
      const uint32_t pixels = clipped(pixel, args_.page_pixels - pixel % args_.page_pixels, end);
      noc_async_read(place_in_page(pixel), address, pixels * args_.input_pixel_bytes);
      pixel += pixels;
      address += pixels * args_.input_pixel_bytes;
    }
  }

  FORCE_INLINE void copy_strided(uint64_t source, uint32_t source_step, uint32_t address, uint32_t pixels,
                                 uint32_t bytes) {
    for (; pixels > 0; --pixels, source += source_step, address += args_.plane_pixel_bytes)
      noc_async_read(source, address, bytes);
  }

  void copy_from_shards(const Piece& piece, const CopyRun& run, uint32_t address) {
    const bool is_dense = piece.bytes == input_.page_stride() && piece.bytes == args_.plane_pixel_bytes;
    for (uint32_t pixel = run.first_pixel, end = pixel + run.pixels; pixel < end;) {
      const uint32_t pixels = clipped(pixel, args_.shard_pixels - pixel % args_.shard_pixels, end);
      const uint64_t source = input_.get_noc_addr(pixel * input_.page_columns() + piece.page_column, piece.page_offset);
      if (is_dense) {
        noc_async_read(source, address, pixels * piece.bytes);
      } else {
        copy_strided(source, input_.page_stride(), address, pixels, piece.bytes);
      }
      pixel += pixels;
      address += pixels * args_.plane_pixel_bytes;
    }
  }

  void copy_staged(const Piece& piece, const CopyRun& run, uint32_t address) {
    const uint32_t staging = get_write_ptr(kStaging) + piece.page_offset % args_.staging_align;
    for (uint32_t done = 0; done < run.pixels; done += kStagedPixels) {
      const uint32_t pixels = clipped(done, kStagedPixels, run.pixels);
      read_pixels(piece, run.first_pixel + done, pixels, staging, args_.staging_slot);
      noc_async_read_barrier();
      copy_strided(get_noc_addr(staging), args_.staging_slot, address + done * args_.plane_pixel_bytes, pixels,
                   piece.bytes);
      noc_async_read_barrier();
    }
  }

  const HaloArgs args_;
  const uint32_t slab_;
  const AnyTensor input_;
  const HaloCoreArgs core_;
  const ZeroRun* zero_runs_;
  const CopyRun* copy_runs_;
};

}  // namespace

void kernel_main() { Halo(ArgumentReader(get_common_arg_addr(0)), ArgumentReader(get_arg_addr(0))).run(); }
