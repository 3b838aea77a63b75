// Number formats, as kernels and the host both name them.
#pragma once

#include <stdint.h>

namespace tilesim::abi {

inline constexpr uint32_t kTileSide = 32;
inline constexpr uint32_t kFaceSide = 16;
inline constexpr uint32_t kFaceValues = kFaceSide * kFaceSide;
inline constexpr uint32_t kTileValues = kTileSide * kTileSide;
// A block-float tile starts with one exponent byte per face row; its mantissas follow.
inline constexpr uint32_t kBlockExponentBytes = kTileValues / kFaceSide;

// How the unpacker and packer treat a circular buffer's bytes. The numbers are those of tt::DataFormat.
enum class DataFormat : uint8_t {
  Float32 = 0,
  Float16 = 1,
  Bfp8 = 2,
  Bfp4 = 3,
  Tf32 = 4,
  Float16_b = 5,
  Bfp8_b = 6,
  Bfp4_b = 7,
  Int32 = 8,
  UInt16 = 9,
  Lf8 = 10,
  Bfp2 = 11,
  Int8 = 14,
  Bfp2_b = 15,
  UInt32 = 24,
  Fp8_e4m3 = 26,
  UInt8 = 30,
  Int10 = 0xe0,  // not the vendor's: Src's own integer, a sign in bit 15 and ten bits of magnitude, stored as an f16 is
  RawUInt8 = 0xf0,
  RawUInt16 = 0xf1,
  RawUInt32 = 0xf2,
  Invalid = 0xff,
};

// What a tensor's elements mean: IEEE floats, block floats, two's complement integers, and a byte of 0 or 1.
enum class DType : uint8_t { Bf16, F16, F32, F64, Bfp8, Bfp4, I8, I16, I32, I64, U8, U16, U32, Bool };

constexpr bool is_block_float(DataFormat format) {
  using enum DataFormat;
  return format == Bfp8 || format == Bfp4 || format == Bfp2 || format == Bfp8_b || format == Bfp4_b || format == Bfp2_b;
}

// Without a block float's shared exponent.
constexpr uint32_t value_bits(DataFormat format) {
  using enum DataFormat;
  switch (format) {
    case Float32:
    case Tf32:
    case Int32:
    case UInt32:
    case RawUInt32:
      return 32;
    case Float16:
    case Float16_b:
    case UInt16:
    case RawUInt16:
    case Int10:
      return 16;
    case Bfp4:
    case Bfp4_b:
      return 4;
    case Bfp2:
    case Bfp2_b:
      return 2;
    default:
      return 8;
  }
}

constexpr uint32_t tile_bytes(DataFormat format) {
  return kTileValues * value_bits(format) / 8 + (is_block_float(format) ? kBlockExponentBytes : 0);
}

// An N:M tile starts with a word for each row, whose bits mark the columns that it keeps. Each row's values follow,
// with room for `row_values` of them.
inline constexpr uint32_t kStructuredMaskBytes = kTileSide * sizeof(uint32_t);
constexpr uint32_t structured_tile_bytes(DataFormat format, uint32_t row_values) {
  return kStructuredMaskBytes + kTileSide * row_values * value_bits(format) / 8;
}

// A tile is stored as four row-major 16x16 faces: top left, top right, bottom left, bottom right.
constexpr uint32_t tile_index(uint32_t row, uint32_t column) {
  return (row / kFaceSide * 2 + column / kFaceSide) * kFaceValues + row % kFaceSide * kFaceSide + column % kFaceSide;
}

}  // namespace tilesim::abi
