#include "sim/program/block_float_codec.hpp"

#include <array>
#include <cstring>

#include "models/interface/simd.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

constexpr int kGroup = abi::kFaceSide;
constexpr int kValues = abi::kTileValues;
constexpr int kGroups = abi::kBlockExponentBytes;
constexpr int kSide = abi::kTileSide;
constexpr std::uint8_t kPoisonExponent = 200;

// A sign above a magnitude, one to a byte.
using Codes = std::array<std::uint8_t, kValues>;

Codes load_codes(int bits, const std::uint8_t* tile) {
  Codes codes;
  if (bits == 8) {
    std::memcpy(codes.data(), tile + kGroups, kValues);
    return codes;
  }
  for (int i = 0; i < kValues / 2; ++i) {
    codes[2 * i] = tile[kGroups + i] & 0xf;
    codes[2 * i + 1] = tile[kGroups + i] >> 4;
  }
  return codes;
}

void store_codes(int bits, const Codes& codes, std::uint8_t* tile) {
  if (bits == 8) {
    std::memcpy(tile + kGroups, codes.data(), kValues);
    return;
  }
  for (int i = 0; i < kValues / 2; ++i) tile[kGroups + i] = codes[2 * i] | codes[2 * i + 1] << 4;
}

// Each value's shared exponent.
Codes spread_exponents(const std::uint8_t* tile) {
  Codes exponents;
  for (int group = 0; group < kGroups; ++group) std::memset(&exponents[group * kGroup], tile[group], kGroup);
  return exponents;
}

TILESIM_SIMD void decode(int bits, const std::uint8_t* tile, float* values) {
  const Codes codes = load_codes(bits, tile), exponents = spread_exponents(tile);
  const int sign_bit = bits - 1;
  for (int i = 0; i < kValues; ++i) {
    const std::int32_t code = codes[i], magnitude = code & ((1 << sign_bit) - 1);
    // The magnitude's top bit stands for 2^exponent. What falls below f32's normal numbers is zero.
    const auto normalised = static_cast<std::int32_t>(bits_of(static_cast<float>(magnitude)));
    const std::int32_t scaled = normalised + (exponents[i] - 127 - (sign_bit - 1)) * (1 << 23);
    const std::uint32_t sign = static_cast<std::uint32_t>(code >> sign_bit) << 31;
    values[i] = float_of(magnitude == 0 || scaled < 1 << 23 ? 0 : sign | scaled);
  }
}

TILESIM_SIMD void encode(int bits, const float* values, std::uint8_t* tile) {
  Codes own_exponents, codes;
  for (int i = 0; i < kValues; ++i) own_exponents[i] = bits_of(values[i]) >> 23;
  for (int group = 0; group < kGroups; ++group) {
    std::uint8_t largest = 0;
#pragma GCC unroll 1
    for (int i = 0; i < kGroup; ++i) largest = std::max(largest, own_exponents[group * kGroup + i]);
    tile[group] = largest;
  }
  const Codes exponents = spread_exponents(tile);
  const int sign_bit = bits - 1;
  for (int i = 0; i < kValues; ++i) {
    const std::uint32_t word = bits_of(values[i]), exponent = word >> 23 & 0xff;
    const std::uint32_t aligned = ((word & 0x7fffff) | 0x800000) >> std::min(exponents[i] - exponent, 31U);
    const std::uint32_t magnitude = std::min(round_off(aligned, 24 - sign_bit), (1U << sign_bit) - 1);
    codes[i] = exponent == 0 || magnitude == 0 ? 0 : word >> 31 << sign_bit | magnitude;
  }
  store_codes(bits, codes, tile);
}

}  // namespace

void decode_block_float(DType dtype, const std::byte* tile, float* values) {
  decode(value_bits(dtype), reinterpret_cast<const std::uint8_t*>(tile), values);
}

void encode_block_float(DType dtype, const float* values, std::byte* tile) {
  encode(value_bits(dtype), values, reinterpret_cast<std::uint8_t*>(tile));
}

void poison_block_float(DType dtype, std::byte* tile, int rows, int columns) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(tile);
  const int bits = value_bits(dtype);
  Codes codes = load_codes(bits, bytes);
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; column += kGroup) {
      const int real = row < rows ? std::clamp(columns - column, 0, kGroup) : 0;
      const int first = abi::tile_index(row, column);
      std::fill_n(codes.begin() + first + real, kGroup - real, (1 << (bits - 1)) - 1);
      if (real == 0) bytes[first / kGroup] = kPoisonExponent;
    }
  }
  store_codes(bits, codes, bytes);
}

}  // namespace tilesim
