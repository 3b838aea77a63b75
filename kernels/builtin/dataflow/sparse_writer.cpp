// Writes the tiles that each band of a sparse product gives.
#include "common/any_tensor.h"
#include "common/argument_structs.h"
#include "common/band_walk.h"

using namespace tilesim::sparse;

void kernel_main() {
  const TileProduct product = common_arguments<TileProduct>();
  const AnyTensor result(get_common_arg_addr(sizeof product / 4));
  const uint32_t band_stride = product.sparse_is_right ? 1 : product.extent;
  const uint32_t line_stride = product.sparse_is_right ? product.bands : 1;
  for_each_band(product, own_arguments<BandShare>(), [&](const BandStep& step) {
    if (step.lines == 0) return;
    const uint32_t first =
        step.matrix * product.bands * product.extent + step.band * band_stride + step.first_line * line_stride;
    cb_wait_front(kResult, product.panel_width);
    for (uint32_t i = 0; i < step.lines; ++i)
      result.write_page(first + i * line_stride, get_read_ptr(kResult) + i * result.page_bytes());
    noc_async_writes_flushed();
    cb_pop_front(kResult, product.panel_width);
  });
  noc_async_write_barrier();
}
