// Writes this core's share of y. It uses the API's classes where the reader uses its functions.
#include "api/dataflow/circular_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"

void kernel_main() {
  const auto y = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  const uint32_t first = get_arg_val<uint32_t>(0), tiles = get_arg_val<uint32_t>(1);
  Noc noc;
  CircularBuffer results(tt::c_16);

  for (uint32_t tile = first; tile < first + tiles; ++tile) {
    results.wait_front(1);
    noc.async_write(results, y, results.get_tile_size(), {}, {.page_id = tile});
    noc.async_writes_flushed();
    results.pop_front(1);
  }
  noc.async_write_barrier();
}
