// Shares blocks of a along a row of cores, on NoC 0.
#include "share_block.h"

void kernel_main() {
  const uint32_t first_x = get_common_arg_val<uint32_t>(0), last_x = get_common_arg_val<uint32_t>(1),
                 y = my_y[noc_index];
  const auto a = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(2));
  const Line row{get_absolute_logical_x() == 0, get_noc_addr(first_x, y, 0),
                 get_noc_multicast_addr(first_x, y, last_x, y, 0), get_semaphore(0), get_semaphore(1)};
  const uint32_t top = get_absolute_logical_y() * kBlock;

  for (uint32_t k = 0; k < kDepth; k += kBlockDepth) {
    share_block(row, tt::c_0, a, [&](uint32_t i) { return (top + i / kBlockDepth) * kDepth + k + i % kBlockDepth; });
  }
  noc_async_full_barrier();
}
