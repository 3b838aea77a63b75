// References of the ops whose results depend on a whole line of their input: softmax, the norms and running sums.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "models/interface/simd.hpp"
#include "sim/program/op_meaning.hpp"
#include "sim/reference/boxes.hpp"
#include "sim/reference/casting.hpp"
#include "sim/reference/rounding_error.hpp"
#include "sim/reference/vector_math.hpp"

namespace tilesim {
namespace {

using Integer = std::int64_t;
using Line = std::span<double>;

// Replaces a line's values with their results, and gives each one's slack.
template <class T>
using LineFunction = std::function<void(std::span<T> line, float* slack)>;

// About how many values are held at a time, unless a few lines are longer.
constexpr std::int64_t kMostHeldValues = 1 << 18;

template <class T>
Reference along_rows(const Operand& input, const TensorSpec& output, const Tolerance& tolerance,
                     const LineFunction<T>& function) {
  const auto compute = [=, &output, values = std::vector<T>()](const Window& window, Expected& expected) mutable {
    input.read(window, values);
    expected.slack.resize(values.size());
    for (std::int64_t start = 0; start < window.size(); start += window.columns) {
      function(std::span(values).subspan(start, window.columns), &expected.slack[start]);
    }
    expect_cast(values, output.dtype, expected);
  };
  Reference reference{compute, tolerance};
  const std::int64_t columns = output.columns();
  if (const std::int64_t height = ceil_div(4 * kMostHeldValues, columns); height < abi::kTileSide) {
    reference.windows = {ceil_div(output.rows(), height), [=, rows = output.rows()](std::int64_t index) {
                           return Window{index * height, std::min(height, rows - index * height), 0, columns};
                         }};
  } else {
    const WindowGrid grid(output, reference.window_values, true);
    reference.windows = {grid.size(), [grid](std::int64_t index) { return grid[index]; }};
  }
  return reference;
}

// Lines that run down the tensor's table, from one plane of rows to the next. A bundle is the lines through one patch
// of a plane. Its windows follow each other: one for each plane, or a single one if the patch is as high as a plane.
template <class T>
class LineBundles {
 public:
  LineBundles(const Operand& input, std::size_t dim, LineFunction<T> function)
      : input_(input),
        function_(std::move(function)),
        columns_(input.spec().columns()),
        length_(input.shape()[dim]),
        plane_rows_(strides_of(input.shape())[dim] / columns_),
        width_(std::min(columns_, std::clamp<std::int64_t>(kMostHeldValues / length_ / kSide, 1, 8) * kSide)),
        height_(std::min({plane_rows_, kSide, ceil_div(kMostHeldValues, length_ * width_)})) {}

  std::int64_t windows() const {
    return input_.spec().rows() / length_ / plane_rows_ * ceil_div(plane_rows_, height_) * ceil_div(columns_, width_) *
           windows_in_bundle();
  }

  Window window(std::int64_t index) const {
    const auto take = [&](std::int64_t size) { return std::exchange(index, index / size) % size; };
    const std::int64_t plane = take(windows_in_bundle());
    const std::int64_t column = take(ceil_div(columns_, width_)) * width_;
    const std::int64_t row = take(ceil_div(plane_rows_, height_)) * height_;
    return {(index * length_ + plane) * plane_rows_ + row,
            std::min(height_, plane_rows_ - row) * length_ / windows_in_bundle(), column,
            std::min(width_, columns_ - column)};
  }

  void compute(const Window& window, std::vector<T>& values, std::vector<float>& slack) {
    const std::int64_t plane = window.first_row / plane_rows_ % length_;
    Window first = window;
    first.first_row -= plane * plane_rows_;
    if (first.first_row != held_.first_row || first.first_column != held_.first_column) compute_bundle(first);
    values.assign(&values_[plane * window.size()], &values_[plane * window.size()] + window.size());
    slack.assign(&slack_[plane * window.size()], &slack_[plane * window.size()] + window.size());
  }

 private:
  static constexpr std::int64_t kSide = abi::kTileSide;

  std::int64_t windows_in_bundle() const { return height_ == plane_rows_ ? 1 : length_; }

  void compute_bundle(Window window) {
    held_ = window;
    values_.clear();
    for (std::int64_t i = 0; i < windows_in_bundle(); ++i, window.first_row += plane_rows_) {
      input_.read(window, line_);
      values_.insert(values_.end(), line_.begin(), line_.end());
    }
    slack_.resize(values_.size());
    line_.resize(length_);
    line_slack_.resize(length_);
    const std::int64_t lines = std::ssize(values_) / length_;
    for (std::int64_t start = 0; start < lines; ++start) {
      for (std::int64_t i = 0; i < length_; ++i) line_[i] = values_[start + i * lines];
      function_(line_, line_slack_.data());
      for (std::int64_t i = 0; i < length_; ++i) {
        values_[start + i * lines] = line_[i];
        slack_[start + i * lines] = line_slack_[i];
      }
    }
  }

