// The order in which an op visits a tensor's tiles, and which tile of each operand goes with each.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/builtin/args/tile_math.h"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// Nested loops over a tensor's pages, innermost first.
using Walk = std::vector<args::Axis>;

// Dimensions here count from the end: the columns are 0, the rows 1.
inline constexpr std::size_t kColumnDim = 0, kRowDim = 1;

class TileSpace {
 public:
  // A line holds the tiles that differ only along `line_dims`.
  explicit TileSpace(Shape shape, std::vector<std::size_t> line_dims = {});

  const Shape& shape() const { return shape_; }
  std::int64_t lines() const { return tiles_along(across_) * pieces_; }
  std::int64_t line_tiles() const { return tiles_along(along_) / pieces_; }
  bool runs_along(std::size_t dim) const;
  // Values along kColumnDim or kRowDim in the last tile: 1 to 32.
  std::uint32_t values_in_last_tile(std::size_t dim) const;
  args::Edge last_tiles(std::size_t dim) const;

  // Visits only this many columns of tiles, from a first column that each core is told.
  void narrow(std::int64_t tile_columns) { tiles_[kColumnDim] = tile_columns; }
  // Cuts each line into equal pieces. Every tensor is then walked at most once along a line.
  void cut_lines(std::int64_t pieces) { pieces_ = pieces; }

  // For an operand that broadcasts to the space's shape: a tile for each of the space's, `laps` times along each line.
  Walk walk_tiles(const Shape& operand, std::int64_t laps = 1) const;
  // One tile for each line.
  Walk walk_lines(const Shape& operand) const;
  std::uint32_t stride(const Shape& operand, std::size_t dim) const;

 private:
  std::int64_t tiles_along(const std::vector<std::size_t>& dims) const;
  void extend(Walk& walk, const Shape& operand, const std::vector<std::size_t>& dims) const;

  Shape shape_;
  std::vector<std::int64_t> tiles_;
  std::vector<std::size_t> along_, across_;
  std::int64_t pieces_ = 1;
};

}  // namespace tilesim
