// Clears L1 by reading the firmware's zeros over the NoC, which is far faster than storing them.
#pragma once

#include "api/dataflow/dataflow_api.h"

// Both are multiples of 4. The zeros are there after the next read barrier.
inline void zero_fill(uint32_t address, uint32_t bytes) {
  using namespace tilesim::abi;
  const uint32_t end = address + bytes;
  for (; address < end && address % kL1Alignment != 0; address += 4) *reinterpret_cast<volatile uint32_t*>(address) = 0;
  for (; address < end; address += kZerosSize) {
    noc_async_read(get_noc_addr(kZerosBase), address, end - address < kZerosSize ? end - address : kZerosSize);
  }
}
