// A bit for each value of a tile, and where tile operations carry those bits.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/abi/formats.h"
#include "kernels/abi/traps.h"

namespace tilesim {

struct TileMask {
  std::array<std::uint32_t, abi::kTileSide> rows{};  // bit c is column c

  static TileMask all();
  bool any() const { return columns() != 0; }
  std::uint32_t columns() const;
  TileMask& operator|=(const TileMask& other);

  TileMask transposed() const;
  TileMask broadcast(abi::Broadcast along) const;
  TileMask reduced(abi::ReduceDim dim) const;
  static TileMask product(const TileMask& left, const TileMask& right);
};

}  // namespace tilesim
