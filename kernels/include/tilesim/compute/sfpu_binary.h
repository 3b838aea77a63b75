// The vector unit's calls on several Dst tiles. In 0.59 the result replaces the first; today it has its own index.
#pragma once

#include "tilesim/compute/sfpu_call.h"

// The remaining arguments are the routine's parameters.
#define TILESIM_BINARY_AS(name, routine, first, second, ...)                         \
  template <auto... kOptions>                                                        \
  TILESIM_API void name(uint32_t a, uint32_t b, uint32_t result) {                   \
    using namespace tilesim;                                                         \
    sfpu_binary(call_of(routine), first, second, result __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                                  \
  template <auto... kOptions>                                                        \
  TILESIM_API void name(uint32_t a, uint32_t b) {                                    \
    name<kOptions...>(a, b, a);                                                      \
  }
#define TILESIM_BINARY(name, routine) \
  TILESIM_SFPU_INIT(name##_tile_init, routine) TILESIM_BINARY_AS(name##_tile, SfpuRoutine::routine, a, b)
#define TILESIM_REVERSED(name, routine) \
  TILESIM_SFPU_INIT(name##_tile_init, routine) TILESIM_BINARY_AS(name##_tile, SfpuRoutine::routine, b, a)
#define TILESIM_INTEGERS(name, routine, form) \
  form(name##_int, routine) form(name##_int32, routine) form(name##_uint32, routine) form(name##_uint16, routine)
#define TILESIM_BITWISE(name)         \
  TILESIM_BINARY(name##_binary, name) \
  TILESIM_BINARY(name##_uint16_binary, name) TILESIM_BINARY(name##_uint32_binary, name)

#define TILESIM_COMPARE_AS(name, routine, test, type)                                       \
  TILESIM_SFPU_INIT(name##_tile_init, routine)                                              \
  TILESIM_BINARY_AS(name##_tile, SfpuRoutine::routine, a, b, 0, word_of(SfpuCompare::test), \
                    word_of(dtype_option<kOptions...>(DType::type)))
#define TILESIM_COMPARE(name, test)                      \
  TILESIM_COMPARE_AS(name##_binary, compare, test, F32)  \
  TILESIM_COMPARE_AS(name##_int, compare_int, test, I32) \
  TILESIM_COMPARE_AS(name##_int32, compare_int, test, I32)

namespace ckernel {

// clang-format off
TILESIM_BINARY(add_binary, add) TILESIM_BINARY(sub_binary, subtract) TILESIM_REVERSED(rsub_binary, subtract)
TILESIM_BINARY(mul_binary, multiply) TILESIM_BINARY(div_binary, divide) TILESIM_BINARY(power_binary, power)
TILESIM_BINARY(fmod_binary, fmod) TILESIM_BINARY(remainder_binary, remainder) TILESIM_BINARY(atan2_binary, atan2)
TILESIM_BINARY(binary_max, maximum) TILESIM_BINARY(binary_min, minimum)
TILESIM_BINARY(binary_max_int32, maximum_int) TILESIM_BINARY(binary_min_int32, minimum_int)
TILESIM_BINARY(binary_max_uint32, maximum_uint) TILESIM_BINARY(binary_min_uint32, minimum_uint)
TILESIM_BINARY(binary_left_shift, shift_left) TILESIM_BINARY(binary_right_shift, shift_right)
TILESIM_BINARY(binary_logical_right_shift, shift_right_logical)
TILESIM_INTEGERS(add, add_int, TILESIM_BINARY) TILESIM_INTEGERS(sub, subtract_int, TILESIM_BINARY)
TILESIM_INTEGERS(mul, multiply_int, TILESIM_BINARY) TILESIM_INTEGERS(rsub, subtract_int, TILESIM_REVERSED)
TILESIM_BITWISE(bitwise_and) TILESIM_BITWISE(bitwise_or) TILESIM_BITWISE(bitwise_xor)

TILESIM_COMPARE(gt, Gt) TILESIM_COMPARE(ge, Ge) TILESIM_COMPARE(lt, Lt)
TILESIM_COMPARE(le, Le) TILESIM_COMPARE(eq, Eq) TILESIM_COMPARE(ne, Ne)

TILESIM_SFPU_INIT(binary_bitwise_tile_init, bitwise_and) TILESIM_SFPU_INIT(binary_shift_tile_init, shift_left)
TILESIM_SFPU_INIT(mask_tile_init, mask) TILESIM_SFPU_INIT(max_tile_init, maximum)
TILESIM_SFPU_INIT(where_tile_init, where) TILESIM_SFPU_INIT(copy_dest_values_init, copy)

// As on silicon, these take their second operand from the next tile, whatever index is given.
TILESIM_API void max_tile(uint32_t dst, uint32_t /*next*/, int mode = RC) {
  tilesim::sfpu_binary(tilesim::call_of(tilesim::SfpuRoutine::maximum, false, mode), dst, dst + 1, dst);
}
// clang-format on
TILESIM_API void mask_tile(uint32_t dst, uint32_t /*next*/, DataFormat = DataFormat::Float16_b) {
  tilesim::sfpu_binary(tilesim::call_of(tilesim::SfpuRoutine::mask), dst, dst + 1, dst);
}
TILESIM_API void mask_posinf_tile(uint32_t dst, uint32_t /*next*/) {
  tilesim::sfpu_binary(tilesim::call_of(tilesim::SfpuRoutine::mask), dst, dst + 1, dst, tilesim::kInfinityBits);
}
TILESIM_API void sfpu_add_int(uint32_t dst, uint32_t /*next*/ = 0) { add_int_tile(dst, dst + 1); }

template <auto... kOptions>
TILESIM_API void where_tile(uint32_t condition, uint32_t if_true, uint32_t if_false, uint32_t result) {
  tilesim::on_math<tilesim::Trap::Sfpu>(tilesim::call_of(tilesim::SfpuRoutine::where), result, condition, if_true,
                                        if_false);
}

// 0.59 copies the second tile to the first; today's call goes the other way.
template <auto... kOptions>
TILESIM_API void copy_dest_values(uint32_t first, uint32_t second) {
  using namespace tilesim;
  sfpu_binary(call_of(SfpuRoutine::copy), kApi059 ? second : first, 0, kApi059 ? first : second);
}

}  // namespace ckernel

#undef TILESIM_COMPARE
#undef TILESIM_COMPARE_AS
#undef TILESIM_BITWISE
#undef TILESIM_INTEGERS
#undef TILESIM_REVERSED
#undef TILESIM_BINARY
#undef TILESIM_BINARY_AS
