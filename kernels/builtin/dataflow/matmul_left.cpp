// Brings a matmul's left blocks.
#include "common/shared_blocks.h"

using namespace tilesim::block_product;

void kernel_main() {
  ArgumentReader common(get_common_arg_addr(0));
  const Blocking blocking = *common.take<Blocking>();
  const TiledOperand left(common);
  ArgumentReader own(get_arg_addr(0));
  const Share share = *own.take<Share>();
  SharedBlocks blocks(own, kLeftReady, kLeftValid);

  for_each_block(blocking, share, [&](const Block& block) {
    if (block.rows == 0) return;
    const uint32_t matrix = left.first_page_of(block.batch);
    blocks.rewind();
    for (uint32_t k = 0; k < blocking.total_depth; k += blocking.depth) {
      const uint32_t depth = clipped(k, blocking.depth, blocking.total_depth);
      blocks.push(kLeft, blocking.rows * blocking.depth, block.rows * depth * left.tile_bytes(), [&](uint32_t address) {
        left.read(matrix, share.first_row + block.row, k, block.rows, depth, address);
        noc_async_read_barrier();
      });
    }
  });
  blocks.finish();
}
