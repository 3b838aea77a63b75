#include "models/numerics/unpacker.hpp"

#include <cstring>
#include <utility>

#include "models/interface/error.hpp"
#include "models/numerics/float_word.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/unpacker.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

template <class Stored, std::uint32_t kCount, class Convert>
HWY_INLINE void widen_run(const std::byte* HWY_RESTRICT source, std::uint32_t* HWY_RESTRICT words, Convert convert) {
#pragma GCC unroll 1
  for (std::uint32_t i = 0; i < kCount; ++i) {
    Stored stored;
    std::memcpy(&stored, source + i * sizeof(Stored), sizeof(Stored));
    words[i] = convert(stored);
  }
}

template <class Stored, class Convert>
void widen(const Unpack& command, TileWords& tile, Convert convert) {
  if (command.row_bytes == 0) return widen_run<Stored, abi::kTileValues>(command.source, tile.data(), convert);
  for (std::uint32_t row = 0; row < abi::kTileSide; ++row) {
    std::uint32_t words[abi::kTileSide];
    widen_run<Stored, abi::kTileSide>(command.source + std::size_t{row} * command.row_bytes, words, convert);
    std::memcpy(&tile[abi::tile_index(row, 0)], words, sizeof(words) / 2);
    std::memcpy(&tile[abi::tile_index(row, abi::kFaceSide)], words + abi::kFaceSide, sizeof(words) / 2);
  }
}

// `code` is a sign and seven bits of magnitude. The exponent wraps when it underflows, and -0 stands for -infinity.
HWY_INLINE std::uint32_t block_float_word(std::uint32_t code, std::uint32_t shared_exponent) {
  const auto size = static_cast<std::int32_t>(code & 0x7f);
  const std::uint32_t sign = code >> 7 << 31;
  const std::uint32_t scale = (shared_exponent - word::kBias - 6) << word::kMantissaBits;
  const std::uint32_t scaled = word::magnitude(std::bit_cast<std::uint32_t>(static_cast<float>(size)) + scale);
  const std::uint32_t of_zero = sign == 0 ? 0 : word::kInfinity;
  return word::flushed(sign | (size == 0 ? of_zero : scaled));
}

template <std::uint32_t kBits>
void widen_block_float(const Unpack& command, TileWords& tile) {
  if (command.row_bytes != 0) throw not_modelled("tilizing a block float is not modelled: it has no row-major form");
  constexpr std::uint32_t kPerByte = 8 / kBits;
  const auto* HWY_RESTRICT exponents = reinterpret_cast<const std::uint8_t*>(command.source);
  const std::uint8_t* HWY_RESTRICT stored = exponents + abi::kBlockExponentBytes;
  std::uint32_t* HWY_RESTRICT words = tile.data();
  for (std::uint32_t i = 0; i < abi::kTileValues / kPerByte; ++i) {
    for (std::uint32_t part = 0; part < kPerByte; ++part) {
      words[i * kPerByte + part] = static_cast<std::uint8_t>(stored[i] >> (part * kBits) << (8 - kBits));
    }
  }
  for (std::uint32_t row = 0; row < abi::kBlockExponentBytes; ++row, words += abi::kFaceSide) {
    const std::uint32_t shared_exponent = exponents[row];
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < abi::kFaceSide; ++i) words[i] = block_float_word(words[i], shared_exponent);
  }
}

OperandKind narrow_f32(const Unpack& command, const DatapathMode& mode, TileWords& tile) {
  if (mode.multiplies_f32_as_f16 && command.role != OperandRole::Source) {
    widen<std::uint32_t>(command, tile, [](std::uint32_t stored) { return word::from_half(word::to_half(stored)); });
    return OperandKind::Half;
  }
  const int bits = mode.dst_32bit ? word::kTf32MantissaBits : word::kBf16MantissaBits;
  widen<std::uint32_t>(command, tile,
                       [bits](std::uint32_t stored) { return word::flushed(word::truncated(stored, bits)); });
  return mode.dst_32bit ? OperandKind::Tf32 : OperandKind::Bf16;
}

