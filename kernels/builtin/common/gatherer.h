// Brings pieces of source rows into the output block at hand.
//
// Whole tiles and aligned row-major runs go straight there over the NoC. The rest is fetched into slots in L1, and
// the hart copies from those. Tiles stay in their slots, for the later output blocks that need their other rows.
#pragma once

#include "common/output_blocks.h"

namespace tilesim::builtin {

// Evenly spaced rows or columns of a source.
struct Span {
  uint32_t first;
  int32_t step;
  uint32_t count;

  uint32_t last() const { return first + (count - 1) * step; }
  uint32_t lowest() const { return step < 0 ? last() : first; }
  uint32_t highest() const { return step < 0 ? first : last(); }
};

class Gatherer {
 public:
  // A copy's rows go to every `to_step`th row of the output.
  explicit Gatherer(const OutputBlocks& output, uint32_t to_step = 1)
      : output_(output), gather_(output.gather), to_step_(to_step) {
    for (uint32_t i = 0; i < gather_.slots; ++i) slots_[i] = {kNoTag, 0, 0};
  }

  void select(const args::Table& source) {
    if (source.pages_at == source_.pages_at) return;
    source_ = source;
    pages_ = pages_at(source.pages_at);
    padding_rows_ = source.tiled && source.matrix_rows < source.rows ? -source.matrix_rows % kSide : 0;
    strips_ = source.rows / source.matrix_rows * ((source.matrix_rows + kSide - 1) / kSide);
    group_width_ = source.tiled ? source.block_width : source.page_width;
  }

  // Fills the output block from `to_row` and `to_column` on, by the next finish().
  [[gnu::noinline]] void copy(uint32_t to_row, uint32_t to_column, Span rows, const Span& columns) {
    while (rows.count > 0) {
      const Span even = evenly_padded(rows);
      copy_padded(to_row, to_column, even, columns);
      to_row += even.count * to_step_;
      rows.first += even.count * rows.step;
      rows.count -= even.count;
    }
  }

  // Whether the three calls below, which are much quicker than copy() for the pieces of narrow tensors, may be used.
  bool keeps_tiles() const { return source_.tiled && !gather_.single_rows; }

  // A piece of one row that lies within a face on both sides.
  void copy_short(uint32_t to_row, uint32_t to_column, uint32_t row, uint32_t column, uint32_t count) {
    queue_piece(to_row, to_column, evenly_padded({row, 1, 1}).first, column, {.count = count});
  }

  // From down the source's first column to along a row. Returns how many of the `count` it took.
  uint32_t copy_column_to_row(uint32_t to_row, uint32_t to_column, uint32_t row, uint32_t count) {
    Span rows = evenly_padded({row, 1, count});
    rows.count = rows.step == 1 ? smaller(rows.count, kFace - larger(rows.first % kFace, to_column % kFace)) : 1;
    queue_piece(to_row, to_column, rows.first, 0, {.count = rows.count, .step = kFace});
    return rows.count;
  }

  // From along a row to down the output's first column. Returns how many of the `count` it took.
  uint32_t copy_row_to_column(uint32_t to_row, uint32_t row, uint32_t column, uint32_t count) {
    count = smaller(count, kFace - larger(column % kFace, to_row % kFace));
    const auto pitch = static_cast<uint16_t>(output_.row_addresses[1] - output_.buffer);
    queue_piece(to_row, 0, evenly_padded({row, 1, 1}).first, column, {.count = count, .to_pitch = pitch});
    return count;
  }

  [[gnu::noinline]] void finish() {
    if (reading_) noc_async_read_barrier(kReadNoc);
    reading_ = false;
    const RowPair* first = pairs_;
    for (const Run* run = runs_; run != next_run_; first = run++->end) output_.copy(first, *run);
    next_run_ = runs_;
    next_pair_ = pairs_;
    ++batch_;
  }

