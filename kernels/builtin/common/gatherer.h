// Brings pieces of source rows into the output block at hand.
//
// Whole tiles and aligned row-major runs go straight there over the NoC. For the rest, blocks of the source are
// fetched into slots in L1, where they stay for later output blocks, and the hart copies from them.
#pragma once

#include "common/output_blocks.h"

namespace tilesim::builtin {

// Evenly spaced rows or columns of a source.
struct Span {
  uint32_t first;
  int32_t step;
  uint32_t count;
};

class Gatherer {
 public:
  // All sources are tiled, or none.
  Gatherer(const OutputBlocks& output, bool from_tiles)
      : output_(output),
        gather_(output.gather),
        copy_runs_(choose_copy(gather_.value_bytes, gather_.output.tiled, from_tiles)),
        strip_shift_(from_tiles && !gather_.single_rows ? 5 : 0) {
    for (uint32_t i = 0; i < gather_.slots; ++i) slots_[i] = {kNoTag, 0, 0};
  }

  void select(const args::Table& source) {
    if (source.pages_at == source_.pages_at) return;
    source_ = source;
    pages_ = pages_at(source.pages_at);
    padding_rows_ = source.tiled && source.matrix_rows < source.rows ? -source.matrix_rows % kSide : 0;
    strips_ = (padded(source.rows - 1) >> strip_shift_) + 1;
  }

  // Fills the output block from `to_row` and `to_column` on, by the next finish().
  void copy(uint32_t to_row, uint32_t to_column, const Span& rows, Span columns) {
    if (is_whole_tiles(to_row, to_column, rows, columns)) return read_tiles(to_column, rows, columns);
    const uint32_t width = source_.block_width, stride = columns.step < 0 ? -columns.step : columns.step;
    while (columns.count > 0) {
      const uint32_t block = columns.first / width, inside = columns.first - block * width;
      const uint32_t beyond = columns.step < 0 ? inside : width - 1 - inside;
      const uint32_t count =
          stride == 0 ? columns.count : smaller(columns.count, (stride == 1 ? beyond : beyond / stride) + 1);
      copy_from_block(to_row, to_column, rows, block, {inside, count == 1 ? 1 : columns.step, count});
      to_column += count;
      columns.first += count * columns.step;
      columns.count -= count;
    }
  }

  void finish() {
    if (reading_) noc_async_read_barrier(kReadNoc);
    reading_ = false;
    copy_runs_(runs_, next_run_);
    next_run_ = runs_;
    ++batch_;
  }

 private:
  static constexpr uint32_t kNoTag = UINT32_MAX;

  struct Slot {
    uint32_t tag;
    uint16_t parts;  // a bit for each tile that has been fetched, or one for a row-major block
    uint16_t batch;  // the last whose runs read it
  };

  uint32_t padded(uint32_t row) const { return padding_rows_ ? row + row / source_.matrix_rows * padding_rows_ : row; }

  void read(uint32_t page, uint32_t offset, uint32_t to, uint32_t bytes) {
    noc_async_read(pages_.get_noc_addr(page, offset), to, bytes, kReadNoc);
    reading_ = true;
  }

  // What such tiles hold beyond the piece is padding, or is overwritten later.
  bool is_whole_tiles(uint32_t to_row, uint32_t to_column, const Span& rows, const Span& columns) const {
    if (to_row != 0 || !source_.tiled || !gather_.output.tiled || (to_column | columns.first) % kSide != 0)
      return false;
    if ((columns.step != 1 && columns.count > 1) || (rows.step != 1 && rows.count > 1)) return false;
    const uint32_t first = padded(rows.first);
    return first % kSide == 0 && padded(rows.first + rows.count - 1) < first + kSide;
  }

  void read_tiles(uint32_t to_column, const Span& rows, const Span& columns) {
    uint32_t page = padded(rows.first) / kSide * source_.page_columns + columns.first / kSide;
    uint32_t to = output_.buffer + to_column / kSide * gather_.tile_bytes;
    for (uint32_t done = 0; done < columns.count; done += kSide, to += gather_.tile_bytes) {
      read(page++, 0, to, used_tile_bytes(gather_, rows.count, columns.count - done));
    }
  }

  // `column` counts from the start of the row.
  void read_rows(uint32_t to, uint32_t to_pitch, const Span& rows, uint32_t column, uint32_t count) {
    const bool one_page = source_.page_columns == 1;
    const uint32_t offset = (one_page ? column : column % source_.page_width) * gather_.value_bytes;
    uint32_t page = rows.first * source_.page_columns + (one_page ? 0 : column / source_.page_width);
    for (uint32_t i = 0; i < rows.count; ++i, to += to_pitch, page += rows.step * source_.page_columns) {
      read(page, offset, to, count * gather_.value_bytes);
    }
  }

