// References of the reductions and argmax, which stream their input past an accumulator for each output of a window.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "models/interface/simd.hpp"
#include "sim/program/op_meaning.hpp"
#include "sim/program/rearrangement.hpp"
#include "sim/reference/boxes.hpp"
#include "sim/reference/casting.hpp"
#include "sim/reference/rounding_error.hpp"

namespace tilesim {
namespace {

using Integer = std::int64_t;
using Slack = std::vector<float>;

constexpr std::int64_t kPartValues = 8192;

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
      : input_(input),
        shape_(with_rank(input.shape(), 2)),
        kept_(shape_),
        reduced_(reduced_dims(op, input.shape().size())),
        output_columns_(output.columns()) {
    reduced_.insert(reduced_.begin(), shape_.size() - reduced_.size(), false);
    for (std::size_t dim = 0; dim < kept_.size(); ++dim) kept_[dim] = reduced_[dim] ? 1 : kept_[dim];
  }

  std::int64_t terms() const { return element_count(shape_) / element_count(kept_); }
  bool reduces_columns() const { return reduced_.back(); }

  // Rounding errors pile up along the longest chain of additions, which runs from tile to tile and then within one.
  double roundings() const {
    constexpr int kWithinTile = 12;
    double tiles = 1;
    for (std::size_t dim = 0; dim < reduced_.size(); ++dim) {
      if (reduced_[dim]) tiles *= ceil_div(shape_[dim], dim + 2 < reduced_.size() ? 1 : abi::kTileSide);
    }
    return tiles + kWithinTile;
  }

  // Calls visit(values, count, output, term) for runs of the window's inputs: where in the window the first value goes,
  // and its place among that output's terms.
  template <class T, class Visit>
  void each_run(const Window& window, const Visit& visit) const {
    std::vector<T> values;
    const auto read = [&](const Window& part, std::int64_t shift) {
      input_.read(part, values);
      for (std::int64_t row = 0; row < part.rows; ++row) {
        const auto [output, term] = locate((part.first_row + row) * shape_.back() + part.first_column);
        visit(values.data() + row * part.columns, part.columns, output + shift, term);
      }
    };
    for_each_run(window, output_columns_, [&](std::int64_t first, std::int64_t count, std::int64_t place) {
      for (const Box& box : boxes_of(kept_, first, count)) {
        each_part(box, 0, 0, [&](const Window& part) { read(part, place - first); });
      }
    });
  }

  // The window's totals under each rule.
  template <class T, class... Rules>
  std::array<std::vector<T>, sizeof...(Rules)> totals(const Window& window) const {
    std::array<std::vector<T>, sizeof...(Rules)> totals{std::vector<T>(window.size(), Rules::kEmpty)...};
    each_run<T>(window, [&](const T* values, std::int64_t count, std::int64_t output, std::int64_t) {
      std::size_t rule = 0;
      ((reduces_columns() ? take_into_one<Rules>(values, count, totals[rule++][output])
                          : take_side_by_side<Rules>(values, count, &totals[rule++][output])),
       ...);
    });
    return totals;
  }

 private:
  // The inputs of a box of outputs, as small windows.
  template <class Visit>
  void each_part(const Box& box, std::size_t dim, std::int64_t matrix, const Visit& visit) const {
    const auto end = [&](std::size_t i) { return reduced_[i] ? shape_[i] : box.first[i] + box.extent[i]; };
    if (dim + 2 < shape_.size()) {
      for (std::int64_t i = box.first[dim]; i < end(dim); ++i) each_part(box, dim + 1, matrix * shape_[dim] + i, visit);
      return;
    }
    const std::int64_t width = kPartValues / std::min<std::int64_t>(abi::kTileSide, end(dim) - box.first[dim]);
    for (std::int64_t row = box.first[dim]; row < end(dim); row += abi::kTileSide) {
      for (std::int64_t column = box.first[dim + 1]; column < end(dim + 1); column += width) {
        visit(Window{matrix * shape_[dim] + row, std::min<std::int64_t>(abi::kTileSide, end(dim) - row), column,
                     std::min(width, end(dim + 1) - column)});
      }
    }
  }

