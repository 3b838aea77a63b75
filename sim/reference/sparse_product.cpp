#include "sim/reference/sparse_product.hpp"

#include <algorithm>

#include "sim/program/sparse_tensor.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kBandLines = 32;
constexpr std::int64_t kSliceDepth = 256;

}  // namespace

template <class T>
SparseSums<T>::SparseSums(const Operands& inputs, MatmulShape shape, const ProductPrecision& precision)
    : shape_(std::move(shape)),
      is_left_(inputs[0].sparse() != nullptr),
      // A 16-bit Dst rounds after every face, however few of its products count.
      depth_unit_(precision.narrow_dst ? abi::kFaceSide : 1),
      sum_(precision) {
  const Operand& sparse = inputs[is_left_ ? 0 : 1];
  const MatrixView view = MatrixView::of_last_two(sparse.shape(), is_left_ ? shape_.transpose_a : !shape_.transpose_b);
  entries_ = std::make_shared<const SparseEntries>(entries_in(view, sparse.sparse()->entries));
  dense_ = std::make_shared<const std::vector<T>>(inputs[is_left_ ? 1 : 0].template all<T>());
}

template <class T>
void SparseSums<T>::gather_band(std::int64_t first_line, std::int64_t lines) {
  const std::vector<std::int64_t>& indices = entries_->indices;
  const std::int64_t k = shape_.k;
  const std::span band(std::ranges::lower_bound(indices, first_line * k),
                       std::ranges::lower_bound(indices, (first_line + lines) * k));
  std::vector<std::int64_t> units;
  for (const std::int64_t index : band) units.push_back(index % k / depth_unit_);
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  depths_.clear();
  for (const std::int64_t unit : units) {
    for (std::int64_t depth = unit * depth_unit_; depth < std::min(k, (unit + 1) * depth_unit_); ++depth)
      depths_.push_back(depth);
  }
  if (depths_.empty()) depths_.push_back(0);
  band_.assign(lines * depths_.size(), 0);
  const auto scatter = [&](const auto& values) {
    for (const std::int64_t& index : band) {
      const std::int64_t place = std::ranges::lower_bound(depths_, index % k) - depths_.begin();
      band_[(index / k - first_line) * depths_.size() + place] = static_cast<T>(values[&index - indices.data()]);
    }
  };
  std::visit(scatter, entries_->values);
}

// As depths x count if it is the right operand, and else the other way round.
template <class T>
void SparseSums<T>::gather_dense(std::int64_t matrix, std::int64_t first, std::int64_t count,
                                 std::span<const std::int64_t> depths) {
  const std::int64_t extent = is_left_ ? shape_.n : shape_.m, size = std::ssize(depths);
  const bool k_runs_fastest = is_left_ ? shape_.transpose_b : !shape_.transpose_a;
  const std::int64_t depth_stride = k_runs_fastest ? 1 : extent, free_stride = k_runs_fastest ? shape_.k : 1;
  const T* origin = dense_->data() + matrix * extent * shape_.k + first * free_stride;
  dense_part_.resize(size * count);
  for (std::int64_t d = 0; d < size; ++d) {
    const T* from = origin + depths[d] * depth_stride;
    if (is_left_ && free_stride == 1) {
      std::copy_n(from, count, &dense_part_[d * count]);
    } else {
      for (std::int64_t i = 0; i < count; ++i)
        dense_part_[is_left_ ? d * count + i : i * size + d] = from[i * free_stride];
    }
  }
}

template <class T>
void SparseSums<T>::add_band(std::int64_t lines, std::int64_t matrix, std::int64_t first, std::int64_t count) {
  const std::int64_t all = std::ssize(depths_);
  is_left_ ? sum_.begin(lines, count) : sum_.begin(count, lines);
  for (std::int64_t done = 0; done < all; done += kSliceDepth) {
    const std::int64_t size = std::min(kSliceDepth, all - done);
    gather_dense(matrix, first, count, std::span(depths_).subspan(done, size));
    sparse_part_.resize(lines * size);
    for (std::int64_t line = 0; line < lines; ++line) {
      for (std::int64_t d = 0; d < size; ++d)
        sparse_part_[is_left_ ? line * size + d : d * lines + line] = band_[line * all + done + d];
    }
    is_left_ ? sum_.add(sparse_part_, dense_part_) : sum_.add(dense_part_, sparse_part_);
  }
}

template <class T>
void SparseSums<T>::compute(std::int64_t batch, const Window& window, T* values, float* slack) {
  const std::int64_t a = shape_.matrix_of(shape_.a_strides, batch), b = shape_.matrix_of(shape_.b_strides, batch);
  const Window own = is_left_ ? window : Window{window.first_column, window.columns, window.first_row, window.rows};
  for (std::int64_t done = 0; done < own.rows; done += kBandLines) {
    const std::int64_t lines = std::min(kBandLines, own.rows - done), offset = is_left_ ? done * window.columns : done;
    gather_band((is_left_ ? a : b) * entries_->shape[1] + own.first_row + done, lines);
    add_band(lines, is_left_ ? b : a, own.first_column, own.columns);
    sum_.finish(values + offset, slack + offset, window.columns);
  }
}

template class SparseSums<float>;
template class SparseSums<double>;
template class SparseSums<std::int64_t>;

}  // namespace tilesim
