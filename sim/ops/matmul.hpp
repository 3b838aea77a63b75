// A matmul of tiled matrices on the matrix unit.
#pragma once

#include "sim/ops/product_program.hpp"

namespace tilesim {

// Honours the op's program_config, and chooses the rest of the blocking.
void launch_matmul(Lowering& lowering, Product product, const OutputExtent& extent, const MatrixOperand& left,
                   const ProductTensors& tensors);

}  // namespace tilesim
