// Reads each unit's window of the source.
#include "common/window_mover.h"

using namespace tilesim::args;
using namespace tilesim::builtin;

void kernel_main() {
  const WindowMover<false> reader;
  const uint32_t window = common_arguments<RetileArgs>().window_tiles;
  reader.for_each_unit([&](const Unit& unit) {
    cb_reserve_back(kRetileInput, window);
    if (const uint32_t matrix = reader.source_matrix(unit.matrix); matrix != kNoMatrix) {
      reader.for_each_strip(unit, get_write_ptr(kRetileInput), [&](const Strip& strip) { reader.move(matrix, strip); });
      noc_async_read_barrier();
    }
    cb_push_back(kRetileInput, window);
  });
}
