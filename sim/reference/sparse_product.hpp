// The sums of a matmul with a sparse operand, in time and memory that follow its non-zeros.
#pragma once

#include <memory>

#include "sim/program/matmul_shape.hpp"
#include "sim/program/sparse_entries.hpp"
#include "sim/reference/product_sum.hpp"

namespace tilesim {

// A band is a few rows of a sparse left operand, or columns of a right one. Each is multiplied as a small dense
// matrix, over only those values of k at which it has something.
template <class T>
class SparseSums {
 public:
  SparseSums(const Operands& inputs, MatmulShape shape, const ProductPrecision& precision);

  // A window of one matrix of the result, into rows as long as the window's.
  void compute(std::int64_t batch, const Window& window, T* values, float* slack);

 private:
  void gather_band(std::int64_t first_line, std::int64_t lines);
  void gather_dense(std::int64_t matrix, std::int64_t first, std::int64_t count, std::span<const std::int64_t> depths);
  void add_band(std::int64_t lines, std::int64_t matrix, std::int64_t first, std::int64_t count);

  MatmulShape shape_;
  bool is_left_;
  std::int64_t depth_unit_;
  ProductSum<T> sum_;
  std::shared_ptr<const SparseEntries> entries_;  // as [matrices, lines, k]
  std::shared_ptr<const std::vector<T>> dense_;
  std::vector<std::int64_t> depths_;  // the band's values of k
  std::vector<T> band_;               // lines x depths
  std::vector<T> sparse_part_;
  std::vector<T> dense_part_;
};

}  // namespace tilesim
