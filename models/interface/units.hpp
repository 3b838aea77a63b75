// Coordinates, time and rounding, as every layer spells them.
#pragma once

#include <compare>
#include <cstdint>

namespace tilesim {

using Cycle = std::int64_t;
inline constexpr Cycle kNever = INT64_MAX / 2;

// A logical core of the compute grid, or a router of the NoC.
struct Coord {
  int x = 0;
  int y = 0;
  auto operator<=>(const Coord&) const = default;
};

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) { return ceil_div(value, unit) * unit; }

}  // namespace tilesim
