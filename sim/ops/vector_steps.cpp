#include "sim/ops/vector_steps.hpp"

#include <bit>

#include "sim/ops/tile_space.hpp"

namespace tilesim {

SfpuParameter::SfpuParameter(float value) : word(std::bit_cast<std::uint32_t>(value)) {}

SfpuStep sfpu_step(SfpuRoutine routine, std::uint32_t dst, std::array<std::uint32_t, 3> operands,
                   std::array<SfpuParameter, 3> parameters) {
  return {abi::sfpu_call(routine),
          dst,
          {operands[0], operands[1], operands[2]},
          {parameters[0].word, parameters[1].word, parameters[2].word}};
}

DType word_type(DType dtype) { return dtype == DType::Bf16 || is_block_float(dtype) ? DType::F32 : dtype; }

SfpuSteps convert_steps(std::uint32_t dst, DType from, DType to) {
  from = word_type(from);
  to = word_type(to);
  const bool between_integers = !is_float(from) && !is_float(to) && to != DType::Bool;
  const bool keeps_bits = value_bits(from) == value_bits(to) || (value_bits(from) < value_bits(to) && !is_signed(from));
  if (from == to || (between_integers && keeps_bits)) return {};
  return {in_place(abi::sfpu_cast_routine(from, to), dst, {from, to})};
}

SfpuSteps broadcast_steps(std::uint32_t dst, const Shape& from, const Shape& to) {
  SfpuSteps steps;
  if (element_count(from) == element_count(to)) return steps;
  const auto spreads = [&](std::size_t dim) { return size_from_end(from, dim) < size_from_end(to, dim); };
  if (spreads(kRowDim)) steps.push_back(in_place(SfpuRoutine::broadcast_row, dst));
  if (spreads(kColumnDim)) steps.push_back(in_place(SfpuRoutine::broadcast_column, dst));
  return steps;
}

SfpuSteps block_padding_steps(std::uint32_t dst, const TensorSpec& output) {
  // An exponent is shared along a face's row, so rows of padding do no harm.
  if (!is_block_float(output.dtype) || output.columns() % abi::kFaceSide == 0) return {};
  return {in_place(SfpuRoutine::mask_padding, dst, {abi::kTileSide, output.columns() % abi::kTileSide, 0})};
}

}  // namespace tilesim
