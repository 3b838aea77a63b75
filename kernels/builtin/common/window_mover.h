// Carries the windows of args/retile.h between a tensor and a circular buffer.
#pragma once

#include "args/retile.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"
#include "common/element_runs.h"

namespace tilesim::builtin {

inline constexpr uint32_t kNoMatrix = UINT32_MAX;

struct Unit {
  uint32_t matrix, down, across;
};

// The part of a window's strip that lies within its matrix, in values.
struct Strip {
  uint32_t address;
  uint32_t first_row, rows, first_column, columns;
};

template <bool kWrites>
class WindowMover {
 public:
  template <class Visitor>
  void for_each_unit(const Visitor& visit) const {
    const uint32_t first = get_arg_val<uint32_t>(0), down = retile_.units_down, across = retile_.units_across;
    Unit unit{first / across / down, first / across % down, first % across};
    for (uint32_t left = get_arg_val<uint32_t>(1); left > 0; --left) {
      visit(unit);
      if (++unit.across < across) continue;
      unit.across = 0;
      if (++unit.down < down) continue;
      unit.down = 0;
      ++unit.matrix;
    }
  }

  // That of the source, for one of the output. There may be none.
  uint32_t source_matrix(uint32_t matrix) const {
    uint32_t source = retile_.first_matrix;
    for (const args::MatrixAxis* axis = axes(); axis != axes() + retile_.matrix_axes; matrix /= axis++->size) {
      const uint32_t index = matrix % axis->size;
      if (!axis->map.covers(index)) return kNoMatrix;
      source += axis->map.offset_of(index);
    }
    return source;
  }

  template <class Visitor>
  void for_each_strip(const Unit& unit, uint32_t address, const Visitor& visit) const {
    const int32_t left = windows_.first_column + static_cast<int32_t>(unit.across) * windows_.column_step;
    const int32_t right = left + static_cast<int32_t>(windows_.across);
    const uint32_t first = left < 0 ? 0 : left, end = smaller(right < 0 ? 0 : right, windows_.group_tiles);
    if (first >= end) return;
    const uint32_t group_bytes = windows_.across * tile_bytes_, groups = windows_.groups;
    address += (first - left) * (windows_.tiled ? tile_bytes_ : tile_bytes_ / kSide);
    // Above the matrix, this wraps round to a large number.
    uint32_t strip = windows_.first_row + unit.down * windows_.row_step;
    for (uint32_t i = 0; i < windows_.down; ++i, ++strip, address += groups * group_bytes) {
      if (strip >= strips_) continue;
      const uint32_t rows = smaller(kSide, windows_.rows - strip * kSide);
      for (uint32_t group = 0; group < groups; ++group) {
        const uint32_t column = (group * windows_.group_tiles + first) * kSide;
        visit(Strip{address + group * group_bytes, strip * kSide, rows, column,
                    smaller((end - first) * kSide, windows_.columns - column)});
      }
    }
  }

  void move(uint32_t matrix, const Strip& strip) const {
    windows_.tiled ? move_tiles(matrix, strip) : move_rows(matrix, strip);
  }

  // Starts reading the tile that holds the strip's `column`.
  void read_tile(uint32_t matrix, const Strip& strip, uint32_t column, uint32_t address) const {
    pages_.read_page(first_tile(matrix, strip) + column / kSide, address);
  }

 private:
  FORCE_INLINE uint32_t first_tile(uint32_t matrix, const Strip& strip) const {
    return (matrix * strips_ + strip.first_row / kSide) * windows_.groups * windows_.group_tiles +
           strip.first_column / kSide;
  }

  const args::MatrixAxis* axes() const { return reinterpret_cast<const args::MatrixAxis*>(&retile_ + 1); }

  FORCE_INLINE void transfer(uint32_t page, uint32_t offset, uint32_t address, uint32_t bytes) const {
    const uint64_t remote = pages_.get_noc_addr(page, offset);
    kWrites ? noc_async_write(address, remote, bytes) : noc_async_read(remote, address, bytes);
  }

  FORCE_INLINE void move_tiles(uint32_t matrix, const Strip& strip) const {
    const uint32_t bytes = used_tile_bytes(size_, strip.rows, kSide);
    uint32_t page = first_tile(matrix, strip), address = strip.address, left = strip.columns;
    for (; left >= kSide; left -= kSide, address += tile_bytes_) transfer(page++, 0, address, bytes);
    if (left > 0) transfer(page, 0, address, used_tile_bytes(size_, strip.rows, left));
  }

  FORCE_INLINE void move_rows(uint32_t matrix, const Strip& strip) const {
    const uint32_t columns = windows_.columns, pitch = windows_.across * kSide, width = windows_.page_width;
    // Rows that follow each other at both ends are one run.
    const bool is_dense = strip.columns == columns && pitch == columns && width != columns;
    const uint32_t runs = is_dense ? 1 : strip.rows, length = is_dense ? strip.rows * columns : strip.columns;
    const uint32_t first = (matrix * windows_.rows + strip.first_row) * columns + strip.first_column;
    uint32_t address = strip.address;
    if (width == columns) {
      for (uint32_t page = first / width, end = page + runs; page != end; ++page, address += pitch * size_) {
        transfer(page, strip.first_column * size_, address, length * size_);
      }
      return;
    }
    for (uint32_t run = 0; run < runs; ++run, address += pitch * size_) {
      uint32_t page = (first + run * columns) / width, inside = first + run * columns - page * width;
      for (uint32_t done = 0; done < length; done += width - inside, inside = 0) {
        transfer(page++, inside * size_, address + done * size_, smaller(length - done, width - inside) * size_);
      }
    }
  }

  const args::RetileArgs& retile_ = common_arguments<args::RetileArgs>();
  const args::Windows windows_ = kWrites ? retile_.output : retile_.source;
  const AnyTensor pages_{reinterpret_cast<uintptr_t>(axes() + retile_.matrix_axes)};
  const uint32_t size_ = retile_.value_bytes, tile_bytes_ = size_ * abi::kTileValues;
  const uint32_t strips_ = (windows_.rows + kSide - 1) / kSide;
};

}  // namespace tilesim::builtin
