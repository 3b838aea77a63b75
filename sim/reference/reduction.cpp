// References of the reductions and argmax, which stream their input past an accumulator for each output.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "models/interface/simd.hpp"
#include "sim/program/op_meaning.hpp"
#include "sim/reference/casting.hpp"
#include "sim/reference/rounding_error.hpp"

namespace tilesim {
namespace {

using Integer = std::int64_t;

constexpr std::int64_t kWindowValues = 8192;

template <class T>
constexpr T kHighest = std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();

// Each rule takes a value into a total with `take`, and joins two totals with `join`. Integers wrap.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <class T>
struct Sum {
  static constexpr T kEmpty = 0;
  static T take(T value) { return value; }
  static T join(T a, T b) { return Wrapping<T>(a) + Wrapping<T>(b); }
};

template <class T>
struct SumOfSizes : Sum<T> {
  static T take(T value) { return std::abs(value); }
};

template <class T>
struct Product : Sum<T> {
  static constexpr T kEmpty = 1;
  static T join(T a, T b) { return Wrapping<T>(a) * Wrapping<T>(b); }
};

struct ProductReach : Sum<double> {
  static double take(double value) { return reach_of(value); }
};

template <class T>
struct Largest : Sum<T> {
  static constexpr T kEmpty = std::is_integral_v<T> ? std::numeric_limits<T>::min() : -kHighest<T>;
  static T join(T a, T b) { return a < b || std::isnan(b) ? b : a; }
};

template <class T>
struct Smallest : Sum<T> {
  static constexpr T kEmpty = kHighest<T>;
  static T join(T a, T b) { return a > b || std::isnan(b) ? b : a; }
};

template <class T>
struct Any : Largest<T> {
  static T take(T value) { return value != 0; }
};

template <class T>
struct All : Smallest<T> {
  static T take(T value) { return value != 0; }
};

template <class Rule, class T>
TILESIM_SIMD void take_side_by_side(const T* values, std::int64_t count, T* totals) {
  for (std::int64_t i = 0; i < count; ++i) totals[i] = Rule::join(totals[i], Rule::take(values[i]));
}

template <class Rule, class T>
void take_into_one(const T* values, std::int64_t count, T& total) {
  constexpr std::int64_t kLanes = 32;
  std::array<T, kLanes> lanes;
  lanes.fill(Rule::kEmpty);
  std::int64_t done = 0;
  for (; count > kLanes && done + kLanes <= count; done += kLanes)
    take_side_by_side<Rule>(values + done, kLanes, lanes.data());
  for (std::int64_t lane = 0; lane < kLanes && done > 0; ++lane) total = Rule::join(total, lanes[lane]);
  for (; done < count; ++done) total = Rule::join(total, Rule::take(values[done]));
}

class Reducer {
 public:
  Reducer(const Op& op, const Operand& input, const TensorSpec& output)
      : input_(input), reduced_(reduced_dims(op, input.shape().size())), outputs_(element_count(output.shape)) {}

  std::int64_t outputs() const { return outputs_; }
  std::int64_t terms() const { return element_count(input_.shape()) / outputs_; }
  bool reduces_columns() const { return reduced_.empty() || reduced_.back(); }

  // Rounding errors pile up along the longest chain of additions, which runs from tile to tile and then within one.
  double roundings() const {
    constexpr int kWithinTile = 12;
    double tiles = 1;
    for (std::size_t dim = 0; dim < reduced_.size(); ++dim) {
      if (reduced_[dim]) tiles *= ceil_div(input_.shape()[dim], dim + 2 < reduced_.size() ? 1 : abi::kTileSide);
    }
    return tiles + kWithinTile;
  }

  // Calls visit(values, count, output, term) for runs of the input in order: where the first value goes, and its place
  // among that output's terms.
  template <class T, class Visit>
  void each_run(Visit visit) const {
    const WindowGrid windows(input_.spec(), kWindowValues);
    std::vector<T> values;
    for (std::int64_t i = 0; i < windows.size(); ++i) {
      const Window window = windows[i];
      input_.read(window, values);
      for (std::int64_t row = 0; row < window.rows; ++row) {
        const auto [output, term] = locate((window.first_row + row) * input_.spec().columns() + window.first_column);
        visit(values.data() + row * window.columns, window.columns, output, term);
      }
    }
  }

