// The sizes of a max_pool2d or avg_pool2d, which its lowering and its reference share.
#pragma once

#include "sim/program/conv_shape.hpp"

namespace tilesim {

struct PoolShape {
  ConvAxis y;
  ConvAxis x;
  Shape output;                // NHWC; with ceil_mode, the last windows may reach past the padding
  bool counts_padding = true;  // in an average's divisor
};

// Throws bad_input if the NHWC image and the op's keys do not go together.
PoolShape pool_shape(const Op& op, const Shape& image);

}  // namespace tilesim
