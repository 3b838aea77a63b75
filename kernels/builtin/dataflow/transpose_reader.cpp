// Reads the tiles of each matrix down its columns.
#include "api/dataflow/dataflow_api.h"
#include "args/transpose.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"

using namespace tilesim::args;

void kernel_main() {
  const auto [down, across, most, on_writer] = common_arguments<TransposeArgs>();
  const AnyTensor source(get_common_arg_addr(sizeof(TransposeArgs) / 4));
  const uint32_t first = get_arg_val<uint32_t>(0);
  uint32_t column = first % across, row = first / across % down, matrix_start = first - row * across - column;
  for (uint32_t left = get_arg_val<uint32_t>(1); left > 0;) {
    const uint32_t batch = left < most ? left : most;
    cb_reserve_back(kTransposeInput, batch);
    for (uint32_t i = 0, to = get_write_ptr(kTransposeInput); i < batch; ++i, to += source.page_bytes()) {
      source.read_page(matrix_start + column * down + row, to);
      if (++column < across) continue;
      column = 0;
      if (++row < down) continue;
      row = 0;
      matrix_start += down * across;
    }
    noc_async_read_barrier();
    cb_push_back(kTransposeInput, batch);
    left -= batch;
  }
}
