// References for matmul and conv2d.
#include <algorithm>
#include <cmath>
#include <memory>

#include "sim/program/conv_shape.hpp"
#include "sim/program/matmul_shape.hpp"
#include "sim/reference/casting.hpp"
#include "sim/reference/product_sum.hpp"
#include "sim/reference/sparse_product.hpp"
#include "sim/reference/verify.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSliceDepth = 256;
constexpr std::int64_t kWindowValues = 1 << 18;
// Each row or column of a window brings a slice of an operand with it.
constexpr std::int64_t kMostWindowLines = 4096;
// Of a convolution's input.
constexpr std::int64_t kMostSeenValues = 1 << 22;

// In blocks, since a long stride would keep meeting the same cache set.
template <class T>
void transpose(const std::vector<T>& from, std::int64_t rows, std::vector<T>& to) {
  constexpr std::int64_t kBlock = 8;
  const std::int64_t columns = std::ssize(from) / rows;
  to.resize(from.size());
  for (std::int64_t first = 0; first < rows; first += kBlock) {
    const std::int64_t end = std::min(rows, first + kBlock);
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = first; row < end; ++row) to[column * rows + row] = from[row * columns + column];
    }
  }
}

// Reads a window of one of the operand's matrices, as it is once any transposition is done.
template <class T>
void read_matrix(const Operand& operand, std::int64_t matrix, bool transposed, Window window, std::vector<T>& values) {
  const Shape& shape = operand.shape();
  const std::int64_t first_row = shape.size() > 2 ? matrix * shape[shape.size() - 2] : 0;
  if (!transposed)
    return operand.read({first_row + window.first_row, window.rows, window.first_column, window.columns}, values);
  std::vector<T> stored;
  operand.read({first_row + window.first_column, window.columns, window.first_row, window.rows}, stored);
  transpose(stored, window.columns, values);
}

template <class T>
class MatmulSums {
 public:
  MatmulSums(const Op& op, const Operands& inputs)
      : inputs_(inputs), shape_(matmul_shape(op, shapes_of(inputs))), sum_({op, inputs[0].dtype(), inputs[1].dtype()}) {
    if (inputs[0].sparse() || inputs[1].sparse())
      sparse_.emplace(inputs, shape_, ProductPrecision(op, inputs[0].dtype(), inputs[1].dtype()));
  }

  void compute(const Window& window, T* values, float* slack) {
    if (inputs_[1].shape().size() > 1) return compute_matrices(window, values, slack);
    // The result of a vector is stored with a row for each batch.
    for (std::int64_t row = 0; row < window.rows; ++row) {
      const Window column{(window.first_row + row) * shape_.m + window.first_column, window.columns, 0, 1};
      compute_matrices(column, values + row * window.columns, slack + row * window.columns);
    }
  }

  std::int64_t window_values() const { return kMostWindowLines * std::min(shape_.m, shape_.n); }

  void read_bias(const Window& window, std::vector<T>& bias) const {
    Shape shape = shape_.output;
    if (inputs_[2].shape().size() > shape.size())
      shape.insert(shape.begin(), inputs_[2].shape().size() - shape.size(), 1);
    inputs_[2].read_broadcast(shape, window, bias);
  }

 private:
  void compute_matrices(const Window& window, T* values, float* slack) {
    for (std::int64_t done = 0, rows = 0; done < window.rows; done += rows) {
      const std::int64_t batch = (window.first_row + done) / shape_.m;
      const std::int64_t row = (window.first_row + done) % shape_.m;
      rows = std::min(window.rows - done, shape_.m - row);
      if (sparse_) {
        sparse_->compute(batch, {row, rows, window.first_column, window.columns}, values + done * window.columns,
                         slack + done * window.columns);
        continue;
      }
      sum_.begin(rows, window.columns);
      for (std::int64_t k = 0; k < shape_.k; k += kSliceDepth) {
        const std::int64_t depth = std::min(kSliceDepth, shape_.k - k);
        read_matrix(inputs_[0], shape_.matrix_of(shape_.a_strides, batch), shape_.transpose_a, {row, rows, k, depth},
                    left_);
        read_matrix(inputs_[1], shape_.matrix_of(shape_.b_strides, batch), shape_.transpose_b,
                    {k, depth, window.first_column, window.columns}, right_);
        sum_.add(left_, right_);
      }
      sum_.finish(values + done * window.columns, slack + done * window.columns, window.columns);
    }
  }

