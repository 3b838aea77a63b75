// Which engine takes a matmul or conv2d, and the forms in which the matrix unit takes each dtype.
#pragma once

#include "sim/ops/input_lists.hpp"
#include "sim/ops/product_plan.hpp"

namespace tilesim {

// Refuses dtypes and an activation that do not go together, and gives the result's dtype.
DType product_dtype(const Op& op, const InputSpecs& inputs);

// Seeded operands whose sums of `depth` products stay about as large as the first operand's values.
DataProfile product_data(const InputSpecs& inputs, std::size_t index, std::int64_t depth);

bool suits_matrix_unit(DType left, DType right, std::int64_t depth);
std::string product_engine(const Lowering& lowering, bool on_matrix);
// Runs the bare product, its bias and its activation as ops of their own.
void lower_product_in_steps(Lowering& lowering, bool on_matrix);

// Calls `on_matrix_unit` if that can do the whole op. Otherwise the product goes to the RISC-V cores, or the bias and
// activation are run as ops of their own around a bare product.
void lower_product(Lowering& lowering, std::int64_t depth, bool bias_is_a_row, void (*on_matrix_unit)(Lowering&));

// The chip's f16 and int8 lack some of a tensor's values, so f16 is widened to f32, and i8 to Int10, which a u16 holds.
DType operand_dtype(DType dtype);
DataFormat operand_format(DType dtype);
// The tensor as operand_dtype(), in tiles if that takes a launch.
const DeviceTensor& widened(Lowering& lowering, const DeviceTensor& tensor);
// An i8 value as a u16 of Int10.
std::int64_t int10_bits(std::int64_t value);

// The dtypes of the bias that the kernel adds, and of what it packs for the op's output.
DType bias_dtype(DType dtype);
DType packed_dtype(const Lowering& lowering);

// The formats and settings of the op's product.
Product product_of(const Lowering& lowering);

}  // namespace tilesim
