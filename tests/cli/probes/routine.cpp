// Runs one routine of the vector unit once. Arguments: its number, and whether to approximate.
#include "api/compute/compute_kernel_api.h"
#include "tilesim/extensions.h"

void kernel_main() {
  const auto routine = static_cast<tilesim::abi::SfpuRoutine>(get_arg_val<uint32_t>(0));
  const uint32_t call = tilesim::abi::sfpu_call(routine, get_arg_val<uint32_t>(1) != 0);
  sfpu_op_init(call);
  tile_regs_acquire();
  sfpu_op(call, 0, 0);
  tile_regs_commit();
  tile_regs_wait();
  tile_regs_release();
}
