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
        if (fills_) fill(strip, has_source);
        mover_.move(unit.matrix, strip);
      });
      noc_async_writes_flushed();
      cb_pop_front(kRetileOutput, retile_.window_tiles);
    });
    noc_async_write_barrier();
  }

 private:
  void fill(const Strip& strip, bool has_source) {
    const Overlap rows(has_source ? retile_.rows : AxisMap{}, strip.first_row, strip.rows);
    const Overlap columns(retile_.columns, strip.first_column, strip.columns);
    if (rows.size() == strip.rows && columns.size() == strip.columns) return;
    block_.place_at(strip.address);
    block_.rows = strip.rows;
    block_.columns = strip.columns;
    filler_.fill_around(0, strip.rows, rows, columns);
  }

  const RetileArgs& retile_ = common_arguments<RetileArgs>();
  const bool fills_ = retile_.fills;
  const WindowMover<true> mover_;
  L1Block block_{retile_.output.tiled != 0, retile_.value_bytes, retile_.output.across * kSide * retile_.value_bytes};
  Filler filler_{block_, fills_ ? get_write_ptr(kRetileFill) : 0, retile_.fill, noc_index};
};

}  // namespace

void kernel_main() { Writer().run(); }
