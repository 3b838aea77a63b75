// Writes each unit's window of the output, once it has filled what does not come from the source.
#include "common/filler.h"
#include "common/window_mover.h"

using namespace tilesim::args;
using namespace tilesim::builtin;

namespace {

class Writer {
 public:
  void run() {
    mover_.for_each_unit([&](const Unit& unit) {
      const bool has_source = !fills_ || mover_.source_matrix(unit.matrix) != kNoMatrix;
      cb_wait_front(kRetileOutput, retile_.window_tiles);
      mover_.for_each_strip(unit, get_read_ptr(kRetileOutput), [&](const Strip& strip) {
        if (fills_) fill(unit.matrix, strip, has_source);
        mover_.move(unit.matrix, strip);
      });
      noc_async_writes_flushed();
      cb_pop_front(kRetileOutput, retile_.window_tiles);
    });
    noc_async_write_barrier();
  }

 private:
  void fill(uint32_t matrix, const Strip& strip, bool has_source) {
    Overlap rows(has_source ? retile_.rows : AxisMap{}, strip.first_row, strip.rows);
    Overlap columns(retile_.columns, strip.first_column, strip.columns);
    if (rows.size() == strip.rows && columns.size() == strip.columns) return;
    block_.place_at(strip.address);
    block_.rows = strip.rows;
    block_.columns = strip.columns;
    if (retile_.joins) {
      if (rows.begin > 0) restore(matrix, strip, rows.begin, strip.columns);
      if (columns.begin > 0) restore(matrix, strip, strip.rows, columns.begin);
      rows.begin = columns.begin = 0;
    }
    filler_.fill_around(0, strip.rows, rows, columns);
  }

  // Copies the strip's first rows and columns from the output as it is now.
  void restore(uint32_t matrix, const Strip& strip, uint32_t rows, uint32_t columns) const {
    const uint32_t tile = scratch_ + block_.value_bytes * tilesim::abi::kTileValues;
    RowPair pairs[kSide];
    for (uint32_t row = 0; row < rows; ++row) {
      pairs[row] = {block_.row_addresses[row], tile + block_.row_addresses[row] - block_.buffer};
    }
    for (uint32_t column = 0; column < columns; column += kSide) {
      mover_.read_tile(matrix, strip, column, tile);
      noc_async_read_barrier();
      block_.copy(
          pairs,
          {.to_column = column, .count = smaller(kSide, columns - column), .from_faces = true, .end = pairs + rows});
    }
  }

  const RetileArgs& retile_ = common_arguments<RetileArgs>();
  const bool fills_ = retile_.fills;
  const uint32_t scratch_ = fills_ ? get_write_ptr(kRetileScratch) : 0;
  const WindowMover<true> mover_;
  L1Block block_{retile_.output.tiled != 0, retile_.value_bytes, retile_.output.across * kSide * retile_.value_bytes};
  Filler filler_{block_, scratch_, retile_.fill, noc_index};
};

}  // namespace

void kernel_main() { Writer().run(); }
