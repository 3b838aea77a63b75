// NoC addresses. Coordinates are the same on both NoCs, as the vendor's virtual ones are.
#pragma once

#include "tilesim/common.h"

#ifndef NOC_MODE
#define NOC_MODE 0
#endif
#define NUM_NOCS 2
#define NOC_UNICAST_WRITE_VC 1
#define NOC_MULTICAST_WRITE_VC 4
#define NOC_MAX_TRANSACTION_ID 15
#define NOC_L1_READ_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_L1_WRITE_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_DRAM_READ_ALIGNMENT_BYTES DRAM_ALIGNMENT
#define NOC_DRAM_WRITE_ALIGNMENT_BYTES L1_ALIGNMENT
#define NOC_ADDR_COORD_SHIFT 32
#define NOC_ADDR_LOCAL_BITS 32
#define NOC_X(x) (x)
#define NOC_Y(y) (y)
#define DYNAMIC_NOC_X(noc, x) (x)
#define DYNAMIC_NOC_Y(noc, y) (y)
#define NOC_XY_ENCODING(x, y) ::tilesim::abi::noc_node(x, y)
#define NOC_XY_ADDR(x, y, address) ::tilesim::join_words(NOC_XY_ENCODING(x, y), address)
#define NOC_MULTICAST_ENCODING(x0, y0, x1, y1) \
  ::tilesim::abi::noc_rectangle(NOC_XY_ENCODING(x0, y0), NOC_XY_ENCODING(x1, y1))
#define NOC_MULTICAST_ADDR(x0, y0, x1, y1, address) \
  ::tilesim::join_words(NOC_MULTICAST_ENCODING(x0, y0, x1, y1), address)

enum NocMode : uint8_t { DM_DEDICATED_NOC, DM_DYNAMIC_NOC };

inline constexpr uint8_t noc_index = NOC_INDEX;
inline constexpr uint8_t noc_mode = NOC_MODE;

namespace tilesim {

// The vendor has an array, with an entry for each NoC.
template <uint8_t abi::Firmware::* kField>
struct OwnCoordinate {
  TILESIM_API uint8_t operator[](uint32_t) const { return firmware().*kField; }
};

TILESIM_API uint64_t interleaved_page(uint32_t page, uint32_t page_stride, uint32_t address, bool in_dram) {
  const TrapResults place = pure_query<Trap::PageAddress>(page, page_stride, address, in_dram);
  return join_words(place.first, place.second);
}

}  // namespace tilesim

inline constexpr tilesim::OwnCoordinate<&tilesim::abi::Firmware::noc_x> my_x;
inline constexpr tilesim::OwnCoordinate<&tilesim::abi::Firmware::noc_y> my_y;

TILESIM_API uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t /*noc*/ = noc_index) {
  return NOC_XY_ADDR(x, y, address);
}
TILESIM_API uint64_t get_noc_addr(uint32_t address, uint8_t noc = noc_index) {
  return NOC_XY_ADDR(my_x[noc], my_y[noc], address);
}
TILESIM_API uint64_t get_noc_addr_helper(uint32_t node, uint32_t address) { return tilesim::join_words(node, address); }

TILESIM_API uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                            uint32_t address, uint8_t /*noc*/ = noc_index) {
  return NOC_MULTICAST_ADDR(x_start, y_start, x_end, y_end, address);
}

template <bool kDram>
TILESIM_API uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t /*noc*/ = noc_index) {
  return tilesim::interleaved_page(bank, 0, address, kDram);
}

template <ProgrammableCoreType kCore = ProgrammableCoreType::TENSIX>
TILESIM_API uint32_t get_semaphore(uint32_t id) {
  TILESIM_REFUSE_IF(kCore != ProgrammableCoreType::TENSIX, "get_semaphore of an Ethernet core");
  return tilesim::abi::kSemaphoreBase + id * L1_ALIGNMENT;
}
