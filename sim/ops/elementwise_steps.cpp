#include "sim/ops/elementwise_steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "models/interface/error.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using abi::kSfpuScalar, abi::SfpuCompare;
using Form = ElementwiseOp::Form;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct TypedWord {
  SfpuParameter word;
  DType dtype;
};

// A value that every element of `dtype` compares with as it does with the scalar. Floats meet it as an f32.
TypedWord comparand(double scalar, DType dtype, SfpuCompare test) {
  if (dtype == DType::F16 && scalar == 0) return {0, dtype};
  if (is_float(dtype) || std::isnan(scalar)) return {static_cast<float>(scalar), DType::F32};
  const bool tests_equality = test == SfpuCompare::Eq || test == SfpuCompare::Ne;
  const double whole = test == SfpuCompare::Gt || test == SfpuCompare::Le ? std::floor(scalar) : std::ceil(scalar);
  const auto [least, most] = integer_range(dtype);
  if (whole < least) return {-kInfinity, DType::F32};
  if (whole > most || (tests_equality && whole != scalar)) return {kInfinity, DType::F32};
  return {stored_bits(static_cast<std::int64_t>(whole), dtype), dtype};
}

class Planner {
 public:
  Planner(const ElementwiseOp& entry, const Op& op, const std::vector<DType>& dtypes)
      : entry_(entry),
        op_(op),
        dtypes_(dtypes),
        inputs_(std::span(dtypes).first(dtypes.size() - 1)),
        output_(dtypes.back()),
        scalar_(scalar_attribute(op, "scalar")) {}

  SfpuSteps plan() && {
    switch (entry_.form) {
      case Form::Cast:
        convert_to_output(0, inputs_[0]);
        break;
      case Form::Arithmetic:
      case Form::Bitwise:
        arithmetic();
        break;
      case Form::Compare:
        compare();
        break;
      case Form::Logical:
        logical();
        break;
      case Form::Where:
        where();
        break;
      case Form::Clamp:
        clamp();
        break;
    }
    return std::move(steps_);
  }

 private:
  // The packer would round a tie away from zero, so whatever may have more bits than bf16 is rounded here.
  void convert_to_output(std::uint32_t dst, DType from) {
    if (output_ == DType::Bf16 && !fit_16_bit_path({from})) {
      steps_.push_back(in_place(abi::sfpu_cast_routine(from, output_), dst, {from, output_}));
    } else {
      steps_ += convert_steps(dst, from, output_);
    }
  }

  void convert_inputs(DType work) {
    for (std::uint32_t i = 0; i < inputs_.size(); ++i) steps_ += convert_steps(i, inputs_[i], work);
  }

  // A 16-bit Dst rounds each routine's result to bf16.
  void finish_arithmetic(DType work) { convert_to_output(0, fit_16_bit_path(dtypes_) ? DType::Bf16 : work); }

  void refuse_mixed_signs(DType work) const {
    const bool has_negatives = std::ranges::any_of(inputs_, [](DType dtype) { return is_signed(dtype); }) ||
                               (scalar_ && as_double(*scalar_) < 0);
    if (work == DType::U32 && has_negatives && !entry_.wraps) {
      throw not_modelled("{} of a u32 and a signed value needs more than 32 bits; typecast one of them first",
                         op_.name);
    }
  }

  DType work_type() const {
    if (entry_.on_integers == nullptr) return DType::F32;
    std::vector<DType> dtypes = dtypes_;
    if (entry_.form == Form::Bitwise) dtypes.back() = DType::I32;
    const DType work = arithmetic_type(dtypes, scalar_);
    if (entry_.form == Form::Bitwise && is_float(work)) {
      throw bad_input("{} takes integers of up to 32 bits; typecast a float input first", op_.name);
    }
    return work;
  }

  SfpuStep float_step() const {
    std::array<SfpuParameter, 3> parameters;
    for (std::size_t i = 0; i < entry_.keys.size(); ++i) {
      parameters[i] = static_cast<float>(op_.attributes.number(entry_.keys[i].name, entry_.keys[i].fallback));
    }
    return sfpu_step(entry_.routine, 0, {0, 1}, parameters);
  }

