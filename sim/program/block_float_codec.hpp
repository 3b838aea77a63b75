// Block-float tiles as ttnn's host reads and writes them. Unlike the packer, it rounds once, with ties to even.
#pragma once

#include <cstddef>

#include "sim/program/dtype.hpp"

namespace tilesim {

// The values are a whole tile's, in the order in which it stores them.
void decode_block_float(DType dtype, const std::byte* tile, float* values);
void encode_block_float(DType dtype, const float* values, std::byte* tile);

// Gives every mantissa outside the first `rows` and `columns` its largest value. The exponent of a group that holds
// a real value stays.
void poison_block_float(DType dtype, std::byte* tile, int rows, int columns);

}  // namespace tilesim