  Operand input_;
  LineFunction<T> function_;
  std::int64_t columns_, length_, plane_rows_;
  std::int64_t width_, height_;   // of a patch
  Window held_{.first_row = -1};  // the first of the bundle whose results these are:
  std::vector<T> values_, line_;
  std::vector<float> slack_, line_slack_;
};

template <class T>
Reference along_dim(const Operand& input, std::size_t dim, const TensorSpec& output, const Tolerance& tolerance,
                    const LineFunction<T>& function) {
  if (dim + 1 >= input.shape().size()) return along_rows(input, output, tolerance, function);
  LineBundles<T> bundles(input, dim, function);
  const auto compute = [bundles, &output, values = std::vector<T>()](const Window& window, Expected& expected) mutable {
    bundles.compute(window, values, expected.slack);
    expect_cast(values, output.dtype, expected);
  };
  return {.compute = compute, .tolerance = tolerance, .windows = {bundles.windows(), [bundles](std::int64_t index) {
                                                                    return bundles.window(index);
                                                                  }}};
}

// Eight partial results at a time, so that the loop vectorises.
template <class Term, class Join = std::plus<>>
double combine(Line line, Term term, double empty = 0, Join join = {}) {
  std::array<double, 8> lanes;
  lanes.fill(empty);
  std::size_t done = 0;
  for (; done + lanes.size() <= line.size(); done += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] = join(lanes[lane], term(line[done + lane]));
  }
  for (; done < line.size(); ++done) lanes[0] = join(lanes[0], term(line[done]));
  return std::accumulate(lanes.begin(), lanes.end(), empty, join);
}

// The relative error of an f32 sum along `dim`, which runs from tile to tile and then within one, and of what follows.
double summation_error(const Shape& shape, std::size_t dim) {
  constexpr int kFurtherRoundings = 12;
  const std::int64_t size = shape.empty() ? 1 : shape[dim];
  return static_cast<double>(ceil_div(size, dim + 2 < shape.size() ? 1 : abi::kTileSide) + kFurtherRoundings) *
         kF32Rounding;
}

TILESIM_SIMD void softmax_line(Line line, float* slack, double error, bool takes_log) {
  constexpr double kFloor = 0x1p-148, kBeyondF32 = 200;
  const auto itself = [](double x) { return x; };
  const double largest = combine(line, itself, -INFINITY, [](double a, double b) { return std::max(a, b); });
  for (double& x : line) x -= largest;
  if (takes_log) {
    const double log_total = std::log(combine(line, [](double x) { return std::exp(x); }));
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] -= log_total;
      slack[i] = sum_slack(1 - line[i], error + log_total * kF32Rounding);
    }
    return;
  }
  // The rounding of a difference becomes a relative error of its exponential.
  for (std::size_t i = 0; i < line.size(); ++i) {
    slack[i] = static_cast<float>(std::min(kBeyondF32, -line[i]) * kF32Rounding + error);
    line[i] = std::exp(line[i]);
  }
  const double scale = 1 / combine(line, itself);
  for (std::size_t i = 0; i < line.size(); ++i) {
    line[i] *= scale;
    slack[i] = static_cast<float>(std::max(kFloor, line[i] * slack[i]));
  }
}

Reference softmax(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const std::size_t dim = dim_attribute(op, "dim", output.shape.size(), -1);
  const double error = summation_error(output.shape, dim);
  const bool takes_log = op.name == "log_softmax";
  return along_dim<double>(inputs[0], dim, output, rounded_tolerance(output.dtype, 1),
                           [=](Line line, float* slack) { softmax_line(line, slack, error, takes_log); });
}

struct RowNorm {
  bool centres;
  double epsilon, error;
  std::vector<double> weight, bias;
};

TILESIM_SIMD void normalise_line(Line line, float* slack, const RowNorm& norm) {
  const auto count = static_cast<double>(line.size());
  const double mean = norm.centres ? combine(line, [](double x) { return x; }) / count : 0;
  const double variance = combine(line, [mean](double x) { return (x - mean) * (x - mean); }) / count;
  const double scale = 1 / std::sqrt(variance + norm.epsilon);
  // What the mean's own error does to a normalised value.
  const double shift = norm.centres ? norm.error * (std::abs(mean) + std::sqrt(variance)) * scale : 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const double normal = (line[i] - mean) * scale;
    line[i] = normal * norm.weight[i] + norm.bias[i];
    slack[i] = sum_slack(std::abs(norm.weight[i]), shift + std::abs(normal) * (norm.error + shift * shift));
  }
}

