// Embedding: each row of the output is the row of the source that an index names.
#include "common/gatherer.h"

using namespace tilesim::builtin;

void kernel_main() {
  const auto arguments = further_arguments<tilesim::args::IndexedArgs>();
  const AnyTensor index_pages = pages_at(arguments.indices_at);
  OutputBlocks block;
  Gatherer gatherer(block);
  gatherer.select(arguments.source);
  const uint32_t last_row = arguments.source.rows - 1;
  block.for_each([&] {
    const uint32_t offset = block.first_row * 4, skipped = offset % tilesim::args::kGatherAlignment;
    noc_async_read(index_pages.get_noc_addr(0, offset - skipped), block.scratch(), skipped + block.rows * 4, kReadNoc);
    noc_async_read_barrier(kReadNoc);
    const auto* indices = reinterpret_cast<const int32_t*>(block.scratch() + skipped);
    for (uint32_t row = 0; row < block.rows; ++row) {
      const uint32_t index = arguments.is_signed && indices[row] < 0 ? 0 : smaller(indices[row], last_row);
      gatherer.copy(row, 0, {index, 1, 1}, {block.first_column, 1, block.columns});
    }
    gatherer.finish();
  });
}