  // The totals under each rule.
  template <class T, class... Rules>
  std::array<std::vector<T>, sizeof...(Rules)> totals() const {
    std::array<std::vector<T>, sizeof...(Rules)> totals{std::vector<T>(outputs_, Rules::kEmpty)...};
    each_run<T>([&](const T* values, std::int64_t count, std::int64_t output, std::int64_t) {
      std::size_t rule = 0;
      ((reduces_columns() ? take_into_one<Rules>(values, count, totals[rule++][output])
                          : take_side_by_side<Rules>(values, count, &totals[rule++][output])),
       ...);
    });
    return totals;
  }

 private:
  std::array<std::int64_t, 2> locate(std::int64_t element) const {
    std::array<std::int64_t, 2> index{}, stride{1, 1};
    for (std::size_t dim = reduced_.size(); dim-- > 0;) {
      const std::int64_t size = input_.shape()[dim];
      index[reduced_[dim]] += element % size * stride[reduced_[dim]];
      stride[reduced_[dim]] *= size;
      element /= size;
    }
    return index;
  }

  const Operand& input_;
  std::vector<bool> reduced_;
  std::int64_t outputs_;
};

template <class T>
Reference cast_reference(const TensorSpec& output, std::vector<T> values, const Tolerance& tolerance = {},
                         std::vector<float> slack = {}) {
  Expected expected;
  expect_cast(values, output.dtype, expected);
  return whole_reference(output, std::move(expected.values), tolerance, std::move(slack));
}

template <template <class> class Rule>
Reference exact_reduction(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  if (!is_float(inputs[0].dtype()))
    return cast_reference(output, reducer.totals<Integer, Rule<Integer>>()[0], exact_tolerance(output.dtype));
  return cast_reference(output, reducer.totals<double, Rule<double>>()[0], exact_tolerance(output.dtype));
}

template <template <class> class Rule>
Reference integer_reduction(const Reducer& reducer, DType work, const TensorSpec& output) {
  std::vector<Integer> totals = std::move(reducer.totals<Integer, Rule<Integer>>()[0]);
  wrap_integers(totals, work);
  return cast_reference(output, std::move(totals));
}

Reference sum(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  const DType work = arithmetic_type(dtypes_of(inputs, output));
  if (op.name == "sum" && !is_float(work)) return integer_reduction<Sum>(reducer, work, output);
  auto [sums, sizes] = reducer.totals<double, Sum<double>, SumOfSizes<double>>();
  const auto divisor = static_cast<double>(op.name == "mean" ? reducer.terms() : 1);
  const double error_per_size = reducer.roundings() * kF32Rounding * error_scale(work, reducer.terms()) / divisor;
  std::vector<float> slack(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] /= divisor;
    slack[i] = sum_slack(sizes[i], error_per_size);
  }
  return cast_reference(output, std::move(sums), rounded_tolerance(output.dtype, 1), std::move(slack));
}

Reference product(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  const DType work = arithmetic_type(dtypes_of(inputs, output));
  if (!is_float(work)) return integer_reduction<Product>(reducer, work, output);
  auto [products, reach] = reducer.totals<double, Product<double>, ProductReach>();
  std::vector<float> slack(products.size());
  std::ranges::transform(products, reach, slack.begin(),
                         [&](double value, double bits) { return product_slack(value, bits, reducer.terms(), work); });
  return cast_reference(output, std::move(products), rounded_tolerance(output.dtype, 1), std::move(slack));
}

// The first of the largest, where NaN is larger than any number.
Reference argmax(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  std::vector<double> best(reducer.outputs(), -kHighest<double>);
  std::vector<Integer> places(reducer.outputs(), 0);
  const std::int64_t term_step = reducer.reduces_columns() ? 1 : 0;
  reducer.each_run<double>([&](const double* values, std::int64_t count, std::int64_t at, std::int64_t term) {
    for (std::int64_t i = 0; i < count; ++i, term += term_step, at += 1 - term_step) {
      if (values[i] < best[at]) continue;
      const bool ties = values[i] == best[at] || (std::isnan(values[i]) && std::isnan(best[at]));
      if (ties ? term > places[at] : std::isnan(best[at])) continue;
      best[at] = values[i];
      places[at] = term;
    }
  });
  return cast_reference(output, std::move(places), exact_tolerance(output.dtype));
}

}  // namespace

void add_reduction_references(References& references) {
  references.insert({{"sum", sum},
                     {"mean", sum},
                     {"prod", product},
                     {"max", exact_reduction<Largest>},
                     {"min", exact_reduction<Smallest>},
                     {"any", exact_reduction<Any>},
                     {"all", exact_reduction<All>},
                     {"argmax", argmax}});
}

}  // namespace tilesim
