// Uses each kind of scalar instruction that has a cost, and a NoC write with state.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  auto* words = reinterpret_cast<volatile uint32_t*>(get_write_ptr(0));
  volatile uint32_t local = 0xffffff00;
  for (uint32_t i = 0; i < 64; ++i) {
    words[i] = local / (i + 3) * local;
    local = local + words[i] % 2;
  }
  noc_async_write_one_packet_set_state(get_noc_addr(get_write_ptr(0)), 32);
  for (uint32_t i = 0; i < 16; ++i) noc_async_write_one_packet_with_state(get_write_ptr(0), get_write_ptr(0) + 1024);
  noc_async_write_barrier();
}
