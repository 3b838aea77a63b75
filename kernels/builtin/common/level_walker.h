// Visits what a sparse tensor stores within a rectangle of one of its matrices, whatever its levels are.
#pragma once

#include "common/level_array.h"

namespace tilesim::sparse {

struct Rectangle {
  uint32_t matrix;
  uint32_t first_row, rows;
  uint32_t first_column, columns;
};

// It is large, so keep it out of the stack.
class LevelWalker {
 public:
  // Takes kCursorBytes for each array from `memory` on, and returns where they end.
  uint32_t open(ArgumentReader& arguments, uint32_t memory) {
    const Storage* stored = arguments.take<Storage>();
    storage_ = *stored;
    explicit_value_ = reinterpret_cast<uintptr_t>(stored->explicit_value);
    dimensions_ = arguments.take<Dimension>(storage_.dimensions);
    for (uint32_t i = 0; i < storage_.levels; ++i) static_cast<Level&>(levels_[i]) = *arguments.take<Level>();
    for (uint32_t i = 0; i < storage_.arrays; ++i, memory += kCursorBytes) arrays_[i].open(arguments, memory);
    last_ = &levels_[storage_.levels - 1];
    values_ = storage_.values == kNone ? nullptr : &arrays_[storage_.values];
    is_plain_ = values_ != nullptr && !storage_.tiled_values && storage_.row_step == 1 && storage_.column_step == 1;
    return memory;
  }

  bool visits_blocks() const { return storage_.whole_blocks; }
  AnyTensor values() const { return values_->tensor(); }

  // Calls `visit(row, column, address of the value)`, counting from the rectangle's corner. Stored zeros are visited
  // too.
  template <class Visit>
  void walk(const Rectangle& rectangle, Visit visit) {
    const Place start = aim_at(rectangle);
    if (storage_.levels == 1) return visit_leaves(0, start, visit);
    descend(levels_, 0, start.matrix, start.row, start.column, visit);
  }

 private:
  // A level, and the coordinates on it that can lead into the rectangle.
  struct BoundLevel : Level {
    uint32_t low, high;
  };

  // Places are counted from the rectangle's corner, so that one unsigned compare tells whether they lie in it.
  Place aim_at(const Rectangle& rectangle) {
    Place start{0, -(storage_.row_offset + rectangle.first_row * storage_.row_step),
                -(storage_.column_offset + rectangle.first_column * storage_.column_step)};
    rows_ = (rectangle.rows - 1) * storage_.row_step + 1;
    columns_ = (rectangle.columns - 1) * storage_.column_step + 1;
    for (BoundLevel* level = levels_; level <= last_; ++level) level->low = 0, level->high = kNone;
    for (uint32_t d = storage_.dimensions, matrix = rectangle.matrix; d-- > 0;) {
      const Dimension dimension = dimensions_[d];
      if (dimension.axis == Axis::Matrix) {
        const uint32_t index = matrix % dimension.size;
        matrix /= dimension.size;
        start.matrix -= (dimension.offset + index * dimension.step) * dimension.weight;
        bound(d, dimension, index, index);
      } else if (dimension.is_slowest) {
        const bool is_row = dimension.axis == Axis::Row;
        const uint32_t first = is_row ? rectangle.first_row : rectangle.first_column;
        const uint32_t last = first + (is_row ? rectangle.rows : rectangle.columns) - 1;
        bound(d, dimension, first / dimension.weight, last / dimension.weight);
      }
    }
    return start;
  }

  void bound(uint32_t d, const Dimension& dimension, uint32_t first, uint32_t last) {
    for (BoundLevel* level = levels_; level <= last_; ++level) {
      if (level->dimension != d) continue;
      level->low = (dimension.offset + first * dimension.step) / level->block;
      level->high = (dimension.offset + last * dimension.step) / level->block + 1;
    }
  }

  [[gnu::noinline]] uint32_t first_at_least(const BoundLevel& level, uint32_t first, uint32_t end) {
    LevelArray& coordinates = arrays_[level.coordinates];
    while (first < end) {
      const uint32_t middle = (first + end) / 2;
      coordinates[middle * level.stride + level.offset] < level.low ? first = middle + 1 : end = middle;
    }
    return first;
  }

  // The nodes from `next` to `end`. On a dense level, `first` has coordinate 0.
  struct Children {
    uint32_t first, next, end;
  };

  FORCE_INLINE Children children_of(const BoundLevel& level, uint32_t parent) {
    constexpr uint32_t kShortRun = 4;
    if (level.positions != kNone) {
      LevelArray& positions = arrays_[level.positions];
      const uint32_t first = positions[parent << level.position_shift],
                     end = positions[(parent << level.position_shift) + 1];
      const bool searches = level.low > 0 && level.ordered && end - first > kShortRun;
      return {first, searches ? first_at_least(level, first, end) : first, end};
    }
    const uint32_t first = parent * level.children;
    if (level.coordinates != kNone) return {first, first, first + level.children};
    return {first, first + level.low, first + (level.high < level.children ? level.high : level.children)};
  }