  Operands inputs_;
  MatmulShape shape_;
  ProductSum<T> sum_;
  std::optional<SparseSums<T>> sparse_;
  std::vector<T> left_;
  std::vector<T> right_;
};

template <class T>
class ConvSums {
 public:
  ConvSums(const Op& op, const Operands& inputs)
      : inputs_(inputs),
        shape_(conv_shape(op, shapes_of(inputs))),
        weights_(std::make_shared<const std::vector<T>>(with_filters_last(inputs[1].all<T>()))),
        sum_({op, inputs[0].dtype(), inputs[1].dtype()}) {}

  void compute(const Window& window, T* values, float* slack) {
    read_image_rows(window);
    const std::int64_t taps = shape_.y.taps * shape_.x.taps;
    const std::int64_t slice_taps = ceil_div(kSliceDepth, shape_.group_channels());
    for (std::int64_t done = 0, filters = 0; done < window.columns; done += filters) {
      const std::int64_t filter = window.first_column + done;
      filters = std::min(window.columns - done, shape_.group_filters() - filter % shape_.group_filters());
      sum_.begin(window.rows, filters);
      for (std::int64_t tap = 0; tap < taps; tap += slice_taps) {
        const std::int64_t end = std::min(taps, tap + slice_taps);
        gather_pixels(filter / shape_.group_filters(), window.rows, tap, end);
        gather_weights(filter, filters, tap, end);
        sum_.add(left_, right_);
      }
      sum_.finish(values + done, slack + done, window.columns);
    }
  }

  std::int64_t window_values() const {
    const std::int64_t seen_by_each = ceil_div(element_count(inputs_[0].shape()), shape_.output_pixels());
    return std::clamp<std::int64_t>(kMostSeenValues / seen_by_each, 1, kMostWindowLines) * shape_.filters;
  }

  void read_bias(const Window& window, std::vector<T>& bias) const {
    const std::vector<T> all = inputs_[2].template all<T>();
    bias.resize(window.size());
    for (std::int64_t row = 0; row < window.rows; ++row) {
      std::copy_n(&all[window.first_column], window.columns, &bias[row * window.columns]);
    }
  }

 private:
  static constexpr std::int64_t kPadding = -1;

  std::vector<T> with_filters_last(std::vector<T> weights) const {
    if (shape_.weight_strides.filter == 1) return weights;
    std::vector<T> transposed;
    transpose(weights, shape_.filters, transposed);
    return transposed;
  }

  // Reads the input pixels that the window's outputs see, and notes which of them each output's taps meet.
  void read_image_rows(const Window& window) {
    const auto& [y, x] = std::pair(shape_.y, shape_.x);
    std::int64_t first = INT64_MAX;
    std::int64_t last = kPadding;
    seen_.clear();
    for (std::int64_t output = window.first_row; output < window.first_row + window.rows; ++output) {
      const std::int64_t line = output / x.outputs();
      const std::int64_t output_x = output % x.outputs();
      for (std::int64_t tap_y = 0; tap_y < y.taps; ++tap_y) {
        const std::int64_t row = y.input_of(line % y.outputs(), tap_y);
        const std::int64_t row_start = (line / y.outputs() * y.size + row) * x.size;
        for (std::int64_t tap_x = 0; tap_x < x.taps; ++tap_x) {
          const std::int64_t column = x.input_of(output_x, tap_x);
          const bool inside = row >= 0 && row < y.size && column >= 0 && column < x.size;
          seen_.push_back(inside ? row_start + column : kPadding);
          if (inside) first = std::min(first, seen_.back());
          last = std::max(last, seen_.back());
        }
      }
    }
    first_pixel_ = first;
    if (last != kPadding) inputs_[0].read({first, last - first + 1, 0, shape_.channels}, image_);
  }

  void gather_pixels(std::int64_t group, std::int64_t outputs, std::int64_t first_tap, std::int64_t end_tap) {
    const std::int64_t channels = shape_.group_channels();
    left_.resize(outputs * (end_tap - first_tap) * channels);
    auto next = left_.begin();
    for (std::int64_t output = 0; output < outputs; ++output) {
      for (std::int64_t tap = first_tap; tap < end_tap; ++tap) {
        const std::int64_t pixel = seen_[output * shape_.y.taps * shape_.x.taps + tap];
        next = pixel == kPadding
                   ? std::fill_n(next, channels, 0)
                   : std::copy_n(&image_[(pixel - first_pixel_) * shape_.channels + group * channels], channels, next);
      }
    }
  }

