// Circular buffers. In a compute kernel the unpack hart consumes and the pack hart produces.
#pragma once

#include "tilesim/constants.h"

namespace tilesim {

inline constexpr auto kProcessor = static_cast<abi::Processor>(TILESIM_PROCESSOR);
inline constexpr bool kIsUnpack = kProcessor == abi::Processor::Unpack;
inline constexpr bool kIsMath = kProcessor == abi::Processor::Math;
inline constexpr bool kIsPack = kProcessor == abi::Processor::Pack;
inline constexpr bool kIsMover = !kIsUnpack && !kIsMath && !kIsPack;
inline constexpr bool kConsumes = kIsMover || kIsUnpack;
inline constexpr bool kProduces = kIsMover || kIsPack;

#ifdef TILESIM_CB_FORMATS
inline constexpr uint8_t kCbFormats[abi::kCircularBuffers] = {TILESIM_CB_FORMATS};
#endif

}  // namespace tilesim

inline constexpr uint32_t CIRCULAR_BUFFER_COMPUTE_ADDR_SHIFT = LOG_BASE_2_OF_L1_ALIGNMENT;
inline constexpr uint32_t cb_addr_shift = tilesim::kIsMover ? 0 : CIRCULAR_BUFFER_COMPUTE_ADDR_SHIFT;

using LocalCBInterface = tilesim::abi::CbInterface;

TILESIM_API LocalCBInterface& get_local_cb_interface(uint32_t cb) { return tilesim::firmware().cbs[cb]; }

TILESIM_API void cb_reserve_back(uint32_t cb, uint32_t pages) {
  if constexpr (tilesim::kProduces) tilesim::trap<tilesim::Trap::CbReserve>(cb, pages);
}
TILESIM_API void cb_push_back(uint32_t cb, uint32_t pages) {
  if constexpr (tilesim::kProduces) tilesim::trap<tilesim::Trap::CbPush>(cb, pages);
}
TILESIM_API void cb_wait_front(uint32_t cb, uint32_t pages) {
  if constexpr (tilesim::kConsumes) tilesim::trap<tilesim::Trap::CbWait>(cb, pages);
}
TILESIM_API void cb_pop_front(uint32_t cb, uint32_t pages) {
  if constexpr (tilesim::kConsumes) tilesim::trap<tilesim::Trap::CbPop>(cb, pages);
}

#ifndef COMPILE_FOR_TRISC
TILESIM_API bool cb_pages_reservable_at_back(uint32_t cb, uint32_t pages) {
  return tilesim::query<tilesim::Trap::CbHasRoom>(cb, pages).first;
}
TILESIM_API bool cb_pages_available_at_front(uint32_t cb, uint32_t pages) {
  return tilesim::query<tilesim::Trap::CbHasPages>(cb, pages).first;
}
TILESIM_API uint32_t get_write_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_wr_ptr; }
TILESIM_API uint32_t get_read_ptr(uint32_t cb) { return get_local_cb_interface(cb).fifo_rd_ptr; }
#endif

// Formats are constants in a user's kernel. Built-in kernels are compiled before any buffer exists.
#ifdef TILESIM_CB_FORMATS
TILESIM_API constexpr DataFormat get_dataformat(uint32_t cb) {
  if (__builtin_is_constant_evaluated() || __builtin_constant_p(cb)) return DataFormat{tilesim::kCbFormats[cb]};
  return tilesim::firmware().formats[cb];
}
TILESIM_API constexpr int32_t get_tile_size(uint32_t cb) {
  if (__builtin_is_constant_evaluated() || __builtin_constant_p(cb)) return tile_bytes(get_dataformat(cb));
  return tilesim::firmware().tile_bytes[cb];
}
#else
TILESIM_API DataFormat get_dataformat(uint32_t cb) { return tilesim::firmware().formats[cb]; }
TILESIM_API int32_t get_tile_size(uint32_t cb) { return tilesim::firmware().tile_bytes[cb]; }
#endif

// Every tile is 32x32.
constexpr uint32_t get_tile_hw(uint32_t) { return tilesim::abi::kTileValues; }
constexpr uint32_t get_tile_num_faces(uint32_t) { return tilesim::abi::kTileValues / tilesim::abi::kFaceValues; }
constexpr uint32_t get_tile_r_dim(uint32_t) { return tilesim::abi::kTileSide; }
constexpr uint32_t get_tile_c_dim(uint32_t) { return tilesim::abi::kTileSide; }
constexpr uint32_t get_face_r_dim(uint32_t) { return tilesim::abi::kFaceSide; }
constexpr uint32_t get_face_c_dim(uint32_t) { return tilesim::abi::kFaceSide; }
