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

  // Calls `each(node, coordinate)`.
  template <class Each>
  FORCE_INLINE void for_each_child(const BoundLevel& level, uint32_t parent, Each each) {
    constexpr uint32_t kShortRun = 4;
    const uint32_t low = level.low, high = level.high;
    uint32_t node = parent * level.children, end = node + level.children;
    const bool is_dense = level.coordinates == kNone;
    const uint32_t first = node;
    if (is_dense) {
      node += low;
      if (high < level.children) end = first + high;
    } else if (level.positions != kNone) {
      node = arrays_[level.positions][parent << level.position_shift];
      end = arrays_[level.positions][(parent << level.position_shift) + 1];
      if (level.ordered && low > 0 && end - node > kShortRun) node = first_at_least(level, node, end);
    }
    for (; node < end; ++node) {
      const uint32_t coordinate =
          is_dense ? node - first : arrays_[level.coordinates][node * level.stride + level.offset];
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
  FORCE_INLINE bool is_inside(const Place& place) const {
    return place.matrix == 0 && place.row < rows_ && place.column < columns_;
  }

  template <class Visit>
  FORCE_INLINE void visit_leaves(uint32_t parent, Place start, const Visit& visit) {
    const BoundLevel& level = *last_;
    if (is_plain_ && level.coordinates == kNone && level.dimension == kNone)
      return visit_block_line(parent, start, visit);
    for_each_child(level, parent, [&](uint32_t node, uint32_t coordinate) __attribute__((always_inline)) {
      Place place = moved(start, level.step, coordinate);
      if (!is_inside(place)) return;
      if (__builtin_expect(is_plain_, true)) return visit(place.row, place.column, values_->address_of(node));
      if (place.row % storage_.row_step != 0 || place.column % storage_.column_step != 0) return;
      visit(place.row / storage_.row_step, place.column / storage_.column_step, unusual_value(node));
    });
  }

  // The values of a dense line of a block lie side by side.
  template <class Visit>
  FORCE_INLINE void visit_block_line(uint32_t parent, Place place, const Visit& visit) {
    const Place step = last_->step;
    const uint32_t bytes = values_->value_bytes(), rows = rows_, columns = columns_;
    for (uint32_t node = parent * last_->children, end = node + last_->children; node < end;) {
      uint32_t address = values_->address_of(node);
      const uint32_t run = block_product::clipped(node, values_->values_from(address), end);
      node += run;
      for (const uint32_t stop = address + run * bytes; address < stop;
           address += bytes, place = moved(place, step, 1)) {
        if (place.matrix == 0 && place.row < rows && place.column < columns) visit(place.row, place.column, address);
      }
    }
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
