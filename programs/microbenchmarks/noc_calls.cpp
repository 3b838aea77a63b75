// Times a run of NoC calls and the barrier after them, and stores the cycles in this core's shard of a tensor.
//
// tidy: -DCALL=READ
// Defines:   CALL is READ, WRITE or MULTICAST; with BANKS, the calls go round the DRAM banks.
// Arguments: address of the result, address at the far end, bytes a call, calls a target, targets, then for each
//            target its NoC x and y. A multicast has one target, and then its far corner, its receivers, and
//            whether it is linked and reaches the sender.
#include "api/dataflow/dataflow_api.h"

enum Call { READ, WRITE, MULTICAST };

FORCE_INLINE uint32_t arg(uint32_t index) { return get_arg_val<uint32_t>(index); }
FORCE_INLINE uint32_t now() { return tilesim::query<tilesim::Trap::Clock>().first; }

FORCE_INLINE void transfer(uint64_t remote, uint32_t local, uint32_t bytes) {
  if constexpr (CALL == READ) {
    noc_async_read(remote, local, bytes);
  } else {
    noc_async_write(local, remote, bytes);
  }
}

void kernel_main() {
  const uint32_t local = get_write_ptr(0), remote = arg(1) == 0 ? local : arg(1);
  const uint32_t bytes = arg(2), calls = arg(3);
  [[maybe_unused]] const uint32_t targets = arg(4);
  uint32_t start;
  if constexpr (CALL == MULTICAST) {
    const uint64_t rectangle = get_noc_multicast_addr(arg(5), arg(6), arg(7), arg(8), remote);
    const uint32_t receivers = arg(9), linked = arg(10), loopback = arg(11);
    start = now();
    for (uint32_t left = calls; left > 0; --left) {
      if (loopback) {
        noc_async_write_multicast_loopback_src(local, rectangle, bytes, receivers, linked && left > 1);
      } else {
        noc_async_write_multicast(local, rectangle, bytes, receivers, linked && left > 1);
      }
    }
  } else {
#ifdef BANKS
    const uint32_t first = arg(5), step = arg(6);
    start = now();
    for (uint32_t call = 0, page = first; call < calls; ++call, page += step)
      transfer(tilesim::interleaved_page(page, bytes, remote, true), local, bytes);
#else
    uint16_t nodes[256];
    for (uint32_t target = 0; target < targets; ++target)
      nodes[target] = get_noc_addr(arg(5 + 2 * target), arg(6 + 2 * target), 0) >> 32;
    start = now();
    for (uint32_t target = 0; target < targets; ++target) {
      for (uint32_t call = 0; call < calls; ++call) transfer(uint64_t{nodes[target]} << 32 | remote, local, bytes);
    }
#endif
  }
  CALL == READ ? noc_async_read_barrier() : noc_async_write_barrier();
  const uint32_t cycles = now() - start;
  *reinterpret_cast<volatile uint32_t*>(arg(0)) = cycles;
}
