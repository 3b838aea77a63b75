// Arguments of the kernels that compute on the RISC-V cores themselves. Both data-movement cores of a Tensix run the
// same kernel, each on its own units of work and in its own buffer.
#pragma once

#include <stdint.h>

#include "window_axis.h"

namespace tilesim::args {

// Each worker's own arguments.
struct ScalarShare {
  uint32_t buffer;  // a circular buffer of one page
  uint32_t first_unit;
  uint32_t units;
};

// A NoC transfer needs the same low address bits at both ends, on any chip.
inline constexpr uint32_t kScalarAlignment = 64;

// The compares come first, in the order of SfpuCompare.
// clang-format off
#define TILESIM_SCALAR_OPS(X)                                                                         \
  X(gt) X(ge) X(lt) X(le) X(eq) X(ne) X(typecast) X(where) X(add) X(subtract) X(multiply) X(divide)   \
  X(maximum) X(minimum) X(abs) X(neg) X(sign) X(square) X(relu) X(floor) X(ceil) X(trunc) X(round)    \
  X(reciprocal) X(sqrt) /* f64 only */                                                                \
  X(fmod) X(remainder) X(pow) X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(bitwise_not)              \
  X(bitwise_left_shift) X(bitwise_right_shift) X(logical_right_shift) /* i64 only */
// clang-format on

enum class ScalarOp : uint32_t {
#define TILESIM_ENUMERATOR(name) name,
  TILESIM_SCALAR_OPS(TILESIM_ENUMERATOR)
#undef TILESIM_ENUMERATOR
};

inline constexpr uint32_t kScalarOperands = 3;
inline constexpr uint32_t kScalarSlotBytes = 32 * 32 * 8;
inline constexpr uint32_t kScalarMapBytes = (kScalarOperands + 1) * kScalarSlotBytes + kScalarAlignment;

// One loop over the output's tiles, and the pages by which it moves each input: zero where that is broadcast.
struct ScalarAxis {
  uint32_t size;
  uint32_t strides[kScalarOperands];
};

struct ScalarOperand {
  uint32_t value_bytes;
  uint32_t repeats_row;
  uint32_t repeats_column;
};

// An element-wise op; a unit is a tile. Its axes follow, columns first, and then the output's and the inputs' pages.
struct ScalarMap {
  ScalarOp op;
  uint32_t from;  // the DType of the values; a condition is bool
  uint32_t to;
  uint32_t inputs;
  ScalarOperand operands[kScalarOperands];
  uint32_t constant_low, constant_high;  // stands for the operands that are no inputs
  uint32_t truth_low, truth_high;        // a compare's 1
  uint32_t output_bytes;
  uint32_t last_rows, last_columns;  // in the last tiles down and across
  uint32_t rank;
};

// A product's unit is a block of its output, and each step of it takes this many terms of each sum at most.
inline constexpr uint32_t kProductSide = 32;
inline constexpr uint32_t kProductTerms = 32;
inline constexpr uint32_t kProductRowBytes = kProductSide * 8 + kScalarAlignment;
inline constexpr uint32_t kScalarProductBytes = 4 * kProductSide * kProductRowBytes + kScalarAlignment;

// A convolution of row-major NHWC images with HWCF filters; a matmul is one with a 1x1 window. Each of `batches` has
// its own `rows` pixels and its own filters. The pages of the output, the images and the filters follow.
struct ScalarProduct {
  uint32_t from;  // DType
  uint32_t input_bytes, output_bytes;
  uint32_t rows, block_rows, row_blocks;
  uint32_t groups, group_channels, group_filters;
  // A block of columns is either whole groups, or part of one.
  uint32_t block_groups, blocks_in_group, column_blocks;
  WindowAxis y, x;
};

}  // namespace tilesim::args
