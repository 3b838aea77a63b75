// The matrix product behind the references of matmul and conv2d. Eigen's is fixed to the build's baseline SIMD, where
// this one takes the widest that the host has. Each sum runs in order and unfused, so every host gives the same bits.
#pragma once

#include <cstdint>

namespace tilesim {

// sums += left * right, all row-major.
void multiply_add_floats(const float* left, const float* right, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, float* sums);

}  // namespace tilesim