  std::array<std::int64_t, 2> locate(std::int64_t element) const {
    std::array<std::int64_t, 2> index{}, stride{1, 1};
    for (std::size_t dim = reduced_.size(); dim-- > 0;) {
      index[reduced_[dim]] += element % shape_[dim] * stride[reduced_[dim]];
      stride[reduced_[dim]] *= shape_[dim];
      element /= shape_[dim];
    }
    return index;
  }

  Operand input_;
  Shape shape_;  // of rank 2 at least
  Shape kept_;   // the same with 1 for what is reduced
  std::vector<bool> reduced_;
  std::int64_t output_columns_;
};

// `results(window, slack)` gives the values before they are cast.
template <class Results>
Reference cast_reference(const TensorSpec& output, const Tolerance& tolerance, const Results& results) {
  const auto compute = [results, dtype = output.dtype](const Window& window, Expected& expected) {
    auto values = results(window, expected.slack);
    expect_cast(values, dtype, expected);
  };
  return {compute, tolerance, long_run_window_values(output)};
}

template <template <class> class Rule>
Reference exact_reduction(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const auto make = [&, reducer = Reducer(op, inputs[0], output)]<class T>(T) {
    return cast_reference(output, exact_tolerance(output.dtype), [reducer](const Window& window, Slack&) {
      return std::move(reducer.totals<T, Rule<T>>(window)[0]);
    });
  };
  return is_float(inputs[0].dtype()) ? make(double{}) : make(Integer{});
}

template <template <class> class Rule>
Reference integer_reduction(const Reducer& reducer, DType work, const TensorSpec& output) {
  return cast_reference(output, {}, [=](const Window& window, Slack&) {
    std::vector<Integer> totals = std::move(reducer.totals<Integer, Rule<Integer>>(window)[0]);
    wrap_integers(totals, work);
    return totals;
  });
}

Reference sum(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  const DType work = arithmetic_type(dtypes_of(inputs, output));
  if (op.name == "sum" && !is_float(work)) return integer_reduction<Sum>(reducer, work, output);
  const auto divisor = static_cast<double>(op.name == "mean" ? reducer.terms() : 1);
  const double error_per_size = reducer.roundings() * kF32Rounding * error_scale(work, reducer.terms()) / divisor;
  return cast_reference(output, rounded_tolerance(output.dtype, 1), [=](const Window& window, Slack& slack) {
    auto [sums, sizes] = reducer.totals<double, Sum<double>, SumOfSizes<double>>(window);
    slack.resize(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] /= divisor;
      slack[i] = sum_slack(sizes[i], error_per_size);
    }
    return std::move(sums);
  });
}

Reference product(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const Reducer reducer(op, inputs[0], output);
  const DType work = arithmetic_type(dtypes_of(inputs, output));
  if (!is_float(work)) return integer_reduction<Product>(reducer, work, output);
  const auto slack_of = [work, terms = reducer.terms()](double value, double bits) {
    return product_slack(value, bits, terms, work);
  };
  return cast_reference(output, rounded_tolerance(output.dtype, 1), [=](const Window& window, Slack& slack) {
    auto [products, reach] = reducer.totals<double, Product<double>, ProductReach>(window);
    slack.resize(products.size());
    std::ranges::transform(products, reach, slack.begin(), slack_of);
    return std::move(products);
  });
}

// The first of the largest, where NaN is larger than any number.
template <class T>
std::vector<Integer> places_of_largest(const Reducer& reducer, const Window& window) {
  std::vector<T> best(window.size(), Largest<T>::kEmpty);
  std::vector<Integer> places(window.size(), 0);
  const std::int64_t term_step = reducer.reduces_columns() ? 1 : 0;
  reducer.each_run<T>(window, [&](const T* values, std::int64_t count, std::int64_t at, std::int64_t term) {
    for (std::int64_t i = 0; i < count; ++i, term += term_step, at += 1 - term_step) {
      if (values[i] < best[at]) continue;
      const bool ties = values[i] == best[at] || (std::isnan(values[i]) && std::isnan(best[at]));
      if (ties ? term > places[at] : std::isnan(best[at])) continue;
      best[at] = values[i];
      places[at] = term;
    }
  });
  return places;
}

Reference argmax(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const auto places = is_float(inputs[0].dtype()) ? places_of_largest<double> : places_of_largest<Integer>;
  return cast_reference(output, exact_tolerance(output.dtype),
                        [places, reducer = Reducer(op, inputs[0], output)](const Window& window, Slack&) {
                          return places(reducer, window);
                        });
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
