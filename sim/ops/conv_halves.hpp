// A conv2d whose windows are too large for a core's L1, as the sum of two smaller ones.
#pragma once

#include "sim/ops/lowering.hpp"
#include "sim/program/conv_shape.hpp"

namespace tilesim {

bool can_halve(const ConvShape& shape);

// Cuts the window in two, or if it is a single pixel the channels. A half that is still too large is cut again.
void convolve_in_halves(Lowering& lowering, const ConvShape& shape, const DeviceTensor& output);

}  // namespace tilesim
