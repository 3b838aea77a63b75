// A word is rounded to an intermediate format, rectified and masked, then narrowed to L1's format and stored or added.
#include "models/numerics/packer.hpp"

#include <algorithm>
#include <cstring>

#include "models/interface/error.hpp"
#include "models/numerics/float_word.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/packer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum abi::DataFormat;

constexpr int kUnrounded = word::kMantissaBits;
constexpr int kBlockMantissaBits = 6;

// Ties go away from zero, NaN becomes infinity, and denormals and -0 become +0.
HWY_INLINE std::uint32_t rounded(std::uint32_t value, int mantissa_bits) {
  const std::uint32_t half = word::kHiddenBit >> (mantissa_bits + 1);
  return word::flushed(word::truncated(word::nan_as_infinity(value) + half, mantissa_bits));
}

int intermediate_mantissa_bits(abi::DataFormat format, const DatapathMode& mode) {
  const int of_dst = mode.dst_32bit ? kUnrounded : word::kTf32MantissaBits;  // enough for bf16 and f16
  if (abi::is_block_float(format)) return mode.bfp8_pack_precise ? of_dst : kBlockMantissaBits;
  if (format == Float32) return of_dst;
  if (format == Float16_b) return word::kBf16MantissaBits;
  return format == Float16 || format == Tf32 ? word::kTf32MantissaBits : kUnrounded;
}

void rectify(const Pack& command, TileWords& tile) {
  const std::uint32_t threshold =
      command.format == Float16 ? word::from_half(command.relu_threshold) : std::uint32_t{command.relu_threshold} << 16;
  const std::uint32_t floor = command.relu == abi::ReluMode::MinThreshold ? threshold : 0;
  const std::uint32_t ceiling = command.relu == abi::ReluMode::MaxThreshold ? threshold : ~word::kSign;
  for (std::uint32_t& value : tile) {
    const bool too_high = word::truncated(value, word::kTf32MantissaBits) > ceiling;
    const bool too_low = static_cast<std::int32_t>(value) <= static_cast<std::int32_t>(floor);
    value = too_low ? 0 : too_high ? ceiling : value;
  }
}

void keep_reduced(abi::ReduceDim dim, TileWords& tile) {
  const TileWords whole = tile;
  tile.fill(0);
  const std::uint32_t rows = dim == abi::ReduceDim::Row ? abi::kTileSide : 1;
  const std::uint32_t columns = dim == abi::ReduceDim::Column ? abi::kTileSide : 1;
  for (std::uint32_t row = 0; row < rows; ++row) {
    for (std::uint32_t column = 0; column < columns; ++column) {
      tile[abi::tile_index(row, column)] = whole[abi::tile_index(row, column)];
    }
  }
}

HWY_INLINE std::uint32_t signed_flush(std::uint32_t value) {
  return (value & word::kInfinity) == 0 ? value & word::kSign : value;
}

// Unlike the matrix unit, the adder in L1 rounds to nearest even.
HWY_INLINE std::uint32_t add_f32(std::uint32_t a, std::uint32_t b) {
  const auto sum =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(signed_flush(a)) + std::bit_cast<float>(signed_flush(b)));
  return word::magnitude(sum) > word::kInfinity ? word::kInfinity | word::kHiddenBit >> 1 : signed_flush(sum);
}

// An f32 sum has so many more bits that rounding it again gives what a single rounding would.
HWY_INLINE std::uint32_t add_narrow(std::uint32_t a, std::uint32_t b, int mantissa_bits) {
  const int dropped = word::kMantissaBits - mantissa_bits;
  const std::uint32_t sum = add_f32(word::nan_as_infinity(a), b);
  return word::truncated(sum + (1u << (dropped - 1)) - 1 + (sum >> dropped & 1), mantissa_bits);
}

