#include "models/numerics/scaled_product.hpp"

#include <algorithm>

#include "models/interface/simd.hpp"
#include "models/numerics/float_word.hpp"

namespace tilesim::numerics {
namespace {

using abi::kFaceSide;
using abi::kTileSide;
using Line = std::array<std::uint32_t, kTileSide>;

// Visits each word as (index in the tile, row, column), a face row at a time.
template <class Visit>
void for_each_word(Visit visit) {
  for (std::size_t row = 0; row < kTileSide; ++row) {
    for (std::size_t first = 0; first < kTileSide; first += kFaceSide) {
      const std::size_t start = abi::tile_index(row, first);
#ifndef __clang__
#pragma GCC ivdep
#endif
#pragma GCC unroll 1
      for (std::size_t i = 0; i < kFaceSide; ++i) visit(start + i, row, first + i);
    }
  }
}

// The highest exponent field of each row, and of each column.
Line row_powers(const TileWords& tile) {
  Line powers;
  for (std::size_t row = 0; row < kTileSide; ++row) {
    const std::uint32_t* words = &tile[abi::tile_index(row, 0)];
    std::uint32_t highest = 0;
#pragma GCC unroll 1
    for (std::size_t i = 0; i < kFaceSide; ++i) {
      highest = std::max(highest, std::max(words[i] & word::kInfinity, words[i + abi::kFaceValues] & word::kInfinity));
    }
    powers[row] = highest;
  }
  return powers;
}

Line column_powers(const TileWords& tile) {
  Line powers{};
  for_each_word([&](std::size_t i, std::size_t, std::size_t column) {
    powers[column] = std::max(std::uint32_t{powers[column]}, tile[i] & word::kInfinity);
  });
  return powers;
}

Line excess_over(Line powers, int exponent) {
  const auto allowed = static_cast<std::uint32_t>(exponent) << word::kMantissaBits;
  for (std::uint32_t& power : powers) power = std::max(std::uint32_t{power}, allowed) - allowed;
  return powers;
}

// `shift_of(row, column)` is in the place of an exponent field. Returns whether all exponents stay above `floor`.
template <class ShiftOf>
bool lower_exponents(TileWords& tile, std::uint32_t floor, ShiftOf shift_of) {
  std::array<std::uint32_t, kTileSide> lost{};
  for_each_word([&](std::size_t i, std::size_t row, std::size_t column) {
    const std::uint32_t value = tile[i];
    const std::uint32_t shift = shift_of(row, column);
    lost[column] |= (value & word::kInfinity) <= shift + (floor << word::kMantissaBits) ? value : 0;
    tile[i] = value == 0 ? 0 : value - shift;
  });
  return lost == Line{};
}

}  // namespace

TILESIM_SIMD bool scale_down(const TileWords& left, const TileWords& right, const TileWords& dst, int highest_exponent,
                             ScaledProduct& scaled) {
  // Zero times anything is zero, so what only meets zeros need not be scaled.
  const Line left_columns = column_powers(left);
  const Line right_rows = row_powers(right);
  for_each_word([&](std::size_t i, std::size_t row, std::size_t column) {
    scaled.left[i] = left[i] & (right_rows[column] == 0 ? 0 : ~0u);
    scaled.right[i] = right[i] & (left_columns[row] == 0 ? 0 : ~0u);
  });

  const Line row_shifts = excess_over(row_powers(scaled.left), highest_exponent);
  const Line column_shifts = excess_over(column_powers(scaled.right), highest_exponent);
  const auto both = [&](std::size_t row, std::size_t column) { return row_shifts[row] + column_shifts[column]; };
  for_each_word([&](std::size_t i, std::size_t row, std::size_t column) {
    scaled.limits[i] = word::kInfinity - both(row, column);
  });
  scaled.dst = dst;
  constexpr std::uint32_t kFactorFloor = word::kBias / 2;  // so that no product underflows
  return lower_exponents(scaled.left, kFactorFloor, [&](std::size_t row, std::size_t) { return row_shifts[row]; }) &&
         lower_exponents(scaled.right, kFactorFloor,
                         [&](std::size_t, std::size_t column) { return column_shifts[column]; }) &&
         lower_exponents(scaled.dst, 0, both);
}

TILESIM_SIMD void scale_up(const ScaledProduct& scaled, TileWords& dst) {
  for (std::size_t i = 0; i < abi::kTileValues; ++i) {
    const std::uint32_t raised = scaled.dst[i] + (word::kInfinity - scaled.limits[i]);
    dst[i] = scaled.dst[i] == 0 ? 0 : raised;
  }
}

}  // namespace tilesim::numerics
