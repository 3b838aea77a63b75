// What the MLIR reader needs to know of the ops.
#pragma once

#include "sim/readers/read_options.hpp"

namespace tilesim {

// For ReadOptions::shape_rule.
Shape shape_in_mlir(const Op& op, const std::vector<TensorSpec>& inputs);

}  // namespace tilesim