  // Calls `each(node, coordinate)`.
  template <class Each>
  FORCE_INLINE void for_each_child(const BoundLevel& level, uint32_t parent, Each each) {
    const uint32_t low = level.low, high = level.high;
    LevelArray* coordinates = level.coordinates == kNone ? nullptr : &arrays_[level.coordinates];
    for (auto [first, node, end] = children_of(level, parent); node < end; ++node) {
      const uint32_t coordinate = coordinates ? (*coordinates)[node * level.stride + level.offset] : node - first;
      if (coordinate >= high && level.ordered) return;
      if (coordinate - low < high - low) each(node, coordinate);
    }
  }

  template <class Visit>
  void descend(const BoundLevel* level, uint32_t parent, uint32_t matrix, uint32_t row, uint32_t column,
               const Visit& visit) {
    for_each_child(*level, parent, [&](uint32_t node, uint32_t coordinate) __attribute__((always_inline)) {
      const Place place = moved({matrix, row, column}, level->step, coordinate);
      if (level->ends_row && place.row >= rows_) return;
      if (level->ends_batch) {
        for (uint32_t i = 0; i < storage_.arrays; ++i) arrays_[i].select_batch(node);
        node = 0;
      }
      if (level + 1 == last_) return visit_leaves(node, place, visit);
      descend(level + 1, node, place.matrix, place.row, place.column, visit);
    });
  }

  static FORCE_INLINE Place moved(Place place, const Place& step, uint32_t times) {
    return {place.matrix + times * step.matrix, place.row + times * step.row, place.column + times * step.column};
  }

  template <class Visit>
  FORCE_INLINE void visit_leaves(uint32_t parent, Place start, const Visit& visit) {
    if (__builtin_expect(!is_plain_, false)) return visit_singly(parent, start.matrix, start.row, start.column, visit);
    if (last_->coordinates == kNone) return visit_runs<false>(parent, start.matrix, start.row, start.column, visit);
    visit_runs<true>(parent, start.matrix, start.row, start.column, visit);
  }

  // As far as the pages in L1 reach, coordinates and values are read by moving a pointer.
  template <bool kListed, class Visit>
  [[gnu::noinline]] void visit_runs(uint32_t parent, uint32_t matrix, uint32_t row, uint32_t column,
                                    const Visit& shared) {
    const Visit visit = shared;
    const BoundLevel& level = *last_;
    const Place step = level.step;
    const uint32_t rows = rows_, columns = columns_, stop = level.ordered ? level.high : kNone;
    for (auto [first, node, end] = children_of(level, parent); node < end;) {
      LevelArray::Run values = values_->run_from(node), listed{};
      if constexpr (kListed)
        listed = arrays_[level.coordinates].run_from(node * level.stride + level.offset, level.stride);
      const uint32_t count = kListed && listed.count < values.count ? listed.count : values.count;
      for (const uint32_t run_end = end - node < count ? end : node + count; node < run_end; ++node) {
        const uint32_t coordinate = kListed ? listed.take_number() : node - first, value = values.take_address();
        if (kListed && coordinate >= stop) return;
        const Place place = moved({matrix, row, column}, step, coordinate);
        if (place.matrix == 0 && place.row < rows && place.column < columns) visit(place.row, place.column, value);
      }
    }
  }

  // For slices with a stride, and values that are tiled or not stored.
  template <class Visit>
  [[gnu::noinline]] void visit_singly(uint32_t parent, uint32_t matrix, uint32_t row, uint32_t column,
                                      const Visit& visit) {
    for_each_child(*last_, parent, [&](uint32_t node, uint32_t coordinate) __attribute__((always_inline)) {
      const Place place = moved({matrix, row, column}, last_->step, coordinate);
      if (place.matrix != 0 || place.row >= rows_ || place.column >= columns_) return;
      if (place.row % storage_.row_step != 0 || place.column % storage_.column_step != 0) return;
      visit(place.row / storage_.row_step, place.column / storage_.column_step, unusual_value(node));
    });
  }

  FORCE_INLINE uint32_t unusual_value(uint32_t node) {
    using abi::kTileSide, abi::kTileValues;
    if (values_ == nullptr) return explicit_value_;
    if (storage_.whole_blocks) return values_->origin() + node;
    if (storage_.tiled_values)
      node = (node & -kTileValues) + abi::tile_index(node / kTileSide % kTileSide, node % kTileSide);
    return values_->address_of(node);
  }

  Storage storage_;
  uint32_t explicit_value_;
  const Dimension* dimensions_;
  BoundLevel* last_;
  LevelArray* values_;
  uint32_t is_plain_;
  uint32_t rows_, columns_;
  BoundLevel levels_[kMostLevels];
  LevelArray arrays_[2 * kMostLevels + 1];
};

}  // namespace tilesim::sparse