 private:
  static constexpr uint32_t kNoTag = UINT32_MAX;
  static constexpr uint32_t kMostPairs = 2 * kSide;
  static constexpr uint32_t kMostRuns = 8;

  struct Slot {
    uint32_t tag;
    uint16_t tiles;  // a bit for each that has been fetched
    uint16_t batch;  // the last whose runs read it
  };

  // As many of the rows as are still evenly spaced once the padding between matrices is counted.
  Span evenly_padded(const Span& rows) const {
    if (padding_rows_ == 0) return rows;
    const uint32_t height = source_.matrix_rows, matrix = rows.first / height;
    const uint32_t first = rows.first + matrix * padding_rows_;
    if (rows.count == 1) return {first, 1, 1};
    const int32_t matrices = rows.step == 1 ? height == 1 : rows.step / static_cast<int32_t>(height);
    const int32_t drift = rows.step - matrices * height;
    return {first, static_cast<int32_t>(rows.step + matrices * padding_rows_),
            smaller(rows.count, left_in_group(rows.first - matrix * height, drift, height))};
  }

  void copy_padded(uint32_t to_row, uint32_t to_column, const Span& rows, const Span& columns) {
    if (is_whole_tiles(to_row, to_column, rows, columns)) return read_tiles(to_column, rows, columns);
    for (Span rest = columns; rest.count > 0;) {
      const uint32_t group = rest.first < group_width_ ? 0 : rest.first / group_width_;
      Span part{rest.first - group * group_width_, rest.step, rest.count};
      part.count = smaller(part.count, left_in_group(part.first, part.step, group_width_));
      source_.tiled ? copy_from_tiles(to_row, to_column, rows, group, part)
                    : copy_from_rows(to_row, to_column, rows, group, part);
      to_column += part.count;
      rest.first += part.count * rest.step;
      rest.count -= part.count;
    }
  }

  void read(uint32_t page, uint32_t offset, uint32_t to, uint32_t bytes) {
    noc_async_read(pages_.get_noc_addr(page, offset), to, bytes, kReadNoc);
    reading_ = true;
  }

  // What such tiles hold beyond the piece is padding, or is overwritten later.
  bool is_whole_tiles(uint32_t to_row, uint32_t to_column, const Span& rows, const Span& columns) const {
    return to_row == 0 && (to_column | columns.first | rows.first) % kSide == 0 && source_.tiled &&
           gather_.output.tiled && (columns.step == 1 || columns.count == 1) &&
           ((rows.step == 1 && to_step_ == 1) || rows.count == 1);
  }

  void read_tiles(uint32_t to_column, const Span& rows, const Span& columns) {
    uint32_t page = rows.first / kSide * source_.page_columns + columns.first / kSide;
    uint32_t to = output_.buffer + to_column / kSide * gather_.tile_bytes;
    for (uint32_t done = 0; done < columns.count; done += kSide, to += gather_.tile_bytes) {
      read(page++, 0, to, used_tile_bytes(gather_, rows.count, columns.count - done));
    }
  }

  // `part` counts from the start of the page, and is cut to what a slot holds.
  void copy_from_rows(uint32_t to_row, uint32_t to_column, const Span& rows, uint32_t page_column, Span& part) {
    const uint32_t size = gather_.value_bytes, page_step = rows.step * source_.page_columns;
    const uint32_t* to = output_.row_addresses + to_row;
    const uint32_t* const end = to + rows.count * to_step_;
    uint32_t page = rows.first * source_.page_columns + page_column;
    if (!gather_.output.tiled && part.step == 1 && (to_column | part.first) * size % args::kGatherAlignment == 0) {
      for (; to != end; to += to_step_, page += page_step) {
        read(page, part.first * size, *to + to_column * size, part.count * size);
      }
      return;
    }
    part.count = smaller(part.count, left_in_group(0, part.step < 0 ? -part.step : part.step, source_.block_width));
    const uint32_t offset = part.lowest() * size & -args::kGatherAlignment,
                   bytes = (part.highest() + 1) * size - offset;
    const uint32_t inside = part.first * size - offset;
    const Run run{to_column, 0, part.count, part.step, false, static_cast<uint8_t>(inside % 4)};
    while (to != end) {
      // One fetch serves a row that is repeated.
      const uint32_t repeats = rows.step == 0 ? rows.count : 1;
      make_room(repeats);
      const uint32_t slot = address_of(take_slot(kNoTag));
      read(page, offset, slot, bytes);
      for (uint32_t i = 0; i < repeats; ++i, to += to_step_) *next_pair_++ = {*to, slot + inside};
      queue(run);
      page += page_step;
    }
  }

