// Writes each pixel of a pooled tile to its row.
#include "api/dataflow/dataflow_api.h"
#include "args/pool.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"

using namespace tilesim::args;

void kernel_main() {
  const PoolArgs pool = common_arguments<PoolArgs>();
  const AnyTensor output(get_common_arg_addr(sizeof(PoolArgs) / 4));
  const uint32_t first = get_arg_val<uint32_t>(0), end = first + get_arg_val<uint32_t>(1);
  for (uint32_t index = first; index < end; ++index) {
    const PoolTile tile(pool, index);
    cb_wait_front(kPoolOutput, 1);
    for (uint32_t i = 0, from = get_read_ptr(kPoolOutput); i < tile.pixels; ++i, from += tile.pitch) {
      noc_async_write(from, output.get_noc_addr(tile.first_pixel + i, tile.offset), tile.bytes);
    }
    noc_async_writes_flushed();
    cb_pop_front(kPoolOutput, 1);
  }
  noc_async_write_barrier();
}
