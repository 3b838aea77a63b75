// A block of a matrix product, summed a slice of K at a time, with the error that the matrix unit may add to it.
// docs/numerics.md derives the bounds.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/reference/reference.hpp"

namespace tilesim {

// What limits the precision of a float product.
struct ProductPrecision {
  ProductPrecision(const Op& op, DType left, DType right);

  bool is_double = false;
  bool narrow_dst = false;
  bool cuts_sums = false;  // to TF32, at most once for each tile of K
  int phases = 0;
  // Mantissa bits that reach the multipliers. Where few do, the product of the cut operands is computed too.
  int left_bits = 0;
  int right_bits = 0;
  bool cuts_operands = false;
  double smallest = 0;     // what may be flushed to zero; with f32 operands a 16-bit Dst may be f16
  double per_product = 0;  // the remaining error, as a share of the sum of the products' sizes
};

// T is float, double, or std::int64_t, whose sums wrap.
template <class T>
class ProductSum {
 public:
  explicit ProductSum(const ProductPrecision& precision) : precision_(precision) {}

  void begin(std::int64_t rows, std::int64_t columns);
  // Both are row-major: rows x k and k x columns.
  void add(std::span<const T> left, std::span<const T> right);
  // Writes the block into rows that lie `stride` apart.
  void finish(T* values, float* slack, std::int64_t stride) const;

 private:
  void bound_row(std::int64_t row, const double* column_norms, double* slack) const;

  ProductPrecision precision_;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t depth_ = 0;
  std::vector<T> sums_;
  std::vector<T> cut_sums_;
  std::vector<T> peaks_;  // the largest size that each sum has reached
  std::vector<double> row_squares_;
  std::vector<double> column_squares_;
  std::vector<T> cut_left_;
  std::vector<T> cut_right_;
};

}  // namespace tilesim