  // `rows` are padded, and `columns` count from the start of the block.
  void copy_from_tiles(uint32_t to_row, uint32_t to_column, const Span& rows, uint32_t block, const Span& columns) {
    const uint32_t size = gather_.value_bytes, low = columns.lowest(), high = columns.highest();
    const uint32_t tiles = (2U << high / kSide) - (1U << low / kSide);
    // Rows whose pieces start in different places share a run if the difference can go into their addresses.
    const bool crosses = (low ^ high) >= kFace;
    const uint32_t folded = crosses ? low & -kSide : columns.first, inside = tiled_column_offset(folded) * size;
    const Run run{to_column, columns.first - folded,          columns.count, columns.step,
                  crosses,   static_cast<uint8_t>(inside % 4)};
    const uint32_t first_tag = source_.first_tag + block * strips_;
    const uint32_t* to = output_.row_addresses + to_row;
    const uint32_t* const end = to + rows.count * to_step_;
    const uint32_t step = rows.step, to_step = to_step_, same_slot = gather_.single_rows ? 0 : kSide - 1;
    make_room(rows.count);
    RowPair* pair = next_pair_;
    for (uint32_t row = rows.first; to != end;) {
      Slot* slot = gather_.single_rows ? nullptr : find_slot(first_tag + row / kSide);
      if (slot == nullptr || (tiles & ~slot->tiles) != 0) {
        next_pair_ = pair;
        queue(run);
        slot = fetch(slot, first_tag + row / kSide, row, block, tiles);
        pair = next_pair_;
      }
      slot->batch = batch_;
      const uint32_t base = address_of(slot) + inside, strip = row | same_slot;
      do {
        *pair++ = {*to, base + tiled_row_offset(row) * size};
        to += to_step;
        row += step;
      } while (to != end && (row | same_slot) == strip);
    }
    next_pair_ = pair;
    queue(run);
  }

  // One pair, whose addresses are those of the piece itself. `row` is padded.
  [[gnu::always_inline]] void queue_piece(uint32_t to_row, uint32_t to_column, uint32_t row, uint32_t column, Run run) {
    const uint32_t block = column < group_width_ ? 0 : column / group_width_, inside = column - block * group_width_;
    const uint32_t tag = source_.first_tag + block * strips_ + row / kSide, tile = 1U << inside / kSide;
    make_room(1);
    Slot* slot = find_slot(tag);
    if (slot == nullptr || (slot->tiles & tile) == 0) slot = fetch(slot, tag, row, block, tile);
    slot->batch = batch_;
    const uint32_t size = gather_.value_bytes;
    const uint32_t to =
        output_.row_addresses[to_row] + (gather_.output.tiled ? tiled_column_offset(to_column) : to_column) * size;
    const uint32_t from = address_of(slot) + (tiled_row_offset(row) + tiled_column_offset(inside)) * size;
    *next_pair_++ = {to, from};
    run.misalignment = (to | from) % 4;
    queue(run);
  }

  void make_room(uint32_t pairs) {
    if (next_pair_ + pairs > pairs_ + kMostPairs || next_run_ == runs_ + kMostRuns) finish();
  }