// `convert(word, what L1 holds)` gives what to store.
template <class Stored, std::uint32_t kCount, class Convert>
HWY_INLINE void narrow_run(const std::uint32_t* HWY_RESTRICT words, std::byte* HWY_RESTRICT target, Convert convert) {
#pragma GCC unroll 1
  for (std::uint32_t i = 0; i < kCount; ++i) {
    Stored stored;
    std::memcpy(&stored, target + i * sizeof(Stored), sizeof(Stored));
    stored = static_cast<Stored>(convert(words[i], std::uint32_t{stored}));
    std::memcpy(target + i * sizeof(Stored), &stored, sizeof(Stored));
  }
}

template <class Stored, class Convert>
void narrow(const Pack& command, const TileWords& tile, Convert convert) {
  if (command.row_bytes == 0) return narrow_run<Stored, abi::kTileValues>(tile.data(), command.target, convert);
  for (std::uint32_t row = 0; row < command.rows; ++row) {
    std::uint32_t words[abi::kTileSide];
    std::memcpy(words, &tile[abi::tile_index(row, 0)], sizeof(words) / 2);
    std::memcpy(words + abi::kFaceSide, &tile[abi::tile_index(row, abi::kFaceSide)], sizeof(words) / 2);
    std::byte* target = command.target + std::size_t{row} * command.row_bytes;
    if (command.columns == abi::kTileSide) {
      narrow_run<Stored, abi::kTileSide>(words, target, convert);
    } else {
      for (std::uint32_t i = 0; i < command.columns; ++i)
        narrow_run<Stored, 1>(words + i, target + i * sizeof(Stored), convert);
    }
  }
}

std::uint32_t highest_exponent_of_face_row(const std::uint32_t* words) {
  const hn::CappedTag<std::uint32_t, abi::kFaceSide> d;
  auto highest = hn::Zero(d);
  for (std::size_t i = 0; i < abi::kFaceSide; i += hn::Lanes(d)) {
    highest = hn::Max(highest, hn::And(hn::Load(d, words + i), hn::Set(d, word::kInfinity)));
  }
  return hn::GetLane(hn::MaxOfLanes(d, highest)) >> word::kMantissaBits;
}

// Every block float is first rounded to seven bits of magnitude; the narrower ones then drop bits.
template <std::uint32_t kBits>
HWY_INLINE std::uint32_t block_float_code(std::uint32_t value, std::int32_t shared_exponent) {
  const std::int32_t aligned =
      word::shift_rounding_up(word::significand(value) >> 16, shared_exponent - word::exponent(value) + 1);
  const auto size = static_cast<std::uint32_t>(aligned < 0x7f ? aligned : 0x7f) >> (8 - kBits);
  return size == 0 ? 0 : size | value >> 31 << (kBits - 1);
}

template <std::uint32_t kBits>
void narrow_block_float(const Pack& command, const TileWords& tile) {
  if (command.row_bytes != 0)
    throw not_modelled("untilizing to a block float is not modelled: it has no row-major form");
  constexpr std::uint32_t kPerByte = 8 / kBits;
  auto* HWY_RESTRICT target = reinterpret_cast<std::uint8_t*>(command.target);
  TileWords codes;
  for (std::uint32_t row = 0; row < abi::kBlockExponentBytes; ++row) {
    const std::uint32_t* HWY_RESTRICT words = &tile[row * abi::kFaceSide];
    std::uint32_t* HWY_RESTRICT row_codes = &codes[row * abi::kFaceSide];
    const auto shared_exponent = static_cast<std::int32_t>(highest_exponent_of_face_row(words));
    target[row] = static_cast<std::uint8_t>(shared_exponent);
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < abi::kFaceSide; ++i)
      row_codes[i] = block_float_code<kBits>(words[i], shared_exponent);
  }
  for (std::uint32_t i = 0; i < abi::kTileValues / kPerByte; ++i) {
    std::uint32_t byte = 0;
    for (std::uint32_t part = 0; part < kPerByte; ++part) byte |= codes[i * kPerByte + part] << (part * kBits);
    target[abi::kBlockExponentBytes + i] = static_cast<std::uint8_t>(byte);
  }
}

