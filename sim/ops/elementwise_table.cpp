#include "sim/ops/elementwise_table.hpp"

#include <numbers>

namespace tilesim {
namespace {

using enum abi::SfpuRoutine;
using Form = ElementwiseOp::Form;
using IntegerSteps = ElementwiseOp::IntegerSteps;
using Kind = DataProfile::Kind;

constexpr DataProfile kUnit{}, kWide{Kind::Wide}, kClose{Kind::Close};
constexpr DataProfile kSpread{Kind::Uniform, -8, 8}, kPositive{Kind::Uniform, 0.25, 8};
constexpr DataProfile kProbability{Kind::Uniform, 0.01, 0.99};

template <SfpuRoutine kSigned, SfpuRoutine kUnsigned = kSigned>
SfpuSteps combine(DType work, DType) {
  return {sfpu_step(is_signed(work) ? kSigned : kUnsigned, 0, {0, 1}, {0, work})};
}

SfpuSteps unchanged(DType, DType) { return {}; }
SfpuSteps negate(DType, DType) { return {sfpu_step(subtract_int, 0, {abi::kSfpuScalar, 0})}; }
SfpuSteps times_itself(DType, DType) { return {sfpu_step(multiply_int, 0, {0, 0})}; }
SfpuSteps magnitude(DType work, DType) { return is_signed(work) ? SfpuSteps{in_place(abs_int, 0)} : SfpuSteps{}; }
SfpuSteps rectify(DType work, DType) {
  return is_signed(work) ? SfpuSteps{with_scalar(maximum_int, 0, 0)} : SfpuSteps{};
}

SfpuSteps signum(DType work, DType) {
  if (!is_signed(work)) return {with_scalar(minimum_uint, 0, 1)};
  return {with_scalar(maximum_int, 0, -1), with_scalar(minimum_int, 0, 1)};
}

std::uint32_t value_mask(DType dtype) { return dtype == DType::Bool ? 1 : ~0U >> (32 - value_bits(dtype)); }

SfpuSteps complement(DType, DType input) {
  return {with_scalar(bitwise_xor, 0, is_signed(input) ? ~0U : value_mask(input))};
}

SfpuSteps shift_in_zeros(DType work, DType input) {
  SfpuSteps steps;
  if (is_signed(input) && input != DType::I32) steps = {with_scalar(bitwise_and, 0, value_mask(input))};
  steps += combine<shift_right_logical>(work, input);
  return steps;
}

SfpuSteps shift_in_sign(DType work, DType input) {
  return is_signed(input) ? combine<shift_right>(work, input) : combine<shift_right_logical>(work, input);
}

ElementwiseOp function(const char* name, SfpuRoutine routine, DataProfile data = kSpread,
                       std::vector<ElementwiseOp::Key> keys = {}) {
  return {.name = name, .routine = routine, .keys = std::move(keys), .data = {data}};
}

ElementwiseOp unary(const char* name, SfpuRoutine routine, IntegerSteps on_integers) {
  return {.name = name, .routine = routine, .on_integers = on_integers, .data = {kSpread}};
}

ElementwiseOp binary(const char* name, SfpuRoutine routine, IntegerSteps on_integers, std::vector<DataProfile> data) {
  return {.name = name, .operands = 2, .routine = routine, .on_integers = on_integers, .data = std::move(data)};
}

ElementwiseOp ring(const char* name, SfpuRoutine routine, IntegerSteps on_integers, abi::BinaryOp on_matrix_unit) {
  ElementwiseOp op = binary(name, routine, on_integers, {kUnit});
  op.on_matrix_unit = on_matrix_unit;
  op.wraps = true;
  return op;
}

ElementwiseOp bitwise(const char* name, std::size_t operands, IntegerSteps steps, DataProfile second = kWide) {
  return {.name = name,
          .form = Form::Bitwise,
          .operands = operands,
          .on_integers = steps,
          .wraps = true,
          .data = {kWide, second}};
}

ElementwiseOp comparison(const char* name, std::size_t operands, abi::SfpuCompare test) {
  return {.name = name, .form = Form::Compare, .operands = operands, .test = test, .data = {kClose}};
}

ElementwiseOp logical(const char* name, SfpuRoutine routine) {
  return {.name = name, .form = Form::Logical, .operands = 2, .routine = routine, .data = {kClose}};
}

}  // namespace

const std::vector<ElementwiseOp>& elementwise_ops() {
  using enum abi::SfpuCompare;
  using abi::BinaryOp;
  constexpr DataProfile kShifts{Kind::Uniform, 0, 15};
  static const std::vector<ElementwiseOp> ops{
      {.name = "typecast", .form = Form::Cast, .data = {kWide}},
      {.name = "where", .form = Form::Where, .operands = 3, .data = {kClose, kUnit}},
      {.name = "clamp", .form = Form::Clamp, .data = {kSpread}},

      comparison("gt", 2, Gt),
      comparison("ge", 2, Ge),
      comparison("lt", 2, Lt),
      comparison("le", 2, Le),
      comparison("eq", 2, Eq),
      comparison("ne", 2, Ne),
      comparison("gtz", 1, Gt),
      comparison("gez", 1, Ge),
      comparison("ltz", 1, Lt),
      comparison("lez", 1, Le),
      comparison("eqz", 1, Eq),
      comparison("nez", 1, Ne),
      comparison("logical_not", 1, Eq),
      logical("logical_and", bitwise_and),
      logical("logical_or", bitwise_or),
      logical("logical_xor", bitwise_xor),

      ring("add", add, combine<add_int>, BinaryOp::Add),
      ring("subtract", subtract, combine<subtract_int>, BinaryOp::Subtract),
      ring("multiply", multiply, combine<multiply_int>, BinaryOp::Multiply),
      binary("divide", divide, combine<divide_int>, {kSpread, kPositive}),
      binary("fmod", fmod, combine<fmod_int>, {kSpread, kPositive}),
      binary("remainder", remainder, combine<remainder_int>, {kSpread, kPositive}),
      binary("pow", power, combine<power_int>, {kPositive, {Kind::Uniform, -1, 3}}),
      binary("maximum", maximum, combine<maximum_int, maximum_uint>, {kUnit}),
      binary("minimum", minimum, combine<minimum_int, minimum_uint>, {kUnit}),
      binary("atan2", atan2, nullptr, {kSpread}),

      bitwise("bitwise_and", 2, combine<bitwise_and>),
      bitwise("bitwise_or", 2, combine<bitwise_or>),
      bitwise("bitwise_xor", 2, combine<bitwise_xor>),
      bitwise("bitwise_not", 1, complement),
      bitwise("bitwise_left_shift", 2, combine<shift_left>, kShifts),
      bitwise("bitwise_right_shift", 2, shift_in_sign, kShifts),
      bitwise("logical_right_shift", 2, shift_in_zeros, kShifts),

      unary("abs", abs, magnitude),
      unary("neg", neg, negate),
      unary("sign", sign, signum),
      unary("square", square, times_itself),
      unary("relu", relu, rectify),
      unary("floor", floor, unchanged),
      unary("ceil", ceil, unchanged),
      unary("trunc", trunc, unchanged),
      unary("round", round, unchanged),

      function("frac", frac),
      function("signbit", signbit),
      function("isnan", isnan),
      function("isinf", isinf),
      function("isposinf", isposinf),
      function("isneginf", isneginf),
      function("isfinite", isfinite),
      function("reciprocal", reciprocal, kPositive),
      function("sqrt", sqrt, kPositive),
      function("rsqrt", rsqrt, kPositive),
      function("cbrt", cbrt),
      function("exp", exp),
      function("exp2", exp2),
      function("expm1", expm1),
      function("log", log, kPositive),
      function("log1p", log1p, kPositive),
      function("log2", log_base, kPositive, {{"", std::numbers::log2e_v<float>}}),
      function("log10", log_base, kPositive, {{"", std::numbers::log10e_v<float>}}),
      function("logit", logit, kProbability),
      function("sin", sin),
      function("cos", cos),
      function("tan", tan, kUnit),
      function("asin", asin, kUnit),
      function("acos", acos, kUnit),
      function("atan", atan),
      function("sinh", sinh),
      function("cosh", cosh),
      function("tanh", tanh),
      function("erf", erf),
      function("erfc", erfc),
      function("sigmoid", sigmoid),
      function("silu", silu),
      function("gelu", gelu),
      function("gelu_tanh", gelu_tanh),
      function("mish", mish),
      function("relu6", relu6),
      function("hardsigmoid", hardsigmoid),
      function("hardswish", hardswish),
      function("leaky_relu", leaky_relu, kSpread, {{"negative_slope", 0.01F}}),
      function("elu", elu, kSpread, {{"alpha", 1.0F}}),
      function("heaviside", heaviside, kClose, {{"value", 0.0F}}),
      function("softplus", softplus, kSpread, {{"beta", 1.0F}, {"threshold", 20.0F}}),
  };
  return ops;
}

}  // namespace tilesim
