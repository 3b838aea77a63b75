// TTNN's tensor encoding.
#pragma once

#include <string_view>

#include "sim/program/tensor_spec.hpp"

namespace tilesim::mlir {

// Sets the layout, memory, shards and stored dtype from the text of a #ttnn.ttnn_layout. Host memory counts as DRAM.
void apply_ttnn_layout(std::string_view encoding, TensorSpec& spec);

}  // namespace tilesim::mlir
