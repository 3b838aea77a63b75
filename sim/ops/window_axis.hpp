// A convolution's window, as the kernels that find its pixels themselves take it.
#pragma once

#include "kernels/builtin/args/window_axis.h"
#include "sim/ops/program_parts.hpp"
#include "sim/program/conv_shape.hpp"

namespace tilesim {

inline args::WindowAxis window_axis(const ConvAxis& axis) {
  return {word(axis.size),   word(axis.outputs()), word(axis.taps),
          word(axis.stride), word(axis.dilation),  word(axis.before)};
}

}  // namespace tilesim
