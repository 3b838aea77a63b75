// ttnn gives convolutions and pools their NHWC images as [1, 1, N*H*W, C], with N, H and W as keys of the op.
#pragma once

#include <array>

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

inline constexpr std::array<const char*, 3> kImageKeys{"batch_size", "input_height", "input_width"};

bool has_flattened_images(const Op& op);
// The same pages as NHWC. Throws bad_input if the keys do not suit the tensor.
TensorSpec unflattened_images(const Op& op, const TensorSpec& flattened);
// The same pages under `shape`, which has as many rows and columns.
TensorSpec regrouped(TensorSpec spec, Shape shape);

}  // namespace tilesim
