// References of max_pool2d and avg_pool2d.
#include <algorithm>
#include <cmath>

#include "sim/program/pool_shape.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {
namespace {

// Holds the part of the input that one window sees.
template <class T>
class Image {
 public:
  Image(const Op& op, const Operand& input) : input_(input), shape_(pool_shape(op, input.shape())) {}

  // Large enough that little of what a window reads is read by the next too.
  std::int64_t window_values() const {
    const std::int64_t shrinkage = ceil_div(element_count(input_.shape()), element_count(shape_.output));
    return std::max<std::int64_t>(abi::kTileValues, (1 << 17) / shrinkage);
  }

  void read_for(const Window& window) {
    const std::int64_t last = window.first_row + window.rows - 1;
    const bool in_one_line = window.first_row / shape_.output[2] == last / shape_.output[2];
    const auto nearest = [](const ConvAxis& axis, std::int64_t output, std::int64_t tap) {
      return std::clamp<std::int64_t>(axis.input_of(output, tap), 0, axis.size - 1);
    };
    const auto line_start = [&](std::int64_t pixel, std::int64_t tap) {
      const std::int64_t line = pixel / shape_.output[2], image = line / shape_.output[1];
      return (image * shape_.y.size + nearest(shape_.y, line % shape_.output[1], tap)) * shape_.x.size;
    };
    const std::int64_t left = in_one_line ? nearest(shape_.x, window.first_row % shape_.output[2], 0) : 0;
    const std::int64_t right =
        in_one_line ? nearest(shape_.x, last % shape_.output[2], shape_.x.taps - 1) : shape_.x.size - 1;
    held_ = window;
    held_.first_row = line_start(window.first_row, 0) + left;
    held_.rows = line_start(last, shape_.y.taps - 1) + right + 1 - held_.first_row;
    input_.read(held_, values_);
  }

  // Calls `visit` with the window's channels of each pixel that an output pixel sees, and returns an average's divisor.
  template <class Visitor>
  std::int64_t for_each_tap(std::int64_t pixel, const Visitor& visit) const {
    const auto& [y, x, output, counts_padding] = shape_;
    const std::int64_t line = pixel / output[2], image = line / output[1];
    std::int64_t divisor = 0;
    for (std::int64_t tap_y = 0; tap_y < y.taps; ++tap_y) {
      for (std::int64_t tap_x = 0; tap_x < x.taps; ++tap_x) {
        const std::int64_t row = y.input_of(line % output[1], tap_y), column = x.input_of(pixel % output[2], tap_x);
        const bool inside = row >= 0 && row < y.size && column >= 0 && column < x.size;
        if (inside) visit(&values_[((image * y.size + row) * x.size + column - held_.first_row) * held_.columns]);
        divisor += inside || (counts_padding && row < y.size + y.after && column < x.size + x.after) ? 1 : 0;
      }
    }
    return divisor;
  }

 private:
  Operand input_;
  PoolShape shape_;
  Window held_;
  std::vector<T> values_;
};

template <class T>
Reference max_pool_of(const Op& op, const Operand& input, T lowest) {
  Image<T> image(op, input);
  const auto compute = [lowest, image](const Window& window, Expected& expected) mutable {
    image.read_for(window);
    std::vector<T>& values = expected.values_as<T>();
    values.assign(window.size(), lowest);
    for (std::int64_t row = 0; row < window.rows; ++row) {
      T* largest = &values[row * window.columns];
      image.for_each_tap(window.first_row + row, [&, columns = window.columns](const T* channels) {
        for (std::int64_t i = 0; i < columns; ++i) {
          largest[i] = channels[i] > largest[i] || std::isnan(channels[i]) ? channels[i] : largest[i];
        }
      });
    }
  };
  return {
      compute, {.flushes_denormals = true, .specials = Tolerance::Specials::NanMayBeInfinite}, image.window_values()};
}

Reference max_pool(const Op& op, const Operands& inputs, const TensorSpec&) {
  if (is_float(inputs[0].dtype())) return max_pool_of<float>(op, inputs[0], -INFINITY);
  return max_pool_of<std::int64_t>(op, inputs[0], integer_range(inputs[0].dtype()).first);
}

Reference average_pool(const Op& op, const Operands& inputs, const TensorSpec&) {
  Image<float> image(op, inputs[0]);
  const auto compute = [image](const Window& window, Expected& expected) mutable {
    image.read_for(window);
    std::vector<double>& sums = expected.values_as<double>();
    sums.assign(window.size(), 0);
    expected.slack.assign(window.size(), 0);
    for (std::int64_t row = 0; row < window.rows; ++row) {
      double* sum = &sums[row * window.columns];
      float* slack = &expected.slack[row * window.columns];
      const std::int64_t divisor = image.for_each_tap(window.first_row + row, [&](const float* channels) {
        for (std::int64_t i = 0; i < window.columns; ++i) {
          sum[i] += channels[i];
          // Each of the n additions in f32 may lose half a step of the sum of magnitudes, which is then divided by n.
          slack[i] += std::abs(channels[i]) * 0x1p-24F;
        }
      });
      for (std::int64_t i = 0; i < window.columns; ++i) sum[i] /= static_cast<double>(divisor);
    }
  };
  return {
      compute,
      {.relative = 0x1p-22, .output_ulps = 0.5, .flushes_denormals = true, .specials = Tolerance::Specials::Unchecked},
      image.window_values()};
}

}  // namespace

void add_pool_references(References& references) {
  references["max_pool2d"] = max_pool;
  references["avg_pool2d"] = average_pool;
}

}  // namespace tilesim
