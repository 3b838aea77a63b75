// A conv2d's weights and bias, laid out on the host beforehand, as ttnn does.
#pragma once

#include "sim/ops/conv_plan.hpp"
#include "sim/ops/product_program.hpp"

namespace tilesim {

// Block floats are widened to bf16 where the layout would put other values under one exponent.
DType weight_dtype(const Lowering& lowering, const ConvShape& shape);
DType conv_bias_dtype(const TensorSpec& bias);

// The right operand, with a row for each product in the order of `channels`, and any bias. The output is left unset.
ProductTensors prepare_weights(Lowering& lowering, const ConvShape& shape, const ChannelSplit& channels);

}  // namespace tilesim
