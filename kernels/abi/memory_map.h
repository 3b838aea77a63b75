// What a hart finds at which address.
#pragma once

#include <stdint.h>

#include "formats.h"

namespace tilesim::abi {

inline constexpr uint32_t kCircularBuffers = 32;
inline constexpr uint32_t kSemaphores = 16;

// L1 starts at address 0. Its first kControlEnd bytes are the launch's; buffers and tensors lie above.
inline constexpr uint32_t kL1Alignment = 16;
inline constexpr uint32_t kZerosBase = 0x400;
inline constexpr uint32_t kZerosSize = 0x800;
inline constexpr uint32_t kSemaphoreBase = 0xc00;  // one every kL1Alignment bytes
inline constexpr uint32_t kArgumentsBase = 0x1000;
inline constexpr uint32_t kControlEnd = 0x10000;

// Each hart's private RAM: the Firmware block, then the kernel's constants, data and bss, then its stack, which
// grows down from kLocalDataBase plus the RAM size of the chip's config.
inline constexpr uint32_t kLocalBase = 0xffb00000;
inline constexpr uint32_t kLocalDataBase = kLocalBase + 0x600;

// Instructions live apart from data, so no store can change them. A kernel starts with `sp` set and `ra` zero.
inline constexpr uint32_t kCodeBase = 0x80000000;

// A hart's own view of a circular buffer. Traps read and advance these fields, so a kernel may move the pointers.
// As on silicon, addresses and sizes count bytes on data-movement harts and 16-byte words on compute harts.
struct CbInterface {
  uint32_t fifo_size;
  uint32_t fifo_limit;  // one past the end
  uint32_t fifo_page_size;
  uint32_t fifo_num_pages;
  uint32_t fifo_rd_ptr;
  uint32_t fifo_wr_ptr;
  uint32_t tiles_acked_received_init;  // unused: the model keeps the counts
  uint32_t fifo_wr_tile_ptr;           // offset of the next in-order pack from fifo_wr_ptr
};

// Filled in before a kernel starts; sits at kLocalBase.
struct Firmware {
  uint32_t arguments;         // L1 address of this kernel's runtime arguments
  uint32_t common_arguments;  // and of those that all its cores share
  uint8_t noc_x, noc_y;       // the same on both NoCs
  uint8_t logical_x, logical_y;
  uint32_t reserved;
  DataFormat formats[kCircularBuffers];
  uint16_t tile_bytes[kCircularBuffers];
  CbInterface cbs[kCircularBuffers];
};
static_assert(sizeof(Firmware) <= kLocalDataBase - kLocalBase);

// A NoC address is 64 bits: a byte offset below, and above it a node, or a multicast's end and start corners.
constexpr uint32_t noc_node(uint32_t x, uint32_t y) { return x | y << 8; }
constexpr uint32_t noc_rectangle(uint32_t start_node, uint32_t end_node) { return end_node | start_node << 16; }

}  // namespace tilesim::abi
