#include "sim/program/tensor_spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {

std::int64_t element_count(const Shape& shape) {
  if (shape.size() > kMaxRank) throw bad_input("a shape has {} dimensions; the limit is {}", shape.size(), kMaxRank);
  std::int64_t bound = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) throw bad_input("shape {} has a negative size", to_string(shape));
    if (__builtin_mul_overflow(bound, std::max<std::int64_t>(size, 1), &bound) || bound > kMaxElements) {
      throw bad_input("shape {} has more than the limit of 2^44 elements", to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bound;
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t dim = shape.size(); dim-- > 1;) strides[dim - 1] = strides[dim] * shape[dim];
  return strides;
}

std::string to_string(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::vector<Coord> cores_in(const CoreRanges& ranges, bool by_column) {
  std::vector<Coord> cores;
  for (const auto& [first, last] : ranges) {
    const int width = last.x - first.x + 1, height = last.y - first.y + 1;
    for (int i = 0; i < width * height; ++i) {
      cores.push_back(by_column ? Coord{first.x + i / height, first.y + i % height}
                                : Coord{first.x + i % width, first.y + i / width});
    }
  }
  return cores;
}

CoreRanges ranges_of(const std::vector<Coord>& cores) {
  CoreRanges ranges;
  for (const Coord core : cores) {
    CoreRange* open = ranges.empty() ? nullptr : &ranges.back();
    const bool extends_row = open && open->first.y == core.y && core == Coord{open->last.x + 1, open->last.y};
    const bool extends_column = open && open->first.x == core.x && core == Coord{open->last.x, open->last.y + 1};
    if (extends_row || extends_column) {
      open->last = core;
    } else {
      ranges.push_back({core, core});
    }
  }
  return ranges;
}

std::int64_t TensorSpec::rows() const {
  std::int64_t rows = 1;
  for (std::size_t i = 0; i + 1 < shape.size(); ++i) rows *= shape[i];
  return rows;
}

}  // namespace tilesim