  void arithmetic() {
    const DType work = work_type();
    refuse_mixed_signs(work);
    convert_inputs(work);
    steps_ += is_float(work) ? SfpuSteps{float_step()} : entry_.on_integers(work, inputs_[0]);
    if (scalar_) {
      steps_.back().operands[1] = kSfpuScalar;
      steps_.back().parameters[0] = is_float(work) ? SfpuParameter(static_cast<float>(as_double(*scalar_))).word
                                                   : static_cast<std::uint32_t>(std::get<std::int64_t>(*scalar_));
    }
    finish_arithmetic(work);
  }

  // Leaves 1.0 or 0.0.
  void test_against_zero(std::uint32_t dst, SfpuCompare test) {
    steps_.push_back(in_place(SfpuRoutine::compare_zero, dst, {0, test, word_type(inputs_[dst])}));
  }

  void compare() {
    const DType left = word_type(inputs_[0]);
    const bool has_tensor = inputs_.size() == 2;
    const TypedWord right =
        has_tensor ? TypedWord{0, word_type(inputs_[1])} : comparand(as_double(scalar_.value_or(0)), left, entry_.test);
    const std::array operands{0U, has_tensor ? 1 : kSfpuScalar, 0U};
    if (left != right.dtype) {
      const auto both = static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right.dtype) << 8;
      steps_.push_back(sfpu_step(SfpuRoutine::compare_mixed, 0, operands, {right.word, entry_.test, both}));
    } else if (!is_float(output_)) {
      return steps_.push_back(sfpu_step(SfpuRoutine::compare_int, 0, operands, {right.word, entry_.test, left}));
    } else if (entry_.operands == 1) {
      test_against_zero(0, entry_.test);
    } else {
      steps_.push_back(sfpu_step(SfpuRoutine::compare, 0, operands, {right.word, entry_.test, left}));
    }
    convert_truth();
  }

  void convert_truth() { steps_ += convert_steps(0, DType::F32, is_float(output_) ? output_ : DType::Bool); }

  // The bits of 1.0 and 0.0 combine as truths do.
  void logical() {
    for (std::uint32_t i = 0; i < inputs_.size(); ++i) test_against_zero(i, SfpuCompare::Ne);
    steps_.push_back(scalar_ ? with_scalar(entry_.routine, 0, as_double(*scalar_) != 0 ? 1.0F : 0.0F)
                             : sfpu_step(entry_.routine, 0, {0, 1}));
    convert_truth();
  }

  void where() {
    // The routine ignores bit 31, which is right for all but these.
    const DType condition = inputs_[0];
    if (condition == DType::I32 || condition == DType::U32 || condition == DType::F16)
      test_against_zero(0, SfpuCompare::Ne);
    convert_to_output(1, inputs_[1]);
    convert_to_output(2, inputs_[2]);
    steps_.push_back(sfpu_step(SfpuRoutine::where, 0, {0, 1, 2}));
  }

  void clamp() {
    using enum SfpuRoutine;
    const DType work = arithmetic_type(dtypes_);
    refuse_mixed_signs(work);
    convert_inputs(work);
    const SfpuRoutine raise = is_float(work) ? maximum : is_signed(work) ? maximum_int : maximum_uint;
    const SfpuRoutine lower = is_float(work) ? minimum : is_signed(work) ? minimum_int : minimum_uint;
    const double low = op_.attributes.number("min", -kInfinity), high = op_.attributes.number("max", kInfinity);
    if (inputs_.size() == 3) {
      steps_ += {sfpu_step(raise, 0, {0, 1}), sfpu_step(lower, 0, {0, 2})};
    } else if (is_float(work)) {
      steps_.push_back(in_place(SfpuRoutine::clamp, 0, {static_cast<float>(low), static_cast<float>(high)}));
    } else {
      const auto range = integer_range(work);
      const auto whole = [&](double bound) {
        return static_cast<std::int64_t>(std::clamp<double>(bound, range.first, range.second));
      };
      steps_ += {with_scalar(raise, 0, whole(low)), with_scalar(lower, 0, whole(high))};
    }
    finish_arithmetic(work);
  }

  const ElementwiseOp& entry_;
  const Op& op_;
  const std::vector<DType>& dtypes_;
  std::span<const DType> inputs_;
  DType output_;
  std::optional<Scalar> scalar_;
  SfpuSteps steps_;
};

}  // namespace

SfpuSteps elementwise_steps(const ElementwiseOp& entry, const Op& op, const std::vector<DType>& dtypes) {
  return Planner(entry, op, dtypes).plan();
}

}  // namespace tilesim
