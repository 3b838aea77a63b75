#include "sim/ops/tile_space.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

std::int64_t tiles_of(const Shape& shape, std::size_t dim) {
  return dim > kRowDim ? size_from_end(shape, dim) : ceil_div(size_from_end(shape, dim), abi::kTileSide);
}

// Adds an outer loop, merging it into the last one where it simply carries on. A walk never ends up empty.
void add_axis(Walk& walk, std::int64_t size, std::uint32_t stride) {
  const args::Axis axis{static_cast<std::uint32_t>(size), stride};
  if (walk.size() == 1 && walk[0].size == 1) walk.clear();
  if (walk.empty() || (size > 1 && stride != walk.back().size * walk.back().stride)) {
    walk.push_back(axis);
  } else {
    walk.back().size *= axis.size;
  }
}

}  // namespace

TileSpace::TileSpace(Shape shape, std::vector<std::size_t> line_dims)
    : shape_(std::move(shape)), along_(std::move(line_dims)) {
  std::ranges::sort(along_);
  for (std::size_t dim = 0; dim < std::max<std::size_t>(shape_.size(), 2); ++dim) {
    tiles_.push_back(tiles_of(shape_, dim));
    if (!runs_along(dim)) across_.push_back(dim);
  }
}

bool TileSpace::runs_along(std::size_t dim) const { return std::ranges::binary_search(along_, dim); }

std::uint32_t TileSpace::values_in_last_tile(std::size_t dim) const {
  return (size_from_end(shape_, dim) - 1) % abi::kTileSide + 1;
}

args::Edge TileSpace::last_tiles(std::size_t dim) const {
  std::int64_t run = runs_along(dim) ? 1 : tiles_along(along_);
  if (dim == kRowDim && runs_along(kColumnDim) == runs_along(kRowDim)) run *= tiles_[kColumnDim];
  return {static_cast<std::uint32_t>(run), static_cast<std::uint32_t>(tiles_[dim]),
          static_cast<std::uint32_t>(tiles_of(shape_, dim) - 1)};
}

Walk TileSpace::walk_tiles(const Shape& operand, std::int64_t laps) const {
  Walk walk;
  extend(walk, operand, along_);
  add_axis(walk, laps, 0);
  extend(walk, operand, across_);
  return walk;
}

Walk TileSpace::walk_lines(const Shape& operand) const {
  Walk walk;
  add_axis(walk, pieces_, 0);
  extend(walk, operand, across_);
  return walk;
}

std::uint32_t TileSpace::stride(const Shape& operand, std::size_t dim) const {
  // An operand as large as the space is the same but for leading ones, or for being collapsed as the space is.
  const Shape& shape = element_count(operand) == element_count(shape_) ? shape_ : operand;
  std::int64_t stride = size_from_end(shape, dim) == 1 ? 0 : 1;
  for (std::size_t inner = 0; inner < dim; ++inner) stride *= tiles_of(shape, inner);
  return stride;
}

std::int64_t TileSpace::tiles_along(const std::vector<std::size_t>& dims) const {
  std::int64_t tiles = 1;
  for (const std::size_t dim : dims) tiles *= tiles_[dim];
  return tiles;
}

void TileSpace::extend(Walk& walk, const Shape& operand, const std::vector<std::size_t>& dims) const {
  for (const std::size_t dim : dims) add_axis(walk, tiles_[dim], stride(operand, dim));
}

}  // namespace tilesim