Reference row_norm(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const auto parameter = [&](std::size_t index, double fallback) {
    return index < inputs.size() ? inputs[index].all<double>() : std::vector(output.columns(), fallback);
  };
  const auto norm = std::make_shared<const RowNorm>(RowNorm{op.name == "layer_norm", epsilon_of(op),
                                                            summation_error({output.columns()}, 0), parameter(1, 1),
                                                            parameter(2, 0)});
  return along_rows<double>(inputs[0], output, rounded_tolerance(output.dtype, 1),
                            [norm](Line line, float* slack) { normalise_line(line, slack, *norm); });
}

struct Channels {
  std::vector<double> factor, offset, mean;
};

// The channel moves on with each value, or with a `step` of 0 not at all.
TILESIM_SIMD void scale_run(Line run, float* slack, const Channels& channels, std::int64_t first, std::int64_t step) {
  const auto scale = [&](std::size_t i, std::size_t channel) {
    const double scaled = (run[i] - channels.mean[channel]) * channels.factor[channel];
    run[i] = scaled + channels.offset[channel];
    slack[i] = sum_slack(std::abs(scaled), 6 * kF32Rounding);
  };
  for (std::size_t i = 0; i < run.size() && step == 0; ++i) scale(i, first);
  for (std::size_t i = 0; i < run.size() && step != 0; ++i) scale(i, first + i);
}

Reference batch_norm(const Op& op, const Operands& inputs, const TensorSpec& output) {
  auto channels =
      std::make_shared<Channels>(Channels{inputs[1].all<double>(), inputs[2].all<double>(), inputs[3].all<double>()});
  const std::vector<double> variance = inputs[4].all<double>();
  for (std::size_t i = 0; i < variance.size(); ++i) channels->factor[i] /= std::sqrt(variance[i] + epsilon_of(op));
  const std::int64_t stride =
      output.shape.empty() ? 1 : strides_of(output.shape)[dim_attribute(op, "dim", output.shape.size(), 1)];
  const auto compute = [=, input = inputs[0], values = std::vector<double>()](const Window& window,
                                                                              Expected& expected) mutable {
    input.read(window, values);
    expected.slack.resize(values.size());
    for (std::int64_t row = 0, start = 0; row < window.rows; ++row, start += window.columns) {
      const std::int64_t element = (window.first_row + row) * output.columns() + window.first_column;
      scale_run(Line(values).subspan(start, window.columns), &expected.slack[start], *channels,
                element / stride % std::ssize(channels->mean), stride == 1 ? 1 : 0);
    }
    expect_cast(values, output.dtype, expected);
  };
  return {compute, rounded_tolerance(output.dtype, 1)};
}

void running_sum(Line line, float* slack, double error) {
  double total = 0, size = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    size += std::abs(line[i]);
    line[i] = total += line[i];
    slack[i] = sum_slack(size, error);
  }
}

void running_product(Line line, float* slack, DType work) {
  double total = 1, reach = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    reach += reach_of(line[i]);
    line[i] = total *= line[i];
    slack[i] = product_slack(total, reach, static_cast<std::int64_t>(i) + 1, work);
  }
}

Reference scan(const Op& op, const Operands& inputs, const TensorSpec& output) {
  const std::size_t dim = dim_attribute(op, "dim", output.shape.size(), std::nullopt);
  const DType work = arithmetic_type(dtypes_of(inputs, output));
  const bool adds = op.name == "cumsum";
  if (!is_float(work)) {
    return along_dim<Integer>(inputs[0], dim, output, {}, [=](std::span<Integer> line, float*) {
      std::partial_sum(line.begin(), line.end(), line.begin(),
                       [=](std::uint64_t a, std::uint64_t b) { return adds ? a + b : a * b; });
      wrap_integers(line, work);
    });
  }
  // Within a tile the additions run one after another.
  const double error =
      (summation_error(output.shape, dim) + abi::kTileSide * kF32Rounding) * error_scale(work, abi::kTileSide);
  return along_dim<double>(inputs[0], dim, output, rounded_tolerance(output.dtype, 1), [=](Line line, float* slack) {
    if (adds) return running_sum(line, slack, error);
    running_product(line, slack, work);
  });
}

}  // namespace

void add_line_function_references(References& references) {
  references.insert({{"softmax", softmax},
                     {"log_softmax", softmax},
                     {"layer_norm", row_norm},
                     {"rms_norm", row_norm},
                     {"batch_norm", batch_norm},
                     {"cumsum", scan},
                     {"cumprod", scan}});
}

}  // namespace tilesim
