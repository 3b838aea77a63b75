// The launches of a planned conv2d: for each slice, a halo that fills the cores' slabs, and the product.
#pragma once

#include "sim/ops/conv_plan.hpp"
#include "sim/ops/product_program.hpp"

namespace tilesim {

// `pixels` is the input in row-major pages, each a pixel, an aligned part of one, or several aligned ones.
void launch_conv(Lowering& lowering, const ConvShape& shape, const ConvPlan& plan, const DeviceTensor& pixels,
                 const ProductTensors& tensors);

}  // namespace tilesim
