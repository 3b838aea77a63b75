// The vector unit's calls on one Dst tile. Scalar parameters are the bits of an f32, or integers for integer calls.
#pragma once

#include "tilesim/compute/sfpu_call.h"

// The first option, where the vendor has one, chooses the approximate form.
#define TILESIM_UNARY_AS(name, routine, approximate)                                                     \
  template <auto kApproximate = (approximate), auto... kOptions>                                         \
  TILESIM_API void name(uint32_t dst, int mode = RC) {                                                   \
    tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::routine, bool(kApproximate), mode), dst); \
  }
#define TILESIM_UNARY(name, routine, approximate) \
  TILESIM_SFPU_INIT(name##_tile_init, routine) TILESIM_UNARY_AS(name##_tile, routine, approximate)
#define TILESIM_SAME_NAME(name) TILESIM_UNARY(name, name, APPROX)

// The remaining arguments are the routine's parameters, in terms of `scalar`.
#define TILESIM_WITH_SCALAR_AS(name, routine, ...)                                          \
  template <auto... kOptions>                                                               \
  TILESIM_API void name(uint32_t dst, uint32_t scalar) {                                    \
    tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::routine), dst, __VA_ARGS__); \
  }
#define TILESIM_WITH_SCALAR(name, routine, ...) \
  TILESIM_SFPU_INIT(name##_tile_init, routine) TILESIM_WITH_SCALAR_AS(name##_tile, routine, __VA_ARGS__)

namespace tilesim {

TILESIM_API void compare_with(uint32_t dst, uint32_t scalar, SfpuCompare test, DType type) {
  const SfpuRoutine routine = type >= DType::I8 ? SfpuRoutine::compare_int
                              : scalar == 0     ? SfpuRoutine::compare_zero
                                                : SfpuRoutine::compare;
  sfpu_unary(call_of(routine), dst, scalar, word_of(test), word_of(type));
}

TILESIM_API void scalar_first(SfpuRoutine routine, uint32_t dst, uint32_t scalar) {
  sfpu_binary(call_of(routine), kSfpuScalar, dst, dst, scalar);
}

}  // namespace tilesim

#define TILESIM_COMPARE_AS(suffix, with_zero, with_scalar, test, type)                    \
  TILESIM_API void with_zero##_tile##suffix(uint32_t dst) {                               \
    tilesim::compare_with(dst, 0, tilesim::SfpuCompare::test, tilesim::DType::type);      \
  }                                                                                       \
  TILESIM_API void with_scalar##_tile##suffix(uint32_t dst, uint32_t scalar) {            \
    tilesim::compare_with(dst, scalar, tilesim::SfpuCompare::test, tilesim::DType::type); \
  }