  void gather_weights(std::int64_t first_filter, std::int64_t filters, std::int64_t first_tap, std::int64_t end_tap) {
    const std::int64_t channels = shape_.group_channels();
    right_.resize((end_tap - first_tap) * channels * filters);
    const std::int64_t spread = shape_.weight_strides.filter == 1 ? 1 : shape_.filters;
    auto next = right_.begin();
    for (std::int64_t tap = first_tap; tap < end_tap; ++tap) {
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        const std::int64_t row = shape_.weight_index(0, tap / shape_.x.taps, tap % shape_.x.taps, channel) * spread;
        next = std::copy_n(&(*weights_)[row + first_filter], filters, next);
      }
    }
  }

  Operands inputs_;
  ConvShape shape_;
  std::shared_ptr<const std::vector<T>> weights_;
  ProductSum<T> sum_;
  std::int64_t first_pixel_ = 0;
  std::vector<T> image_;
  std::vector<std::int64_t> seen_;  // for each output and tap, a pixel or kPadding
  std::vector<T> left_;
  std::vector<T> right_;
};

template <class T>
void add_bias(const std::vector<T>& bias, const Op& op, Expected& expected) {
  std::vector<T>& values = expected.values_as<T>();
  const float precision = op.compute.fp32_dest_acc_en.value_or(true) ? 0x1p-10f : 0x1p-6f;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if constexpr (std::is_integral_v<T>) {
      values[i] = static_cast<T>(static_cast<std::uint64_t>(values[i]) + static_cast<std::uint64_t>(bias[i]));
    } else {
      values[i] += bias[i];
      expected.slack[i] += (std::is_same_v<T, float> ? precision : 0x1p-44f) * std::abs(static_cast<float>(bias[i]));
    }
  }
}

void activate(const std::string& activation, DType dtype, const Window& window, Expected& expected) {
  constexpr float kSteepestSlope = 1.5f;  // hardswish's
  constexpr float kRoutineError = 0x1p-20f;
  const TensorSpec spec{.shape = {window.rows, window.columns}, .dtype = dtype, .layout = Layout::RowMajor};
  expected.values = evaluate_op({.name = activation}, {Operand(spec, expected.values)}, spec);
  if (activation == "relu") return;
  for (float& slack : expected.slack) slack = slack * kSteepestSlope + kRoutineError;
}

template <class T, template <class> class Sums>
Reference reference_in(DType working, const Op& op, const Operands& inputs, DType output) {
  Sums<T> sums(op, inputs);
  auto compute = [=, bias = std::vector<T>()](const Window& window, Expected& expected) mutable {
    expected.values_as<T>().resize(window.size());
    expected.slack.resize(window.size());
    sums.compute(window, expected.values_as<T>().data(), expected.slack.data());
    if (inputs.size() > 2) {
      sums.read_bias(window, bias);
      add_bias(bias, op, expected);
    }

    if constexpr (std::is_integral_v<T>) {
      expected.slack.clear();
      wrap_integers(expected.values_as<T>(), output);
    }
    if (op.attributes.has("activation")) activate(op.attributes.text("activation"), working, window, expected);
  };
  // A conversion to an integer may go either way.
  const Tolerance rounded{.absolute = is_float(output) ? 0.0 : 1.0,
                          .output_ulps = 1,
                          .flushes_denormals = true,
                          .specials = Tolerance::Specials::Unchecked};
  return {compute, std::is_integral_v<T> ? Tolerance{} : rounded, std::min(kWindowValues, sums.window_values())};
}

template <template <class> class Sums>
Reference product_reference(const Op& op, const Operands& inputs, const TensorSpec& output) {
  if (!is_float(inputs[0].dtype())) return reference_in<std::int64_t, Sums>(DType::I64, op, inputs, output.dtype);
  if (inputs[0].dtype() == DType::F64 || inputs[1].dtype() == DType::F64) {
    return reference_in<double, Sums>(DType::F64, op, inputs, output.dtype);
  }
  return reference_in<float, Sums>(DType::F32, op, inputs, output.dtype);
}

}  // namespace

void add_product_references(References& references) {
  references["matmul"] = references["linear"] = product_reference<MatmulSums>;
  references["conv2d"] = product_reference<ConvSums>;
}

}  // namespace tilesim
