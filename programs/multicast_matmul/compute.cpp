// Keeps this core's block of c in Dst while the blocks of a and b go by.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/matmul.h"
#include "sizes.h"

void kernel_main() {
  compute_kernel_hw_startup<SrcOrder::Reverse>(tt::c_0, tt::c_1, tt::c_16);
  matmul_block_init(tt::c_0, tt::c_1, false, kBlock, kBlock, kBlockDepth);

  tile_regs_acquire();
  for (uint32_t k = 0; k < kDepth; k += kBlockDepth) {
    cb_wait_front(tt::c_0, kOperandTiles);
    cb_wait_front(tt::c_1, kOperandTiles);
    for (uint32_t i = 0; i < kBlockDepth; ++i) {
      matmul_block(tt::c_0, tt::c_1, i, i * kBlock, 0, false, kBlock, kBlock, kBlockDepth);
    }
    cb_pop_front(tt::c_0, kOperandTiles);
    cb_pop_front(tt::c_1, kOperandTiles);
  }
  tile_regs_commit();

  cb_reserve_back(tt::c_16, kBlock * kBlock);
  tile_regs_wait();
  pack_tile_block(0, tt::c_16, kBlock * kBlock);
  tile_regs_release();
  cb_push_back(tt::c_16, kBlock * kBlock);
}
