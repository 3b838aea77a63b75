// References of typecast, the compares, where, clamp and the functions of elementwise_functions.cpp.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "models/interface/simd.hpp"
#include "sim/program/op_meaning.hpp"
#include "sim/reference/casting.hpp"
#include "sim/reference/elementwise_functions.hpp"

namespace tilesim {
namespace {

using Integer = std::int64_t;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr float kSmallestNormal = std::numeric_limits<float>::min();

template <class Float>
TILESIM_SIMD void flush_denormals(std::span<Float> values) {
  for (Float& value : values) value = std::abs(value) < kSmallestNormal ? 0 : value;
}

TILESIM_SIMD void round_to_f32(std::span<double> values) {
  for (double& value : values) value = static_cast<float>(value);
}

// An op's operands as its arithmetic meets them, broadcast to the output's shape.
class Arguments {
 public:
  Arguments(const Op& op, const Operands& inputs, const TensorSpec& output)
      : inputs_(&inputs),
        output_(&output),
        scalar_(scalar_attribute(op, "scalar")),
        dtypes_(dtypes_of(inputs, output)),
        through_src_(fit_16_bit_path(dtypes_) && !op.compute.fp32_dest_acc_en.value_or(false)) {}

  const std::vector<DType>& dtypes() const { return dtypes_; }
  DType output() const { return output_->dtype; }
  std::optional<Scalar> scalar() const { return scalar_; }
  bool is_wide() const { return value_bits(arithmetic_type(dtypes_)) == 64; }
  std::size_t inputs() const { return inputs_->size(); }

  // A number among the op's keys, which floats of up to 32 bits meet as an f32.
  double constant(double value) const { return is_wide() ? value : static_cast<float>(value); }

  template <class T>
  void read(std::size_t index, const Window& window, std::vector<T>& values) const {
    (*inputs_)[index].read_broadcast(output_->shape, window, values);
    // The Src registers hold neither denormals nor -0.
    if constexpr (std::is_floating_point_v<T>) {
      if (through_src_) flush_denormals<T>(values);
    }
  }

  // Integers are cast to the type of the arithmetic first.
  void read_reals(std::size_t index, const Window& window, std::vector<double>& values) const {
    read(index, window, values);
    if (!is_float(dtypes_[index]) && !is_wide()) round_to_f32(values);
  }

