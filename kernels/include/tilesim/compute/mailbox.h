// Words passed between a compute kernel's three harts.
#pragma once

#include "tilesim/compute/setup.h"

namespace ckernel {

enum ThreadId { BriscThreadId, UnpackThreadId, MathThreadId, PackThreadId };

TILESIM_API void mailbox_write(uint8_t thread, uint32_t word) {
  tilesim::trap<tilesim::Trap::MailboxSend>(thread == BriscThreadId ? 0 : thread + 1, word);
}
TILESIM_API uint32_t mailbox_read(uint8_t thread) {
  return tilesim::query<tilesim::Trap::MailboxRead>(thread == BriscThreadId ? 0 : thread + 1).first;
}

}  // namespace ckernel

namespace tilesim {

// The unpack hart's word, on all three harts.
TILESIM_API uint32_t share_from_unpack(uint32_t word) {
  if constexpr (!kIsUnpack) return ckernel::mailbox_read(ckernel::UnpackThreadId);
  ckernel::mailbox_write(ckernel::MathThreadId, word);
  ckernel::mailbox_write(ckernel::PackThreadId, word);
  return word;
}

TILESIM_API uint32_t front_page(uint32_t cb, uint32_t page) {
  const LocalCBInterface& own = get_local_cb_interface(cb);
  return (own.fifo_rd_ptr + page * own.fifo_page_size) << cb_addr_shift;
}

}  // namespace tilesim

namespace ckernel {

TILESIM_API uint32_t get_tile_address(uint32_t cb, uint32_t tile) {
  return tilesim::share_from_unpack(tilesim::front_page(cb, tile));
}

template <class T = uint32_t>
TILESIM_API T read_tile_value(uint32_t cb, uint32_t tile, uint32_t index) {
  static_assert(sizeof(T) <= sizeof(uint32_t), "a mailbox carries one word");
  const auto* values = reinterpret_cast<volatile T*>(tilesim::front_page(cb, tile));
  const T own = tilesim::kIsUnpack ? values[index] : T{};
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    return __builtin_bit_cast(T, tilesim::share_from_unpack(__builtin_bit_cast(uint32_t, own)));
  } else {
    return static_cast<T>(tilesim::share_from_unpack(own));
  }
}

// As the vendor's does, it points 16 bytes before the tile, where a header once was.
TILESIM_API void cb_get_tile(uint32_t cb, uint32_t tile, volatile void* pointer) {
  *static_cast<volatile uint32_t*>(pointer) = get_tile_address(cb, tile) - L1_ALIGNMENT;
}

TILESIM_API void cb_release_tile(uint32_t /*cb*/) {
  if constexpr (tilesim::kIsUnpack) {
    mailbox_read(MathThreadId);
    mailbox_read(PackThreadId);
  } else {
    mailbox_write(UnpackThreadId, 0);
  }
}

}  // namespace ckernel