#define TILESIM_COMPARE(name, test)                             \
  TILESIM_SFPU_INIT(name##z_tile_init, compare_zero)            \
  TILESIM_SFPU_INIT(unary_##name##_tile_init, compare)          \
  TILESIM_COMPARE_AS(, name##z, unary_##name, test, F32)        \
  TILESIM_COMPARE_AS(_int32, name##z, unary_##name, test, I32)  \
  TILESIM_COMPARE_AS(_uint32, name##z, unary_##name, test, U32) \
  TILESIM_COMPARE_AS(_uint16, name##z, unary_##name, test, U16)

namespace ckernel {

// clang-format off
TILESIM_SAME_NAME(abs) TILESIM_SAME_NAME(sign) TILESIM_SAME_NAME(signbit) TILESIM_SAME_NAME(square)
TILESIM_SAME_NAME(sqrt) TILESIM_SAME_NAME(cbrt) TILESIM_SAME_NAME(exp2) TILESIM_SAME_NAME(expm1)
TILESIM_SAME_NAME(log) TILESIM_SAME_NAME(log1p) TILESIM_SAME_NAME(sin) TILESIM_SAME_NAME(cos) TILESIM_SAME_NAME(tan)
TILESIM_SAME_NAME(asin) TILESIM_SAME_NAME(acos) TILESIM_SAME_NAME(atan) TILESIM_SAME_NAME(sinh) TILESIM_SAME_NAME(cosh)
TILESIM_SAME_NAME(tanh) TILESIM_SAME_NAME(erfinv) TILESIM_SAME_NAME(i0) TILESIM_SAME_NAME(i1) TILESIM_SAME_NAME(silu)
TILESIM_SAME_NAME(relu) TILESIM_SAME_NAME(mish) TILESIM_SAME_NAME(hardsigmoid) TILESIM_SAME_NAME(hardswish)
TILESIM_SAME_NAME(floor) TILESIM_SAME_NAME(ceil) TILESIM_SAME_NAME(trunc) TILESIM_SAME_NAME(frac)
TILESIM_SAME_NAME(isnan) TILESIM_SAME_NAME(isinf) TILESIM_SAME_NAME(isposinf) TILESIM_SAME_NAME(isneginf)
TILESIM_SAME_NAME(isfinite) TILESIM_SAME_NAME(bitwise_not) TILESIM_SAME_NAME(gelu_tanh)
TILESIM_UNARY(negative, neg, false) TILESIM_UNARY(recip, reciprocal, APPROX) TILESIM_UNARY(identity, copy, false)
TILESIM_UNARY(gelu, gelu, true) TILESIM_UNARY(erf, erf, true) TILESIM_UNARY(erfc, erfc, true)
TILESIM_UNARY(rsqrt, rsqrt, tilesim::kApi059)
TILESIM_UNARY_AS(abs_tile_int32, abs_int, false) TILESIM_UNARY_AS(identity_tile_uint32, copy, false)
TILESIM_UNARY_AS(floor_tile_float32, floor, false) TILESIM_UNARY_AS(ceil_tile_float32, ceil, false)
TILESIM_UNARY_AS(trunc_tile_float32, trunc, false)
TILESIM_UNARY_AS(transpose_dest, transpose, false) TILESIM_UNARY_AS(transpose_wh_dest, transpose, false)

TILESIM_WITH_SCALAR(leaky_relu, leaky_relu, scalar) TILESIM_WITH_SCALAR(prelu, leaky_relu, scalar)
TILESIM_WITH_SCALAR(elu, elu, scalar) TILESIM_WITH_SCALAR(heaviside, heaviside, scalar)
TILESIM_WITH_SCALAR(relu_max, clamp, 0, scalar) TILESIM_WITH_SCALAR(relu_min, maximum, scalar)
TILESIM_WITH_SCALAR(unary_max, maximum, scalar) TILESIM_WITH_SCALAR(unary_min, minimum, scalar)
TILESIM_WITH_SCALAR(unary_max_int32, maximum_int, scalar) TILESIM_WITH_SCALAR(unary_min_int32, minimum_int, scalar)
TILESIM_WITH_SCALAR(bitwise_and, bitwise_and, scalar) TILESIM_WITH_SCALAR(bitwise_or, bitwise_or, scalar)
TILESIM_WITH_SCALAR(bitwise_xor, bitwise_xor, scalar) TILESIM_WITH_SCALAR(left_shift, shift_left, scalar)
TILESIM_WITH_SCALAR(right_shift, shift_right, scalar) TILESIM_WITH_SCALAR(round, round, scalar)
TILESIM_WITH_SCALAR(power_iterative, power, tilesim::bits_of(scalar))
TILESIM_WITH_SCALAR_AS(add_unary_tile, add, scalar) TILESIM_WITH_SCALAR_AS(sub_unary_tile, subtract, scalar)
TILESIM_WITH_SCALAR_AS(mul_unary_tile, multiply, scalar)
TILESIM_WITH_SCALAR_AS(add_unary_tile_int32, add_int, scalar)
TILESIM_WITH_SCALAR_AS(sub_unary_tile_int32, subtract_int, scalar)
TILESIM_WITH_SCALAR_AS(fill_tile_bitcast, fill, scalar) TILESIM_WITH_SCALAR_AS(fill_tile_int, fill, scalar)
// As in the vendor's, the caller passes the divisor's reciprocal.
TILESIM_WITH_SCALAR_AS(div_unary_tile, multiply, scalar)
// 0.59 passes an integer and today's API an f32. Read as an f32, no useful integer is a normal number.
TILESIM_WITH_SCALAR(power, power, scalar < 1 << 23 ? tilesim::bits_of(scalar) : scalar)
// 0.59 passes the factor as a positive f16.
TILESIM_WITH_SCALAR(log_with_base, log_base, scalar < 1 << 16 ? (scalar << 13) + (112 << 23) : scalar)

TILESIM_COMPARE(gt, Gt) TILESIM_COMPARE(ge, Ge) TILESIM_COMPARE(lt, Lt)
TILESIM_COMPARE(le, Le) TILESIM_COMPARE(eq, Eq) TILESIM_COMPARE(ne, Ne)

TILESIM_SFPU_INIT(sigmoid_tile_init, sigmoid)
TILESIM_SFPU_INIT(binop_with_scalar_tile_init, add) TILESIM_SFPU_INIT(rsub_tile_init, subtract)
TILESIM_SFPU_INIT(rdiv_tile_init, divide) TILESIM_SFPU_INIT(rpow_tile_init, power)
TILESIM_SFPU_INIT(rounding_op_tile_init, round) TILESIM_SFPU_INIT(fill_tile_init, fill)
TILESIM_SFPU_INIT(clamp_tile_init, clamp) TILESIM_SFPU_INIT(hardtanh_tile_init, clamp)
TILESIM_SFPU_INIT(softplus_tile_init, softplus) TILESIM_SFPU_INIT(typecast_tile_init, cast)
TILESIM_SFPU_INIT(fmod_tile_init, fmod) TILESIM_SFPU_INIT(remainder_tile_init, remainder)
TILESIM_SFPU_INIT(logical_not_tile_init, compare_zero) TILESIM_SFPU_INIT(logical_not_unary_tile_init, compare_zero)
TILESIM_SFPU_INIT(transpose_dest_init, transpose) TILESIM_SFPU_INIT(transpose_wh_dest_init_short, transpose)
TILESIM_SFPU_INIT(cumsum_tile_init, scan_columns) TILESIM_SFPU_INIT(sfpu_sum_int_init, add_int)
// clang-format on

}  // namespace ckernel

namespace tilesim {

// Whether exp_tile's options after the first switch its scale on. Some releases had one more flag ahead of that one.
template <auto... kOptions>
constexpr bool exp_is_scaled() {
  constexpr bool kIsFlag[] = {__is_same(decltype(kOptions), bool)..., false, false};
  constexpr uint32_t kValues[] = {word_of(kOptions)..., 0};
  return kValues[kIsFlag[1] ? 1 : 0] != 0;
}

}  // namespace tilesim

namespace ckernel {

template <bool kApproximate = false, auto... kOptions>
TILESIM_API void exp_tile_init() {
  TILESIM_REFUSE_IF(((tilesim::word_of(kOptions) > 0xff && tilesim::word_of(kOptions) != tilesim::kOneBits) || ...),
                    "exp_tile_init with a scale");
  tilesim::sfpu_init(tilesim::SfpuRoutine::exp);
}

// `scale` is a bf16 that multiplies the input, if the options say so.
template <bool kApproximate = false, auto... kOptions>
TILESIM_API void exp_tile(uint32_t dst, int mode = RC, uint16_t scale = tilesim::kOneBits >> 16) {
  using namespace tilesim;
  if (exp_is_scaled<kOptions...>()) sfpu_unary(call_of(SfpuRoutine::multiply, false, mode), dst, scale << 16);
  sfpu_unary(call_of(SfpuRoutine::exp, kApproximate, mode), dst);
}

template <auto kMode = RC, auto kApproximate = false, auto... kOptions>
TILESIM_API void sigmoid_tile(uint32_t dst) {
  tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::sigmoid, kApproximate, kMode), dst);
}

TILESIM_API void fill_tile(uint32_t dst, float value) { fill_tile_bitcast(dst, tilesim::bits_of(value)); }

TILESIM_API void rsub_tile(uint32_t dst, uint32_t scalar) {
  tilesim::scalar_first(tilesim::SfpuRoutine::subtract, dst, scalar);
}
TILESIM_API void rsub_unary_tile(uint32_t dst, uint32_t scalar) { rsub_tile(dst, scalar); }
TILESIM_API void rdiv_tile(uint32_t dst, uint32_t scalar) {
  tilesim::scalar_first(tilesim::SfpuRoutine::divide, dst, scalar);
}
TILESIM_API void rpow_tile(uint32_t dst, uint32_t scalar) {
  tilesim::scalar_first(tilesim::SfpuRoutine::power, dst, scalar);
}
TILESIM_API void negative_tile_int32(uint32_t dst) {
  tilesim::scalar_first(tilesim::SfpuRoutine::subtract_int, dst, 0);
}
TILESIM_API void relu_tile_int32(uint32_t dst) { unary_max_int32_tile(dst, 0); }

TILESIM_API void clamp_tile(uint32_t dst, uint32_t low, uint32_t high) {
  tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::clamp), dst, low, high);
}
TILESIM_API void hardtanh_tile(uint32_t dst, uint32_t low, uint32_t high) { clamp_tile(dst, low, high); }
TILESIM_API void clamp_tile_int32(uint32_t dst, uint32_t low, uint32_t high) {
  unary_max_int32_tile(dst, low);
  unary_min_int32_tile(dst, high);
}

TILESIM_API void softplus_tile(uint32_t dst, uint32_t beta, uint32_t /*reciprocal*/, uint32_t threshold) {
  tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::softplus), dst, beta, threshold);
}
TILESIM_API void fmod_tile(uint32_t dst, uint32_t divisor, uint32_t /*reciprocal*/) {
  tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::fmod), dst, divisor);
}
TILESIM_API void remainder_tile(uint32_t dst, uint32_t divisor, uint32_t /*reciprocal*/) {
  tilesim::sfpu_unary(tilesim::call_of(tilesim::SfpuRoutine::remainder), dst, divisor);
}

