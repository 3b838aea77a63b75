// The routines of the vector unit. Each has a cost in the chip's config, under sfpu.cycles.<name>.
//
// A Dst word is the bits of an f32 for every float format, and the zero-extended stored bits for the others.
// p0, p1 and p2 are the trap's parameters: f32 bits for float routines, integers otherwise.
#pragma once

#include <stdint.h>

#include "formats.h"

// X(name, operand tiles)
// clang-format off
#define TILESIM_SFPU_ROUTINES(X)                                                                      \
  X(fill, 0) /* every word = p0 */                                                                    \
  X(copy, 1)                                                                                          \
  X(transpose, 1)                                                                                     \
  X(mask_padding, 1) /* words outside the first p0 rows and p1 columns = p2 */                        \
  X(cast, 1)         /* from DType p0 to DType p1; the next four differ from it only in cost */       \
  X(cast_wrap, 1) X(cast_from_int, 1) X(cast_to_int, 1) X(cast_half, 1)                               \
  X(broadcast_row, 1) X(broadcast_column, 1) /* repeats row or column p0 */                           \
  X(fold_rows, 1)    /* the two-operand routine p0 over each row, repeated along that row */          \
  X(fold_columns, 1) /* the same down each column */                                                  \
  X(scan_columns, 1) /* running results of the two-operand routine p0 down each column */             \
  X(iota, 0)         /* the integer p0 + row * p1 + column * p2 */                                    \
  X(order_key, 1)    /* an i32 that orders as the float does, with -0 as 0 and NaN on top */          \
  X(sinh, 1) X(cosh, 1) X(cbrt, 1) X(gelu_tanh, 1) X(atan2, 2)                                        \
  X(relu6, 1) X(hardsigmoid, 1) X(hardswish, 1) X(mish, 1) X(logit, 1)                                \
  X(abs, 1) X(neg, 1) X(sign, 1) X(signbit, 1) X(square, 1) X(sqrt, 1) X(rsqrt, 1) X(reciprocal, 1)   \
  X(exp, 1) X(exp2, 1) X(expm1, 1) X(log, 1) X(log1p, 1) X(log_base, 1) /* log(x) * p0 */             \
  X(sin, 1) X(cos, 1) X(tan, 1) X(asin, 1) X(acos, 1) X(atan, 1) X(tanh, 1) X(erf, 1) X(erfc, 1)      \
  X(erfinv, 1) X(i0, 1) X(i1, 1) X(sigmoid, 1) X(silu, 1) X(gelu, 1) X(relu, 1)                       \
  X(leaky_relu, 1) /* slope p0 */ X(elu, 1) /* alpha p0 */ X(heaviside, 1) /* p0 at zero */           \
  X(clamp, 1) /* p0 to p1 */ X(softplus, 1) /* beta p0, threshold p1 */                               \
  X(floor, 1) X(ceil, 1) X(trunc, 1) X(frac, 1) X(round, 1) /* to integer p0 decimals */              \
  X(isnan, 1) X(isinf, 1) X(isposinf, 1) X(isneginf, 1) X(isfinite, 1)                                \
  X(add, 2) X(subtract, 2) X(multiply, 2) X(divide, 2) X(power, 2) X(maximum, 2) X(minimum, 2)        \
  X(fmod, 2) X(remainder, 2)                                                                          \
  X(compare, 2) /* SfpuCompare p1 between values of DType p2; gives 1.0f or 0.0f */                   \
  X(compare_int, 2) /* the same, giving the integer 1 or 0 */                                         \
  X(compare_zero, 1)  /* as compare, against zero */                                                  \
  X(compare_mixed, 2) /* as compare, between values of DType p2 & 0xff and DType p2 >> 8 */           \
  X(maximum_uint, 2) X(minimum_uint, 2) X(power_int, 2) /* this and the next three: of DType p1 */    \
  X(divide_int, 2) /* toward zero */ X(fmod_int, 2) X(remainder_int, 2)                               \
  X(add_int, 2) X(subtract_int, 2) X(multiply_int, 2) X(abs_int, 1) X(maximum_int, 2)                 \
  X(minimum_int, 2) X(bitwise_and, 2) X(bitwise_or, 2) X(bitwise_xor, 2) X(bitwise_not, 1)            \
  X(shift_left, 2) X(shift_right, 2) /* arithmetic */ X(shift_right_logical, 2)                       \
  X(sign_magnitude, 1) /* between two's complement and a sign with a magnitude, either way */         \
  X(mask, 2)  /* the first where the second is not zero, else p0 */                                   \
  X(where, 3) /* the second where the first is not zero (of either sign), else the third */
// clang-format on

namespace tilesim::abi {

enum class SfpuRoutine : uint8_t {
#define TILESIM_ENUMERATOR(name, operands) name,
  TILESIM_SFPU_ROUTINES(TILESIM_ENUMERATOR)
#undef TILESIM_ENUMERATOR
      Count
};

enum class SfpuCompare : uint8_t { Gt, Ge, Lt, Le, Eq, Ne };

// Given in place of an operand's Dst index: every word of that operand is p0.
inline constexpr uint32_t kSfpuScalar = 0xff;

// The vendor's VectorMode: which faces a routine visits.
enum class SfpuFaces : uint8_t { All, TopRow, LeftColumn, First };

constexpr uint32_t sfpu_call(SfpuRoutine routine, bool approximate = false, SfpuFaces faces = SfpuFaces::All) {
  return static_cast<uint32_t>(routine) | static_cast<uint32_t>(approximate) << 8 | static_cast<uint32_t>(faces) << 9;
}

// The member of the cast family whose cost fits the pair.
constexpr SfpuRoutine sfpu_cast_routine(DType from, DType to) {
  const bool from_float = from < DType::I8, to_float = to < DType::I8;
  if (from == DType::F16 || to == DType::F16) return SfpuRoutine::cast_half;
  if (to == DType::Bool || (!from_float && !to_float)) return SfpuRoutine::cast_wrap;
  if (from_float == to_float) return SfpuRoutine::cast;
  return from_float ? SfpuRoutine::cast_to_int : SfpuRoutine::cast_from_int;
}

constexpr uint32_t sfpu_operands(SfpuRoutine routine) {
#define TILESIM_OPERANDS(name, operands) operands,
  constexpr uint8_t kOperands[] = {TILESIM_SFPU_ROUTINES(TILESIM_OPERANDS)};
#undef TILESIM_OPERANDS
  return kOperands[static_cast<uint32_t>(routine)];
}

}  // namespace tilesim::abi
