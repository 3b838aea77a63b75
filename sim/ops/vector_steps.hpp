// Calls of the vector unit, as lowerings hand them to kernels.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/abi/sfpu.h"
#include "kernels/builtin/args/tile_math.h"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

using abi::SfpuRoutine;
using args::SfpuStep;
using SfpuSteps = std::vector<SfpuStep>;

// One of a routine's parameters. A float passes as its bits.
struct SfpuParameter {
  std::uint32_t word = 0;

  SfpuParameter() = default;
  SfpuParameter(float value);
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  SfpuParameter(T value) : word(static_cast<std::uint32_t>(value)) {}
};

// dst = routine(operands), each a tile of Dst or abi::kSfpuScalar.
SfpuStep sfpu_step(SfpuRoutine routine, std::uint32_t dst, std::array<std::uint32_t, 3> operands = {},
                   std::array<SfpuParameter, 3> parameters = {});
// dst = routine(dst)
inline SfpuStep in_place(SfpuRoutine routine, std::uint32_t dst, std::array<SfpuParameter, 3> parameters = {}) {
  return sfpu_step(routine, dst, {dst}, parameters);
}
// dst = routine(dst, scalar)
inline SfpuStep with_scalar(SfpuRoutine routine, std::uint32_t dst, SfpuParameter scalar) {
  return sfpu_step(routine, dst, {dst, abi::kSfpuScalar}, {scalar});
}

// The dtype whose bits Dst holds: f32 for bf16 and block floats.
DType word_type(DType dtype);

// Nothing if the words need not change. On the way to bf16, the packer is left to do the rounding.
SfpuSteps convert_steps(std::uint32_t dst, DType from, DType to);

// Fills a tile from the first row or column, where an operand of shape `from` has only that and `to` has more.
SfpuSteps broadcast_steps(std::uint32_t dst, const Shape& from, const Shape& to);

// For the last column of tiles: zeroes padding that would share an exponent with the tensor's values, if any does.
SfpuSteps block_padding_steps(std::uint32_t dst, const TensorSpec& output);

inline void operator+=(SfpuSteps& steps, const SfpuSteps& more) { steps.insert(steps.end(), more.begin(), more.end()); }

}  // namespace tilesim
