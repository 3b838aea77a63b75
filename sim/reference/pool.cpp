// References of max_pool2d and avg_pool2d.
#include <cmath>
#include <limits>
#include <memory>

#include "sim/program/pool_shape.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {
namespace {

template <class T>
struct Image {
  PoolShape shape;
  std::vector<T> values;

  // Calls `visit` with the channels of each pixel that an output pixel sees, and returns an average's divisor.
  template <class Visitor>
  std::int64_t for_each_tap(std::int64_t pixel, const Visitor& visit) const {
    const auto& [y, x, output, counts_padding] = shape;
    const std::int64_t line = pixel / output[2], image = line / output[1];
    std::int64_t divisor = 0;
    for (std::int64_t tap_y = 0; tap_y < y.taps; ++tap_y) {
      for (std::int64_t tap_x = 0; tap_x < x.taps; ++tap_x) {
        const std::int64_t row = y.input_of(line % output[1], tap_y), column = x.input_of(pixel % output[2], tap_x);
        const bool inside = row >= 0 && row < y.size && column >= 0 && column < x.size;
        if (inside) visit(&values[((image * y.size + row) * x.size + column) * output[3]]);
        divisor += inside || (counts_padding && row < y.size + y.after && column < x.size + x.after) ? 1 : 0;
      }
    }
    return divisor;
  }
};

template <class T>
std::shared_ptr<const Image<T>> load(const Op& op, const Operand& input) {
  return std::make_shared<const Image<T>>(Image<T>{pool_shape(op, input.shape()), input.all<T>()});
}

template <class T>
Reference max_pool_of(const Op& op, const Operand& input, T lowest) {
  const auto compute = [lowest, image = load<T>(op, input)](const Window& window, Expected& expected) {
    std::vector<T>& values = expected.values_as<T>();
    values.assign(window.size(), lowest);
    for (std::int64_t row = 0; row < window.rows; ++row) {
      T* largest = &values[row * window.columns];
      image->for_each_tap(window.first_row + row, [&, columns = window.columns](const T* channels) {
        channels += window.first_column;
        for (std::int64_t i = 0; i < columns; ++i) {
          largest[i] = channels[i] > largest[i] || std::isnan(channels[i]) ? channels[i] : largest[i];
        }
      });
    }
  };
  return {compute, {.flushes_denormals = true, .specials = Tolerance::Specials::NanMayBeInfinite}};
}

Reference max_pool(const Op& op, const Operands& inputs, const TensorSpec&) {
  if (is_float(inputs[0].dtype())) return max_pool_of<float>(op, inputs[0], -INFINITY);
  return max_pool_of<std::int64_t>(op, inputs[0], integer_range(inputs[0].dtype()).first);
}

Reference average_pool(const Op& op, const Operands& inputs, const TensorSpec&) {
  const auto compute = [image = load<float>(op, inputs[0])](const Window& window, Expected& expected) {
    std::vector<double>& sums = expected.values_as<double>();
    sums.assign(window.size(), 0);
    expected.slack.assign(window.size(), 0);
    for (std::int64_t row = 0; row < window.rows; ++row) {
      double* sum = &sums[row * window.columns];
      float* slack = &expected.slack[row * window.columns];
      const std::int64_t divisor = image->for_each_tap(window.first_row + row, [&](const float* channels) {
        for (std::int64_t i = 0; i < window.columns; ++i) {
          sum[i] += channels[window.first_column + i];
          // Each of the n additions in f32 may lose half a step of the sum of magnitudes, which is then divided by n.
          slack[i] += std::abs(channels[window.first_column + i]) * 0x1p-24F;
        }
      });
      for (std::int64_t i = 0; i < window.columns; ++i) sum[i] /= static_cast<double>(divisor);
    }
  };
  return {
      compute,
      {.relative = 0x1p-22, .output_ulps = 0.5, .flushes_denormals = true, .specials = Tolerance::Specials::Unchecked}};
}

}  // namespace

void add_pool_references(References& references) {
  references["max_pool2d"] = max_pool;
  references["avg_pool2d"] = average_pool;
}

}  // namespace tilesim
