// Shares blocks of b down a column of cores, on NoC 1, and then writes this core's block of c.
#include "share_block.h"

void kernel_main() {
  constexpr auto b_args = TensorAccessorArgs<0>();
  constexpr auto c_args = TensorAccessorArgs<b_args.next_compile_time_args_offset()>();
  const uint32_t first_y = get_common_arg_val<uint32_t>(0), last_y = get_common_arg_val<uint32_t>(1),
                 x = my_x[noc_index];
  const auto b = TensorAccessor(b_args, get_common_arg_val<uint32_t>(2));
  const auto c = TensorAccessor(c_args, get_common_arg_val<uint32_t>(3));
  // NoC 1 runs the other way, so its rectangles start at the far corner.
  const Line column{get_absolute_logical_y() == 0, get_noc_addr(x, first_y, 0),
                    get_noc_multicast_addr(x, last_y, x, first_y, 0), get_semaphore(2), get_semaphore(3)};
  const uint32_t top = get_absolute_logical_y() * kBlock, left = get_absolute_logical_x() * kBlock;
  const auto page_at = [&](uint32_t first_row, uint32_t i) {
    return (first_row + i / kBlock) * kCores * kBlock + left + i % kBlock;
  };

  for (uint32_t k = 0; k < kDepth; k += kBlockDepth) {
    share_block(column, tt::c_1, b, [&](uint32_t i) { return page_at(k, i); });
  }

  cb_wait_front(tt::c_16, kBlock * kBlock);
  for (uint32_t i = 0; i < kBlock * kBlock; ++i) {
    noc_async_write_page(page_at(top, i), c, get_read_ptr(tt::c_16) + i * get_tile_size(tt::c_16));
  }
  noc_async_full_barrier();
  cb_pop_front(tt::c_16, kBlock * kBlock);
}