  // `columns` count from the start of the block.
  void copy_from_block(uint32_t to_row, uint32_t to_column, const Span& rows, uint32_t block, const Span& columns) {
    const uint32_t size = gather_.value_bytes;
    if (!source_.tiled && !gather_.output.tiled && columns.step == 1 &&
        (to_column | columns.first) * size % args::kGatherAlignment == 0) {
      return read_rows(output_.row_address(to_row) + to_column * size, output_.row_address(1) - output_.buffer, rows,
                       block * source_.block_width + columns.first, columns.count);
    }
    const uint32_t last = columns.first + (columns.count - 1) * columns.step;
    const uint32_t parts =
        source_.tiled ? (2U << larger(columns.first, last) / kSide) - (1U << smaller(columns.first, last) / kSide) : 1;
    const uint32_t first_tag = source_.first_tag + block * strips_;
    const uint32_t row_scale = source_.tiled ? size : 0;
    Run run{0,
            0,
            static_cast<uint16_t>(to_column),
            static_cast<uint16_t>(columns.first),
            static_cast<uint16_t>(columns.count),
            static_cast<int16_t>(columns.step)};
    for (uint32_t i = 0, logical = rows.first; i < rows.count; ++i, logical += rows.step) {
      if (next_run_ == runs_ + kSide) finish();
      const uint32_t row = padded(logical), tag = first_tag + (row >> strip_shift_);
      if (slot_->tag != tag) find_slot(tag);
      if (parts & ~slot_->parts) fetch(logical, row, block, parts & ~slot_->parts);
      slot_->batch = batch_;
      run.to_row = output_.row_address(to_row + i);
      run.from_row = slot_address_ + row_offset_in_tile(row) * row_scale;
      *next_run_++ = run;
    }
  }

  // Slots are taken in turn, so blocks that are used over and over in the same order are found at the first try.
  void find_slot(uint32_t tag) {
    Slot* const end = slots_ + gather_.slots;
    Slot* slot = slot_;
    uint32_t tries = gather_.slots_searched;
    do {
      if (++slot == end) slot = slots_;
    } while (slot->tag != tag && --tries > 0);
    if (tries == 0) {
      slot = oldest_;
      if (++oldest_ == end) oldest_ = slots_;
      if (slot->batch == batch_) finish();
      slot->tag = tag;
      slot->parts = 0;
    }
    slot_ = slot;
    slot_address_ = output_.buffer + gather_.output_bytes + (slot - slots_) * gather_.slot_bytes;
  }

  [[gnu::noinline]] void fetch(uint32_t logical, uint32_t row, uint32_t block, uint32_t parts) {
    slot_->parts |= parts;
    uint32_t column = block * source_.block_width, to = slot_address_;
    if (!source_.tiled) {
      return read_rows(to, 0, {row, 0, 1}, column, smaller(source_.block_width, source_.columns - column));
    }
    const uint32_t strip_start = logical - row % kSide;
    const uint32_t rows = source_.matrix_rows - strip_start % source_.matrix_rows;
    for (; parts != 0; parts >>= 1, column += kSide, to += gather_.tile_bytes) {
      if ((parts & 1) == 0) continue;
      const uint32_t page = row / kSide * source_.page_columns + column / kSide, columns = source_.columns - column;
      if (!gather_.single_rows) {
        read(page, 0, to, used_tile_bytes(gather_, rows, columns));
        continue;
      }
      const uint32_t size = gather_.value_bytes, left = row_offset_in_tile(row) * size;
      const uint32_t right = left + abi::kFaceValues * size;
      read(page, left, to + left, kFace * size);
      if (columns > kFace) read(page, right, to + right, kFace * size);
    }
  }

  const OutputBlocks& output_;
  const args::GatherArgs& gather_;
  const CopyRuns copy_runs_;
  const uint32_t strip_shift_;  // a slot holds 2^this rows

  args::Table source_{};
  AnyTensor pages_ = pages_at(gather_.output.pages_at);
  uint32_t padding_rows_ = 0, strips_ = 0;

  Slot* slot_ = slots_;  // the last one used
  Slot* oldest_ = slots_;
  uint32_t slot_address_ = 0;
  Run* next_run_ = runs_;
  uint16_t batch_ = 1;
  bool reading_ = false;
  Run runs_[kSide];
  Slot slots_[args::kMostGatherSlots];
};

}  // namespace tilesim::builtin