  // Gives the pairs that have no run yet to `run`, or to the last one if that is alike.
  [[gnu::always_inline]] void queue(const Run& run) {
    Run* last = next_run_ - 1;
    const bool any = next_run_ != runs_;
    if (next_pair_ == (any ? last->end : pairs_)) return;
    if (any && last->to_column == run.to_column && last->count == run.count && last->from_column == run.from_column &&
        last->step == run.step && last->from_faces == run.from_faces && last->to_pitch == run.to_pitch) {
      last->misalignment |= run.misalignment;
    } else {
      *(last = next_run_++) = run;
    }
    last->end = next_pair_;
  }

  uint32_t address_of(const Slot* slot) const { return first_slot_address_ + (slot - slots_) * gather_.slot_bytes; }

  uint8_t& hint_for(uint32_t tag) { return hints_[tag * 0x9e3779b1 >> 24]; }

  // Slots are taken in turn, so blocks that are used over and over in the same order follow each other. Others are
  // found by their hint, or fetched again if another has taken it.
  [[gnu::always_inline]] Slot* find_slot(uint32_t tag) {
    Slot* slot = last_found_ + 1;
    if (slot == slots_end_) slot = slots_;
    if (slot->tag != tag) slot = last_found_;
    if (slot->tag != tag) slot = slots_ + hint_for(tag);
    return slot->tag == tag ? last_found_ = slot : nullptr;
  }

  Slot* take_slot(uint32_t tag) {
    Slot* slot = oldest_;
    if (++oldest_ == slots_end_) oldest_ = slots_;
    if (slot->batch == batch_) finish();
    *slot = {tag, 0, batch_};
    hint_for(tag) = slot - slots_;
    return last_found_ = slot;
  }

  // Into `slot`, or if that is null a new one.
  [[gnu::noinline]] Slot* fetch(Slot* slot, uint32_t tag, uint32_t row, uint32_t block, uint32_t tiles) {
    if (slot == nullptr) slot = take_slot(tag);
    tiles &= ~slot->tiles;
    slot->tiles |= tiles;
    const uint32_t matrix_rows = source_.matrix_rows, strip_row = row & -kSide;
    const uint32_t rows = matrix_rows - strip_row % (matrix_rows + padding_rows_);
    const uint32_t size = gather_.value_bytes, left = tiled_row_offset(row) * size,
                   right = left + abi::kFaceValues * size;
    uint32_t column = block * source_.block_width, to = address_of(slot);
    for (; tiles != 0; tiles >>= 1, column += kSide, to += gather_.tile_bytes) {
      if ((tiles & 1) == 0) continue;
      const uint32_t page = row / kSide * source_.page_columns + column / kSide, columns = source_.columns - column;
      if (gather_.single_rows) {
        read(page, left, to + left, kFace * size);
        if (columns > kFace) read(page, right, to + right, kFace * size);
      } else {
        read(page, 0, to, used_tile_bytes(gather_, rows, columns));
      }
    }
    return slot;
  }

  const OutputBlocks& output_;
  const args::GatherArgs gather_;
  const uint32_t to_step_;
  const uint32_t first_slot_address_ = output_.buffer + gather_.output_bytes;

  args::Table source_{};
  AnyTensor pages_ = pages_at(gather_.output.pages_at);
  uint32_t padding_rows_ = 0, strips_ = 0;
  uint32_t group_width_ = 0;  // of a block of tiles, or of a row-major page

  Slot* const slots_end_ = slots_ + gather_.slots;
  Slot* last_found_ = slots_;
  Slot* oldest_ = slots_;
  RowPair* next_pair_ = pairs_;
  Run* next_run_ = runs_;
  uint16_t batch_ = 1;
  bool reading_ = false;
  RowPair pairs_[kMostPairs];
  Run runs_[kMostRuns];
  Slot slots_[args::kMostGatherSlots];
  alignas(4) uint8_t hints_[256] = {};
};

}  // namespace tilesim::builtin
