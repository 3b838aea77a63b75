#include "sim/reference/product_sum.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "sim/program/conv_shape.hpp"
#include "sim/reference/float_product.hpp"
#include "sim/reference/rounding_error.hpp"

namespace tilesim {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
void multiply_add(const T* left, const T* right, std::int64_t rows, std::int64_t depth, std::int64_t columns, T* sums) {
  Eigen::Map<Matrix<T>>(sums, rows, columns).noalias() +=
      Eigen::Map<const Matrix<T>>(left, rows, depth) * Eigen::Map<const Matrix<T>>(right, depth, columns);
}

void multiply_add(const float* left, const float* right, std::int64_t rows, std::int64_t depth, std::int64_t columns,
                  float* sums) {
  multiply_add_floats(left, right, rows, depth, columns, sums);
}

// Unsigned, so that it wraps.
void multiply_add(const std::int64_t* left, const std::int64_t* right, std::int64_t rows, std::int64_t depth,
                  std::int64_t columns, std::int64_t* sums) {
  multiply_add(reinterpret_cast<const std::uint64_t*>(left), reinterpret_cast<const std::uint64_t*>(right), rows, depth,
               columns, reinterpret_cast<std::uint64_t*>(sums));
}

void cut_mantissas(std::span<const float> values, int bits, std::vector<float>& cut) {
  cut.resize(values.size());
  const std::uint32_t mask = ~0u << (std::numeric_limits<float>::digits - 1 - bits);
  std::ranges::transform(values, cut.begin(), [mask](float value) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & mask);
  });
}

int mantissa_bits(DType dtype) {
  if (dtype == DType::Bf16) return 7;
  if (is_block_float(dtype)) return value_bits(dtype) - 2;
  return dtype == DType::F16 ? 10 : 23;
}

}  // namespace

ProductPrecision::ProductPrecision(const Op& op, DType left, DType right)
    : is_double(left == DType::F64 || right == DType::F64),
      narrow_dst(!op.compute.fp32_dest_acc_en.value_or(true)),
      cuts_sums(reloads_sums_as_tf32(op)),
      phases(static_cast<int>(op.compute.math_fidelity.value_or(Fidelity::HiFi4))) {
  const auto is_widened = [](DType dtype) { return dtype == DType::F32 || dtype == DType::F16; };
  smallest = narrow_dst && is_widened(left) && is_widened(right) ? 0x1p-14 : 0x1p-110;
  const int src_bits = narrow_dst ? 7 : 10;
  left_bits = std::min(src_bits, phases > 2 ? 10 : 6);
  right_bits = std::min(src_bits, phases > 1 ? 9 : 4);
  const double left_cut = left_bits < mantissa_bits(left) ? std::ldexp(1, -left_bits) : 0;
  const double right_cut = right_bits < mantissa_bits(right) ? std::ldexp(1, -right_bits) : 0;
  cuts_operands = left_cut + right_cut > 0x1p-8;
  constexpr double kGroupRounding = 7.5 * 0x1p-11;
  constexpr double kFourthPhase = 0x1p-10;
  const bool may_be_hifi3 = op.compute.math_fidelity.value_or(Fidelity::HiFi3) == Fidelity::HiFi3;
  per_product = kGroupRounding + (may_be_hifi3 ? kFourthPhase : 0) + (cuts_operands ? 0 : left_cut + right_cut);
}

template <class T>
void ProductSum<T>::begin(std::int64_t rows, std::int64_t columns) {
  rows_ = rows;
  columns_ = columns;
  depth_ = 0;
  sums_.assign(rows * columns, 0);
  cut_sums_.assign(precision_.cuts_operands ? sums_.size() : 0, 0);
  peaks_.assign(precision_.narrow_dst || precision_.cuts_sums ? sums_.size() : 0, 0);
  // The squares of the least doubles are lost.
  const double least = precision_.is_double ? 0x1p-1000 : 0;
  row_squares_.assign(rows, least);
  column_squares_.assign(columns, least);
}