 private:
  const Operands* inputs_;
  const TensorSpec* output_;
  std::optional<Scalar> scalar_;
  std::vector<DType> dtypes_;
  bool through_src_;
};

// Calls `make` with a value of the host type that holds all of the dtypes exactly (for i64 beside floats, nearly).
template <class Make>
Reference with_host_type(std::span<const DType> dtypes, Make make) {
  if (std::ranges::none_of(dtypes, [](DType dtype) { return is_float(dtype); })) return make(Integer{});
  const auto fits_f32 = [](DType dtype) { return value_bits(dtype) < 32 || dtype == DType::F32; };
  return std::ranges::all_of(dtypes, fits_f32) ? make(float{}) : make(double{});
}

Reference typecast(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Arguments arguments(op, inputs, output);
  return with_host_type(std::span(arguments.dtypes()).first(1), [&]<class T>(T) {
    const auto compute = [input = inputs[0], to = output.dtype, x = std::vector<T>()](const Window& window,
                                                                                      Expected& expected) mutable {
      input.read(window, x);
      expect_cast(x, to, expected);
    };
    return Reference{compute, packed_tolerance(output.dtype)};
  });
}

template <class Test, class T>
TILESIM_SIMD void test_each(const T* x, const T* y, std::span<float> truth) {
  for (std::size_t i = 0; i < truth.size(); ++i) truth[i] = Test{}(x[i], y[i]) ? 1 : 0;
}

// Against a second input, the scalar, or else zero.
template <class Test>
Reference predicate(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Arguments arguments(op, inputs, output);
  const Scalar scalar = arguments.scalar().value_or(0);
  std::vector<DType> compared(arguments.dtypes().begin(), arguments.dtypes().end() - 1);
  const bool on_floats = is_float(compared[0]);
  if (!on_floats && std::holds_alternative<double>(scalar)) compared.push_back(DType::F64);
  return with_host_type(compared, [&]<class T>(T) {
    const T constant = on_floats ? static_cast<T>(arguments.constant(as_double(scalar)))
                                 : std::visit([](auto value) { return static_cast<T>(value); }, scalar);
    return Reference{[=, x = std::vector<T>(), y = std::vector<T>()](const Window& window, Expected& expected) mutable {
      arguments.read(0, window, x);
      if (arguments.inputs() == 2) arguments.read(1, window, y);
      y.resize(x.size(), constant);
      expected.values_as<float>().resize(x.size());
      test_each<Test>(x.data(), y.data(), expected.values_as<float>());
    }};
  });
}

struct Differ {
  template <class T>
  bool operator()(T x, T y) const {
    return (x != 0) != (y != 0);
  }
};

template <class T>
TILESIM_SIMD void select_each(const float* condition, std::span<T> chosen, const T* otherwise) {
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const T yes = chosen[i], no = otherwise[i];
    chosen[i] = condition[i] != 0 ? yes : no;
  }
}

// Each branch is cast to the output's dtype on its own.
Reference where(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Arguments arguments(op, inputs, output);
  // A branch that wraps to an integer output may take on more bits.
  return with_host_type(std::span(arguments.dtypes()).subspan(1, is_float(output.dtype) ? 2 : 3), [&]<class T>(T) {
    const auto compute = [arguments, condition = std::vector<float>(), exact = std::vector<double>(),
                          whole = std::vector<Integer>(), branches = std::array<std::vector<T>, 2>()](
                             const Window& window, Expected& expected) mutable {
      if (arguments.dtypes()[0] == DType::F64) {
        arguments.read(0, window, exact);
        condition.resize(exact.size());
        std::ranges::transform(exact, condition.begin(), [](double value) { return value != 0; });
      } else {
        arguments.read(0, window, condition);
      }
      for (std::size_t i = 0; i < branches.size(); ++i) {
        if (std::is_integral_v<T> || is_float(arguments.dtypes()[i + 1])) {
          arguments.read(i + 1, window, branches[i]);
          continue;
        }
        arguments.read(i + 1, window, whole);
        wrap_integers(whole, arguments.output());
        branches[i].assign(whole.begin(), whole.end());
      }
      select_each<T>(condition.data(), branches[0], branches[1].data());
      expect_cast(branches[0], arguments.output(), expected);
    };
    return Reference{compute, packed_tolerance(output.dtype)};
  });
}

// A function applied to the running value and to an input, or failing that a constant.
struct Stage {
  const ElementwiseFunction* function;
  std::size_t input;
  Scalar constant;
};

// The matrix unit aligns a sum to 11 bits, multiplies as many bits as its fidelity asks for, and knows no special
// values.
class MatrixUnitError {
 public:
  explicit MatrixUnitError(const Op& op) : multiplies_(op.name == "multiply") {
    constexpr std::array kLostOfProduct{0x1p-4 + 0x1p-6, 0x1p-6, 0x1p-10, 0.0};
    const int phases = static_cast<int>(op.compute.math_fidelity.value_or(Fidelity::HiFi4));
    // A 16-bit Dst rounds after each phase.
    const double lost_in_dst = op.compute.fp32_dest_acc_en.value_or(true) ? 0x1p-20 : phases * 0x1p-8;
    share_ = multiplies_ ? kLostOfProduct[phases - 1] + lost_in_dst : 0x1p-10;
  }

  TILESIM_SIMD void bound(const double* x, const double* y, std::span<float> slack) const {
    const double of_product = multiplies_ ? share_ : 0, of_larger = multiplies_ ? 0 : share_;
    for (std::size_t i = 0; i < slack.size(); ++i) {
      const double a = std::abs(x[i]), b = std::abs(y[i]);
      const double lost = of_product * a * b + of_larger * std::max(a, b) + 4 * kSmallestNormal;
      const double flushed = std::min(a, b) < kSmallestNormal ? a * b : 0;
      slack[i] = static_cast<float>(std::isnan(lost) ? kInfinity : lost + flushed);
    }
  }

