// Transposes each tile.
#include "args/transpose.h"

#include "common/argument_structs.h"
#include "tilesim/extensions.h"

using namespace tilesim::args;

void kernel_main() {
  const uint32_t most = common_arguments<TransposeArgs>().batch;
  compute_kernel_hw_startup(kTransposeInput, kTransposeOutput);
  transpose_init(kTransposeInput);
  for (uint32_t left = get_arg_val<uint32_t>(1); left > 0;) {
    const uint32_t batch = left < most ? left : most;
    cb_wait_front(kTransposeInput, batch);
    tile_regs_acquire();
    transpose_block(kTransposeInput, 0, 0, batch);
    tile_regs_commit();
    cb_pop_front(kTransposeInput, batch);
    cb_reserve_back(kTransposeOutput, batch);
    tile_regs_wait();
    for (uint32_t i = 0; i < batch; ++i) pack_tile(i, kTransposeOutput);
    tile_regs_release();
    cb_push_back(kTransposeOutput, batch);
    left -= batch;
  }
}