template <class T>
void ProductSum<T>::add(std::span<const T> left, std::span<const T> right) {
  const std::int64_t depth = std::ssize(left) / rows_;
  depth_ += depth;
  multiply_add(left.data(), right.data(), rows_, depth, columns_, sums_.data());
  if constexpr (std::is_floating_point_v<T>) {
    for (std::int64_t row = 0; row < rows_; ++row) {
      row_squares_[row] +=
          Eigen::Map<const Eigen::VectorX<T>>(&left[row * depth], depth).template cast<double>().squaredNorm();
    }
    for (std::int64_t k = 0; k < depth; ++k) {
      for (std::int64_t column = 0; column < columns_; ++column) {
        const double value = right[k * columns_ + column];
        column_squares_[column] += value * value;
      }
    }
  }
  if constexpr (std::is_same_v<T, float>) {
    for (std::size_t i = 0; i < peaks_.size(); ++i) peaks_[i] = std::max(peaks_[i], std::abs(sums_[i]));
    if (!precision_.cuts_operands) return;
    cut_mantissas(left, precision_.left_bits, cut_left_);
    cut_mantissas(right, precision_.right_bits, cut_right_);
    multiply_add(cut_left_.data(), cut_right_.data(), rows_, depth, columns_, cut_sums_.data());
  }
}

template <class T>
void ProductSum<T>::bound_row(std::int64_t row, const double* column_norms, double* slack) const {
  const auto depth = static_cast<double>(depth_);
  const double steps = precision_.phases * std::ceil(depth / 16), row_norm = std::sqrt(row_squares_[row]);
  const double per_size = precision_.is_double ? depth * 0x1p-52 : precision_.per_product + steps * 0x1p-22;
  const double smallest = precision_.is_double ? 0 : precision_.smallest, spread = std::sqrt(2 * depth);
  const std::int64_t columns = columns_, first = row * columns;
  for (std::int64_t i = 0; i < columns; ++i) {
    // By Cauchy and Schwarz, the products' sizes add up to no more than the product of the norms.
    slack[i] = row_norm * column_norms[i] * per_size + smallest * (steps + spread * (row_norm + column_norms[i]));
  }
  if (precision_.is_double) return;
  for (std::int64_t i = 0; precision_.cuts_operands && i < columns; ++i) {
    slack[i] += std::abs(static_cast<double>(sums_[first + i] - cut_sums_[first + i]));
  }
  for (std::int64_t i = 0; precision_.cuts_sums && i < columns; ++i) {
    slack[i] += 0x1p-10 * std::ceil(depth / 32) * (peaks_[first + i] + row_norm * column_norms[i] / std::sqrt(depth));
  }
  // Each step rounds to bf16. The errors mostly cancel, except for the ties, and in a sum that keeps growing.
  for (std::int64_t i = 0; precision_.narrow_dst && i < columns; ++i) {
    const double peak = peaks_[first + i], sizes = row_norm * column_norms[i];
    const double growth = sizes > 0 ? std::min(1.0, 2 * peak / sizes) : 0;
    const double typical = peak + sizes / std::sqrt(depth);
    slack[i] += 0x1p-8 * (typical * (2 * std::sqrt(steps) + steps / 32) + peak * growth * growth * steps);
  }
}

template <class T>
void ProductSum<T>::finish(T* values, float* slack, std::int64_t stride) const {
  std::vector<double> column_norms(columns_), bounds(columns_);
  std::ranges::transform(column_squares_, column_norms.begin(), [](double square) { return std::sqrt(square); });
  for (std::int64_t row = 0; row < rows_; ++row) {
    std::copy_n(&sums_[row * columns_], columns_, values + row * stride);
    if constexpr (std::is_floating_point_v<T>) {
      bound_row(row, column_norms.data(), bounds.data());
      // To the matrix unit, infinity and NaN are just large numbers, so what depends on one is not compared.
      std::ranges::transform(bounds, slack + row * stride,
                             [](double bound) { return bound < 0x1p118 ? as_slack(bound) : INFINITY; });
    }
  }
}

template class ProductSum<float>;
template class ProductSum<double>;
template class ProductSum<std::int64_t>;

}  // namespace tilesim
