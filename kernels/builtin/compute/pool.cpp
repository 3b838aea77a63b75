// Folds a window's taps in Dst, and divides for an average.
#include "args/pool.h"

#include "common/argument_structs.h"
#include "tilesim/extensions.h"

using namespace tilesim::args;

namespace {

constexpr uint32_t kDivide = tilesim::abi::sfpu_call(tilesim::abi::SfpuRoutine::divide);

void fold_taps(uint32_t taps, uint32_t fold) {
  sfpu_op_init(fold);
  for (uint32_t tap = 0; tap < taps; ++tap) {
    const uint32_t page = tap % kPoolTapsInFlight;
    if (page == 0) cb_wait_front(kPoolTaps, kPoolTapsInFlight);
    copy_tile(kPoolTaps, page, tap == 0 ? 0 : 1);
    if (tap > 0) sfpu_op(fold, 0, 0, 1);
    if (page + 1 == kPoolTapsInFlight || tap + 1 == taps) cb_pop_front(kPoolTaps, kPoolTapsInFlight);
  }
}

void divide(uint32_t divisor) {
  if (divisor == 0) {
    cb_wait_front(kPoolDivisors, 1);
    copy_tile_to_dst_init_short_with_dt(kPoolTaps, kPoolDivisors);
    copy_tile(kPoolDivisors, 0, 1);
    cb_pop_front(kPoolDivisors, 1);
    copy_tile_to_dst_init_short_with_dt(kPoolDivisors, kPoolTaps);
  }
  sfpu_op_init(kDivide);
  sfpu_op(kDivide, 0, 0, divisor == 0 ? 1 : tilesim::abi::kSfpuScalar, 0, divisor);
}

}  // namespace

void kernel_main() {
  const auto& pool = common_arguments<PoolArgs>();
  init_sfpu(kPoolTaps, kPoolOutput);
  for (uint32_t left = get_arg_val<uint32_t>(1); left > 0; --left) {
    tile_regs_acquire();
    fold_taps(pool.y.taps * pool.x.taps, pool.fold);
    if (pool.averages) divide(pool.divisor);
    tile_regs_commit();
    cb_reserve_back(kPoolOutput, 1);
    tile_regs_wait();
    pack_tile(0, kPoolOutput);
    tile_regs_release();
    cb_push_back(kPoolOutput, 1);
  }
}
