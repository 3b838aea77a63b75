#include "sim/reference/float_product.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/reference/float_product.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, 16> kLanes;

// A block of sums stays in registers: 16 of AVX-512's 32, and 8 of 16 otherwise.
constexpr std::int64_t kVector = hn::MaxLanes(kLanes), kRows = 4, kVectors = kVector == 16 ? 4 : 2;
constexpr std::int64_t kColumns = kVector * kVectors;

// `strip` has kColumns values for each step of the depth.
void multiply_block(const float* const (&rows)[kRows], const float* strip, std::int64_t depth, float* block) {
  hn::Vec<decltype(kLanes)> sums[kRows][kVectors];
  for (auto& row : sums) std::fill_n(row, kVectors, hn::Zero(kLanes));
  for (std::int64_t k = 0; k < depth; ++k, strip += kColumns) {
    for (std::int64_t row = 0; row < kRows; ++row) {
      const auto factor = hn::Set(kLanes, rows[row][k]);
      for (std::int64_t i = 0; i < kVectors; ++i) sums[row][i] += factor * hn::LoadU(kLanes, strip + i * kVector);
    }
  }
  for (const auto& row : sums) {
    for (const auto& sum : row) {
      hn::StoreU(sum, kLanes, block);
      block += kVector;
    }
  }
}

void multiply_add_floats(const float* left, const float* right, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, float* sums) {
  const auto strip = hwy::AllocateAligned<float>(depth * kColumns);
  for (std::int64_t column = 0; column < columns; column += kColumns) {
    const std::int64_t width = std::min(kColumns, columns - column);
    for (std::int64_t k = 0; k < depth; ++k) {
      std::fill_n(std::copy_n(right + k * columns + column, width, &strip[k * kColumns]), kColumns - width, 0.0F);
    }
    for (std::int64_t row = 0; row < rows; row += kRows) {
      const float* factors[kRows];
      for (std::int64_t i = 0; i < kRows; ++i) factors[i] = left + std::min(row + i, rows - 1) * depth;
      float block[kRows][kColumns];
      multiply_block(factors, strip.get(), depth, block[0]);
      for (std::int64_t i = 0; i < std::min(kRows, rows - row); ++i) {
        float* out = sums + (row + i) * columns + column;
        for (std::int64_t j = 0; j < width; ++j) out[j] += block[i][j];
      }
    }
  }
}

}  // namespace
}  // namespace tilesim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim {

HWY_EXPORT(multiply_add_floats);

void multiply_add_floats(const float* left, const float* right, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, float* sums) {
  HWY_DYNAMIC_DISPATCH(multiply_add_floats)(left, right, rows, depth, columns, sums);
}

}  // namespace tilesim
#endif
