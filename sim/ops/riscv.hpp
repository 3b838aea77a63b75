// Arithmetic that neither the matrix unit nor the vector unit can do exactly, on the RISC-V cores.
#pragma once

#include "sim/ops/lowering.hpp"

namespace tilesim {

// A matmul or conv2d of the first two inputs: integer sums wrap to the output's width, and f64 is true double
// precision.
void lower_product_on_riscv(Lowering& lowering);

// An element-wise op or typecast with an f64 or i64 among its tensors.
void lower_elementwise_on_riscv(Lowering& lowering);

// sum, mean, prod, max, min, any or all, and cumsum or cumprod, in f64 or i64.
void lower_reduction_on_riscv(Lowering& lowering);
void lower_scan_on_riscv(Lowering& lowering);

}  // namespace tilesim
