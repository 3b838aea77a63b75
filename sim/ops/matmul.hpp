// A matmul of tiled matrices on the matrix unit.
#pragma once

#include "sim/ops/product_program.hpp"

namespace tilesim {

// With its last two dimensions swapped, in tiles; a vector becomes a column.
const DeviceTensor& transposed(Lowering& lowering, const DeviceTensor& tensor);

// Honours the op's program_config, and chooses the rest of the blocking.
void launch_matmul(Lowering& lowering, Product product, const OutputExtent& extent, const MatrixOperand& left,
                   const ProductTensors& tensors);

}  // namespace tilesim