OperandKind widen_tile(const Unpack& command, const DatapathMode& mode, TileWords& tile) {
  using enum abi::DataFormat;
  const bool keeps_bits = command.role == OperandRole::StraightToDst;
  const auto unchanged = [](std::uint32_t stored) { return stored; };
  switch (command.format) {
    case Float32:
    case Tf32:
      if (!keeps_bits) return narrow_f32(command, mode, tile);
      [[fallthrough]];
    case Int32:
    case UInt32:
    case RawUInt32:
      widen<std::uint32_t>(command, tile, unchanged);
      return OperandKind::Raw;
    case Float16_b:
      if (keeps_bits) {
        widen<std::uint16_t>(command, tile, [](std::uint32_t stored) { return stored << 16; });
        return OperandKind::Raw;
      }
      widen<std::uint16_t>(command, tile, [](std::uint32_t stored) { return word::flushed(stored << 16); });
      return OperandKind::Bf16;
    case Float16:
      widen<std::uint16_t>(command, tile, [](std::uint32_t stored) { return word::from_half(stored); });
      return OperandKind::Half;
    case Bfp8_b:
      widen_block_float<8>(command, tile);
      return OperandKind::Bf16;
    case Bfp4_b:
      widen_block_float<4>(command, tile);
      return OperandKind::Bf16;
    case Bfp2_b:
      widen_block_float<2>(command, tile);
      return OperandKind::Bf16;
    case UInt16:
    case RawUInt16:
      widen<std::uint16_t>(command, tile, unchanged);
      return OperandKind::Raw;
    case Int8:
      widen<std::uint8_t>(command, tile, [](std::uint32_t stored) { return stored >> 7 << 31 | (stored & 0x7f); });
      return OperandKind::Integer;
    case Int10:
      widen<std::uint16_t>(command, tile, [](std::uint32_t stored) { return stored >> 15 << 31 | (stored & 0x3ff); });
      return OperandKind::Integer;
    case UInt8:
    case RawUInt8:
      widen<std::uint8_t>(command, tile, unchanged);
      return OperandKind::Integer;
    default:
      throw not_modelled("unpacking data format {} is not modelled", static_cast<int>(command.format));
  }
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(widen_tile);

namespace {

// Spreads an N:M tile's rows out, and unpacks them as row-major ones.
Operand unpack_structured(Unpack command, const DatapathMode& mode) {
  const std::size_t bytes = abi::value_bits(command.format) / 8, room = std::exchange(command.row_values, 0);
  TileWords spread{};
  auto* rows = reinterpret_cast<std::byte*>(spread.data());
  for (std::size_t row = 0; row < abi::kTileSide; ++row) {
    std::uint32_t mask = 0;
    std::memcpy(&mask, command.source + row * sizeof mask, sizeof mask);
    const std::byte* values = command.source + abi::kStructuredMaskBytes + row * room * bytes;
    for (std::size_t i = 0; i < room && mask != 0; ++i, mask &= mask - 1) {
      std::memcpy(rows + (row * abi::kTileSide + std::countr_zero(mask)) * bytes, values + i * bytes, bytes);
    }
  }
  command.source = rows;
  command.row_bytes = abi::kTileSide * bytes;
  return unpack(command, mode);
}

}  // namespace

Operand unpack(const Unpack& command, const DatapathMode& mode) {
  if (command.row_values != 0) return unpack_structured(command, mode);
  TileBuffer words = take_tile();
  const OperandKind kind = HWY_DYNAMIC_DISPATCH(widen_tile)(command, mode, *words);
  if (!command.transposed) return {std::move(words), kind};
  TileBuffer transposed = take_tile();
  transpose(words->data(), transposed->data());
  return {std::move(transposed), kind};
}

}  // namespace tilesim::numerics
#endif
