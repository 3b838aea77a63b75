// Adds, subtracts or multiplies the tiles of buffers 0 and 1 on the matrix unit.
#include "common/tile_math.h"

void kernel_main() {
  using namespace tilesim::args;
  constexpr uint32_t kLeft = 0, kRight = 1;
  const auto share = own_arguments<LineShare>();
  const auto& arguments = common_arguments<BinaryTiles>();
  const auto op = static_cast<tilesim::abi::BinaryOp>(arguments.op);
  const auto broadcast = static_cast<tilesim::abi::Broadcast>(arguments.broadcast);
  const bool has_mask = arguments.has_mask;

  compute_kernel_hw_startup(kLeft, kRight, kOutputCb);
  if (has_mask) sfpu_op_init(arguments.mask.call);
  binary_op_init(op, broadcast);
  for (uint32_t tile = share.first_line; tile < share.first_line + share.lines; ++tile) {
    cb_wait_front(kLeft, 1);
    cb_wait_front(kRight, 1);
    tile_regs_acquire();
    binary_op_tiles(op, broadcast, kLeft, kRight, 0, 0, 0);
    cb_pop_front(kLeft, 1);
    cb_pop_front(kRight, 1);
    if (has_mask && arguments.last_column.holds(tile, share.first_column)) sfpu_step(arguments.mask);
    pack_result();
  }
}
