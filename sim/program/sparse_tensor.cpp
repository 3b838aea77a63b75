#include "sim/program/sparse_tensor.hpp"

#include <algorithm>
#include <array>

namespace tilesim {

MatrixView::MatrixView(const Shape& shape, std::vector<MatrixAxis> axes) : axes(std::move(axes)) {
  for (std::size_t d = 0; d < shape.size(); ++d) {
    (this->axes[d] == MatrixAxis::Matrix ? matrices : this->axes[d] == MatrixAxis::Row ? rows : columns) *= shape[d];
  }
}

MatrixView MatrixView::of_last_two(const Shape& shape, bool transposed) {
  std::vector axes(shape.size(), MatrixAxis::Matrix);
  axes.back() = MatrixAxis::Column;
  if (shape.size() > 1) axes.end()[-2] = MatrixAxis::Row;
  if (shape.size() > 1 && transposed) std::swap(axes.end()[-2], axes.back());
  return {shape, std::move(axes)};
}

std::vector<std::int64_t> indices_in(const MatrixView& view, const SparseEntries& entries) {
  if (std::ranges::is_sorted(view.axes)) return entries.indices;
  const Shape& shape = entries.shape;
  std::array<std::int64_t, 3> axis_strides{view.rows * view.columns, view.columns, 1};
  std::vector<std::int64_t> rest = entries.indices, indices(rest.size());
  for (std::size_t d = shape.size(); d-- > 0;) {
    std::int64_t& stride = axis_strides[static_cast<std::size_t>(view.axes[d])];
    for (std::size_t i = 0; i < rest.size(); ++i) {
      indices[i] += rest[i] % shape[d] * stride;
      rest[i] /= shape[d];
    }
    stride *= shape[d];
  }
  return indices;
}

SparseEntries entries_in(const MatrixView& view, const SparseEntries& entries) {
  SparseEntries viewed{{view.matrices, view.rows, view.columns}, indices_in(view, entries), entries.values};
  sort_entries(viewed);
  return viewed;
}

}  // namespace tilesim
