// Each index of the output maps to one of a source: concat, pad, slice, reverse, repeat, broadcast and full, and
// permutations that keep the last dimension.
#include "common/filler.h"
#include "common/gatherer.h"

using namespace tilesim::builtin;
using tilesim::args::AxisMap;
using tilesim::args::MappedArgs;
using tilesim::args::MappedSource;

namespace {

constexpr uint32_t kMostAxes = 16;

// Calls `visit(place in the range, span of the source)` for each repetition in the overlap.
template <class Visitor>
void for_each_period(const AxisMap& axis, uint32_t first, const Overlap& overlap, uint32_t origin,
                     const Visitor& visit) {
  uint32_t index = axis.step_of(first + overlap.begin);
  for (uint32_t at = overlap.begin; at < overlap.end; index = 0) {
    const uint32_t count = smaller(overlap.end - at, axis.period - index);
    visit(at, Span{origin + index * axis.stride, axis.stride, count});
    at += count;
  }
}

class MappedGather {
 public:
  void run() {
    block_.for_each([&] { map_.sources == 0 ? fill_block() : gather_block(); });
  }

 private:
  const MappedSource& source(uint32_t index) const {
    const uint32_t words = (sizeof(MappedSource) + map_.rank * sizeof(AxisMap)) / 4;
    return *reinterpret_cast<const MappedSource*>(sizes_ + map_.rank + index * words);
  }
  static const AxisMap* axes_of(const MappedSource& source) { return reinterpret_cast<const AxisMap*>(&source + 1); }

  // The buffer keeps its values from block to block.
  void fill_block() {
    if (block_.rows <= filled_rows_ && block_.columns <= filled_columns_) return;
    filled_rows_ = larger(filled_rows_, block_.rows);
    filled_columns_ = larger(filled_columns_, block_.columns);
    filler_.fill(0, filled_rows_, 0, filled_columns_);
  }

  // A block of a row-major or collapsed tensor may span several matrices.
  void gather_block() {
    const uint32_t row_axis = map_.rank - 2;
    index_[row_axis + 1] = block_.first_column;
    extent_[row_axis + 1] = block_.columns;
    for (uint32_t to_row = 0; to_row < block_.rows; to_row += extent_[row_axis]) {
      uint32_t rest = block_.first_row + to_row;
      for (uint32_t axis = row_axis; axis > 0; --axis) {
        const uint32_t size = sizes_[axis], outer = rest / size;
        index_[axis] = rest - outer * size;
        extent_[axis - 1] = 1;
        rest = outer;
      }
      index_[0] = rest;
      extent_[row_axis] = smaller(block_.rows - to_row, sizes_[row_axis] - index_[row_axis]);
      gather_matrix(to_row);
    }
    gatherer_.finish();
  }

  void gather_matrix(uint32_t to_row) {
    // The first source that ends after the block begins.
    const uint32_t joined = map_.joined_axis;
    uint32_t low = 0;
    for (uint32_t high = map_.sources - 1; low < high;) {
      const uint32_t middle = (low + high + 1) / 2;
      axes_of(source(middle))[joined].before <= index_[joined] ? low = middle : high = middle - 1;
    }
    do {
      gather_from(source(low++), to_row);
    } while (low < map_.sources && axes_of(source(low))[joined].before < index_[joined] + extent_[joined]);
  }

  void gather_from(const MappedSource& from, uint32_t to_row) {
    const uint32_t row_axis = map_.rank - 2, height = extent_[row_axis];
    const AxisMap* axes = axes_of(from);
    uint32_t origin = from.first_row;
    for (uint32_t axis = 0; axis < row_axis; ++axis) {
      const AxisMap map = axes[axis];
      if (!map.covers(index_[axis])) return filler_.fill(to_row, height, 0, block_.columns);
      origin += map.offset_of(index_[axis]);
    }
    const AxisMap down = axes[row_axis], across = axes[row_axis + 1];
    const Overlap rows(down, index_[row_axis], height), columns(across, block_.first_column, block_.columns);
    gatherer_.select(from.table);
    for_each_period(across, block_.first_column, columns, from.first_column, [&](uint32_t column, const Span& wide) {
      for_each_period(down, index_[row_axis], rows, origin,
                      [&](uint32_t row, const Span& tall) { gatherer_.copy(to_row + row, column, tall, wide); });
    });
    if (!map_.fills || (rows.size() == height && columns.size() == block_.columns)) return;
    // Whole tiles must have arrived before their padding is overwritten.
    gatherer_.finish();
    filler_.fill_around(to_row, height, rows, columns);
  }

  const MappedArgs map_ = further_arguments<MappedArgs>();
  const uint32_t* const sizes_ = reinterpret_cast<const uint32_t*>(&further_arguments<MappedArgs>() + 1);
  uint32_t filled_rows_ = 0, filled_columns_ = 0;
  // The box of output indices at hand, within one matrix.
  uint32_t index_[kMostAxes], extent_[kMostAxes];
  OutputBlocks block_;
  Gatherer gatherer_{block_};
  Filler filler_{block_, block_.scratch(), uint64_t{map_.fill_high} << 32 | map_.fill_low, kReadNoc};
};

}  // namespace

void kernel_main() {
  MappedGather gather;
  gather.run();
}
