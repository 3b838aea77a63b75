// Takes each tile of buffer 0 through Dst and at most one routine of the vector unit.
#include "common/tile_math.h"

void kernel_main() {
  using namespace tilesim::args;
  constexpr uint32_t kInput = 0;
  const uint32_t tiles = own_arguments<LineShare>().lines;
  const auto [has_step, step] = common_arguments<UnaryTiles>();

  init_sfpu(kInput, kOutputCb);
  if (has_step) sfpu_op_init(step.call);
  for (uint32_t left = tiles; left > 0; --left) {
    tile_regs_acquire();
    cb_wait_front(kInput, 1);
    copy_tile(kInput, 0, 0);
    cb_pop_front(kInput, 1);
    if (has_step) sfpu_step(step);
    pack_result();
  }
}
