// Spends its time on two known lines, in a zone: first dividing, then waiting for DRAM.
#include "api/dataflow/dataflow_api.h"
#include "rounds.h"

void kernel_main() {
  DeviceZoneScopedN("work </script>");
  volatile uint32_t value = 0xffffffff;
  for (uint32_t i = 0; i < kRounds; ++i) {
    value = value | value / (i + 2);  // divides
  }
  const InterleavedAddrGen<true> pages{get_arg_val<uint32_t>(0), 2048};
  for (uint32_t i = 0; i < 4; ++i) {
    noc_async_read(pages.get_noc_addr(i), get_write_ptr(0), 2048);
    noc_async_read_barrier();  // waits
  }
  if (get_arg_val<uint32_t>(1) != 0) cb_wait_front(0, 1);  // hangs
}