void store(const Pack& command, const TileWords& tile) {
  using Word = std::uint32_t;
  const auto unchanged = [](Word value, Word) { return value; };
  switch (command.format) {
    case Float32:
    case Tf32:
    case Int32:
    case UInt32:
    case RawUInt32:
      return narrow<std::uint32_t>(command, tile, unchanged);
    case Float16_b:
      return narrow<std::uint16_t>(command, tile,
                                   [](Word value, Word) { return rounded(value, word::kBf16MantissaBits) >> 16; });
    case Float16:
      return narrow<std::uint16_t>(command, tile, [](Word value, Word) { return word::to_half(value); });
    case Bfp8_b:
      return narrow_block_float<8>(command, tile);
    case Bfp4_b:
      return narrow_block_float<4>(command, tile);
    case Bfp2_b:
      return narrow_block_float<2>(command, tile);
    case UInt16:
    case RawUInt16:
      return narrow<std::uint16_t>(command, tile, unchanged);
    case Int8:
      return narrow<std::uint8_t>(
          command, tile, [](Word value, Word) { return value >> 31 << 7 | std::min(word::magnitude(value), 0x7fu); });
    case Int10:
      return narrow<std::uint16_t>(command, tile, [](Word value, Word) { return value >> 31 << 15 | (value & 0x3ff); });
    case UInt8:
    case RawUInt8:
      return narrow<std::uint8_t>(
          command, tile, [](Word value, Word) { return word::is_negative(value) ? 0 : std::min(value, 0xffu); });
    default:
      throw not_modelled("packing data format {} is not modelled", static_cast<int>(command.format));
  }
}

void add_to_l1(const Pack& command, const TileWords& tile) {
  using Word = std::uint32_t;
  switch (command.format) {
    case Float32:
      return narrow<std::uint32_t>(command, tile, [](Word value, Word held) { return add_f32(held, value); });
    case Float16_b:
      return narrow<std::uint16_t>(command, tile, [](Word value, Word held) {
        return add_narrow(held << 16, value, word::kBf16MantissaBits) >> 16;
      });
    case Float16:
      return narrow<std::uint16_t>(command, tile, [](Word value, Word held) {
        return word::to_half(
            add_narrow(word::from_half(held), word::from_half(word::to_half(value)), word::kTf32MantissaBits));
      });
    default:
      throw not_modelled(
          "the packer's L1 accumulation is modelled for f32, bf16 and f16 buffers, not for data format {}",
          static_cast<int>(command.format));
  }
}

void pack_tile(const Pack& command, const TileWords& tile, const DatapathMode& mode) {
  const auto write = command.accumulate ? add_to_l1 : store;
  const int bits = intermediate_mantissa_bits(command.format, mode);
  const bool edited = command.relu != abi::ReluMode::None || command.keep != abi::ReduceDim::None;
  const bool rounds_as_it_stores = command.format == Float16_b && !command.accumulate;
  if (!edited && (bits == kUnrounded || rounds_as_it_stores)) return write(command, tile);

  const TileBuffer intermediate = take_tile();
  if (bits == kUnrounded) {
    *intermediate = tile;
  } else {
    for (std::uint32_t i = 0; i < abi::kTileValues; ++i) (*intermediate)[i] = rounded(tile[i], bits);
  }
  if (command.relu != abi::ReluMode::None) rectify(command, *intermediate);
  if (command.keep != abi::ReduceDim::None) keep_reduced(command.keep, *intermediate);
  write(command, *intermediate);
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(pack_tile);

void pack(const Pack& command, const TileWords& tile, const DatapathMode& mode) {
  HWY_DYNAMIC_DISPATCH(pack_tile)(command, tile, mode);
}

}  // namespace tilesim::numerics
#endif
