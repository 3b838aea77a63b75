// Parts of a tensor's indices, for references that find a window's inputs without reading whole tensors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/program/host_tensor.hpp"

namespace tilesim {

// A range of indices in each dimension.
struct Box {
  Shape first;
  Shape extent;
};

// The boxes that make up `count` consecutive elements, in their order.
std::vector<Box> boxes_of(const Shape& shape, std::int64_t first, std::int64_t count);

// Calls `visit(first, count, place in the window)` for each run of consecutive elements.
template <class Visitor>
void for_each_run(const Window& window, std::int64_t table_columns, const Visitor& visit) {
  const std::int64_t first = window.first_row * table_columns + window.first_column;
  if (window.columns == table_columns) return visit(first, window.size(), 0);
  for (std::int64_t row = 0; row < window.rows; ++row) {
    visit(first + row * table_columns, window.columns, row * window.columns);
  }
}

// For windows that span a whole row of tiles where that is not too long. Each is then a single run.
inline std::int64_t long_run_window_values(const TensorSpec& output) {
  return std::clamp<std::int64_t>(output.columns() * abi::kTileSide, 1 << 16, 1 << 19);
}

}  // namespace tilesim
