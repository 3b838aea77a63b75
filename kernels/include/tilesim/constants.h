// The vendor's constants, enumerations and attribute macros.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tilesim/trap.h"

#define FORCE_INLINE inline __attribute__((always_inline))
#define ALWI inline __attribute__((always_inline))
#define TT_ALWAYS_INLINE inline __attribute__((always_inline))
#define tt_l1_ptr
#define tt_reg_ptr

#define L1_ALIGNMENT 16
#define LOG_BASE_2_OF_L1_ALIGNMENT 4
#define NUM_CIRCULAR_BUFFERS 32u
#define MEM_L1_BASE 0
#define MEM_ZEROS_BASE ::tilesim::abi::kZerosBase
#define MEM_ZEROS_SIZE 512

inline constexpr uint32_t INVALID = 0, VALID = 1;

using uint = unsigned int;
using DataFormat = tilesim::abi::DataFormat;

namespace tt {

using ::DataFormat;

// clang-format off
enum CBIndex : uint8_t {
  c_0, c_1, c_2, c_3, c_4, c_5, c_6, c_7, c_8, c_9, c_10, c_11, c_12, c_13, c_14, c_15,
  c_16, c_17, c_18, c_19, c_20, c_21, c_22, c_23, c_24, c_25, c_26, c_27, c_28, c_29, c_30, c_31, SIZE,
};
enum CB : uint8_t {
  c_in0, c_in1, c_in2, c_in3, c_in4, c_in5, c_in6, c_in7,
  dataflow0, dataflow1, dataflow2, dataflow3, dataflow4, dataflow5, dataflow6, dataflow7,
  c_out0, c_out1, c_out2, c_out3, c_out4, c_out5, c_out6, c_out7,
  c_intermed0, c_intermed1, c_intermed2, c_intermed3, c_intermed4, c_intermed5, c_intermed6, c_intermed7,
};
// clang-format on

enum DstMode : uint8_t { Full, Half, Tile, NUM_DST_MODES };

namespace constants {
inline constexpr uint32_t TILE_HEIGHT = tilesim::abi::kTileSide;
inline constexpr uint32_t TILE_WIDTH = tilesim::abi::kTileSide;
inline constexpr uint32_t TILE_HW = tilesim::abi::kTileValues;
inline constexpr uint32_t FACE_HEIGHT = tilesim::abi::kFaceSide;
inline constexpr uint32_t FACE_WIDTH = tilesim::abi::kFaceSide;
inline constexpr uint32_t FACE_HW = tilesim::abi::kFaceValues;
inline constexpr uint32_t BFLOAT8_B_TILE_HW = tilesim::abi::tile_bytes(DataFormat::Bfp8_b);
inline constexpr uint32_t BFLOAT4_B_TILE_HW = tilesim::abi::tile_bytes(DataFormat::Bfp4_b);
}  // namespace constants

}  // namespace tt

enum class ProgrammableCoreType : uint8_t { TENSIX, ACTIVE_ETH, IDLE_ETH };

constexpr bool is_power_of_2(uint32_t value) { return value != 0 && (value & (value - 1)) == 0; }
constexpr uint32_t align_power_of_2(uint32_t value, uint32_t alignment) { return (value + alignment - 1) & -alignment; }
constexpr uint32_t align(uint32_t value, uint32_t alignment) { return ((value - 1) | (alignment - 1)) + 1; }
constexpr uint32_t mulsi3(uint32_t a, uint32_t b) { return a * b; }

// The modelled cores have no data cache; what remains of this call is that later loads stay behind it.
TILESIM_API void invalidate_l1_cache() { asm volatile("" ::: "memory"); }

TILESIM_API uint64_t get_timestamp() {
  const tilesim::TrapResults cycles = tilesim::query<tilesim::Trap::Clock>();
  return tilesim::join_words(cycles.second, cycles.first);
}
TILESIM_API uint32_t get_timestamp_32b() { return get_timestamp(); }
TILESIM_API void riscv_wait(uint32_t cycles) {
  for (const uint32_t start = get_timestamp_32b(); get_timestamp_32b() - start < cycles;) continue;
}

namespace tilesim {
// A few calls kept their names and changed their meaning. The kernel compiler tells the generations apart.
#ifdef TILESIM_API_0_59
inline constexpr bool kApi059 = true;
#else
inline constexpr bool kApi059 = false;
#endif
}  // namespace tilesim