 private:
  bool multiplies_;
  double share_;
};

Reference on_reals(const Op& op, const Arguments& arguments, const std::vector<Stage>& stages) {
  const ElementwiseFunction& first = *stages[0].function;
  FunctionParameters parameters;
  std::ranges::transform(first.keys, parameters.begin(), [&](const ElementwiseFunction::Key& key) {
    return arguments.constant(op.attributes.number(key.name, key.fallback));
  });
  std::optional<MatrixUnitError> matrix_error;
  const bool is_ring = op.name == "add" || op.name == "subtract" || op.name == "multiply";
  if (is_ring && arguments.inputs() == 2 && fit_16_bit_path(arguments.dtypes())) matrix_error.emplace(op);

  const auto compute = [=, x = std::vector<double>(), y = std::vector<double>()](const Window& window,
                                                                                 Expected& expected) mutable {
    arguments.read_reals(0, window, x);
    for (const Stage& stage : stages) {
      if (stage.input < arguments.inputs()) {
        arguments.read_reals(stage.input, window, y);
      } else {
        y.assign(x.size(), arguments.constant(as_double(stage.constant)));
      }
      if (matrix_error) {
        expected.slack.resize(x.size());
        matrix_error->bound(x.data(), y.data(), expected.slack);
      }
      stage.function->on_reals(x, y.data(), parameters);
    }
    if (!is_float(arguments.output()) && !arguments.is_wide()) round_to_f32(x);
    expect_cast(x, arguments.output(), expected);
  };
  if (!first.is_approximate) return {compute, exact_tolerance(arguments.output())};
  return {compute, rounded_tolerance(arguments.output(), arguments.is_wide() ? 8 : 1)};
}

Reference on_integers(const Arguments& arguments, DType work, const std::vector<Stage>& stages) {
  const auto [least, most] = integer_range(work);
  const auto [input_least, input_most] = integer_range(arguments.dtypes()[0]);
  const IntegerContext context{least, most, static_cast<std::uint64_t>(value_bits(work)),
                               static_cast<std::uint64_t>(input_most) - input_least, input_least < 0};
  const auto compute = [=, x = std::vector<Integer>(), y = std::vector<Integer>()](const Window& window,
                                                                                   Expected& expected) mutable {
    arguments.read(0, window, x);
    for (const Stage& stage : stages) {
      if (stage.input < arguments.inputs()) {
        arguments.read(stage.input, window, y);
      } else {
        y.assign(x.size(), std::get<Integer>(stage.constant));
      }
      stage.function->on_integers(x, y.data(), context);
    }
    wrap_integers(x, work);
    expect_cast(x, arguments.output(), expected);
  };
  return {compute};
}

Reference function(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Arguments arguments(op, inputs, output);
  const ElementwiseFunction& function = elementwise_functions().at(op.name);
  std::vector<DType> dtypes = arguments.dtypes();
  if (function.on_reals == nullptr && is_float(output.dtype)) dtypes.back() = DType::I32;
  const DType work = arithmetic_type(dtypes, arguments.scalar());
  const std::vector<Stage> stages{{&function, 1, arguments.scalar().value_or(0)}};
  return is_float(work) || function.on_integers == nullptr ? on_reals(op, arguments, stages)
                                                           : on_integers(arguments, work, stages);
}

Reference clamp(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Arguments arguments(op, inputs, output);
  const DType work = arithmetic_type(arguments.dtypes());
  const auto bound = [&](const std::string& key, double fallback) -> Scalar {
    const Scalar value = scalar_attribute(op, key).value_or(fallback);
    if (is_float(work)) return value;
    const auto [least, most] = integer_range(work);
    if (as_double(value) <= static_cast<double>(least)) return least;
    if (as_double(value) >= static_cast<double>(most)) return most;
    return std::visit([](auto number) { return static_cast<Integer>(number); }, value);
  };
  const std::vector<Stage> stages{{&elementwise_functions().at("maximum"), 1, bound("min", -kInfinity)},
                                  {&elementwise_functions().at("minimum"), 2, bound("max", kInfinity)}};
  return is_float(work) ? on_reals(op, arguments, stages) : on_integers(arguments, work, stages);
}

}  // namespace

void add_elementwise_references(References& references) {
  references.insert({{"typecast", typecast},
                     {"where", where},
                     {"clamp", clamp},
                     {"logical_and", predicate<std::logical_and<>>},
                     {"logical_or", predicate<std::logical_or<>>},
                     {"logical_xor", predicate<Differ>}});
  references["gt"] = references["gtz"] = predicate<std::greater<>>;
  references["ge"] = references["gez"] = predicate<std::greater_equal<>>;
  references["lt"] = references["ltz"] = predicate<std::less<>>;
  references["le"] = references["lez"] = predicate<std::less_equal<>>;
  references["eq"] = references["eqz"] = references["logical_not"] = predicate<std::equal_to<>>;
  references["ne"] = references["nez"] = predicate<std::not_equal_to<>>;
  for (const auto& entry : elementwise_functions()) references[entry.first] = function;
}

}  // namespace tilesim
