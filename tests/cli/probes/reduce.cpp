// Reduces on the matrix unit, and gives the packer a short init, which few ops do.
#include "api/compute/reduce.h"

#include "api/compute/compute_kernel_api.h"
#include "api/compute/pack_untilize.h"

void kernel_main() {
  compute_kernel_hw_startup(0, 0, 0);
  reduce_init<PoolType::SUM, ReduceDim::REDUCE_COL>(0, 0, 0);
  for (uint32_t round = 0; round < 8; ++round) {
    tile_regs_acquire();
    reduce_tile<PoolType::SUM, ReduceDim::REDUCE_COL>(0, 0, 0, 0, 0);
    tile_regs_commit();
    tile_regs_wait();
    tile_regs_release();
  }
  reduce_uninit();
  pack_untilize_uninit(0);
}