template <auto... kOptions>
TILESIM_API void logical_not_tile(uint32_t dst) {
  tilesim::compare_with(dst, 0, tilesim::SfpuCompare::Eq, tilesim::dtype_option<kOptions...>(tilesim::DType::F32));
}
TILESIM_API void logical_not_unary_tile(uint32_t dst) { eqz_tile(dst); }
TILESIM_API void logical_not_unary_tile_int32(uint32_t dst) { eqz_tile_int32(dst); }

// The arguments are DataFormat numbers. Between floats only f32 to bf16 needs the vector unit; the packer does the
// rest.
template <uint32_t kFrom, uint32_t kTo>
TILESIM_API void typecast_tile(uint32_t dst) {
  using namespace tilesim;
  constexpr DataFormat kFromFormat{kFrom}, kToFormat{kTo};
  constexpr DType kFromType = dtype_in_dst(kFromFormat), kToType = dtype_in_dst(kToFormat);
  TILESIM_REFUSE_IF(kFromFormat == DataFormat::Int8 || kToFormat == DataFormat::Int8, "typecast_tile of Int8");
  if (kFromType >= DType::I8 || kToType >= DType::I8 ||
      (kFromType == DType::F32 && kToFormat == DataFormat::Float16_b)) {
    sfpu_unary(call_of(sfpu_cast_routine(kFromType, kToType)), dst, word_of(kFromType), word_of(kToType));
  }
}

TILESIM_API void cumsum_tile(uint32_t dst, bool first = true) {
  using enum tilesim::SfpuRoutine;
  TILESIM_REFUSE_IF(!first, "cumsum_tile that carries on from another tile");
  tilesim::sfpu_unary(tilesim::call_of(scan_columns), dst, tilesim::word_of(add));
}
TILESIM_API void sfpu_sum_int_col(uint32_t dst) {
  using enum tilesim::SfpuRoutine;
  tilesim::sfpu_unary(tilesim::call_of(fold_columns), dst, tilesim::word_of(add_int));
}
TILESIM_API void sfpu_sum_int_row(uint32_t dst) {
  using enum tilesim::SfpuRoutine;
  tilesim::sfpu_unary(tilesim::call_of(fold_rows), dst, tilesim::word_of(add_int));
}

}  // namespace ckernel

#undef TILESIM_COMPARE
#undef TILESIM_COMPARE_AS
#undef TILESIM_WITH_SCALAR
#undef TILESIM_WITH_SCALAR_AS
#undef TILESIM_SAME_NAME
#undef TILESIM_UNARY
#undef TILESIM_UNARY_AS
