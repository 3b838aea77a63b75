// The sizes of a conv2d, which its lowerings and its reference share.
#pragma once

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// One of the two spatial dimensions.
struct ConvAxis {
  std::int64_t size = 0;
  std::int64_t taps = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;  // padding
  std::int64_t after = 0;

  std::int64_t padded() const { return before + size + after; }
  std::int64_t reach() const { return (taps - 1) * dilation + 1; }
  std::int64_t outputs() const { return (padded() - reach()) / stride + 1; }
  // Outside [0, size) it is padding.
  std::int64_t input_of(std::int64_t output, std::int64_t tap) const {
    return output * stride + tap * dilation - before;
  }
};

struct ConvShape {
  std::int64_t batch = 0;
  ConvAxis y;
  ConvAxis x;
  std::int64_t channels = 0;
  std::int64_t filters = 0;
  std::int64_t groups = 1;
  // Elements between weights, whatever their layout. A channel counts from its group's first.
  struct {
    std::int64_t filter, y, x, channel;
  } weight_strides{};

  std::int64_t group_channels() const { return channels / groups; }
  std::int64_t group_filters() const { return filters / groups; }
  std::int64_t products_per_output() const { return y.taps * x.taps * group_channels(); }
  std::int64_t output_pixels() const { return batch * y.outputs() * x.outputs(); }
  Shape output() const { return {batch, y.outputs(), x.outputs(), filters}; }
  std::int64_t weight_index(std::int64_t filter, std::int64_t tap_y, std::int64_t tap_x, std::int64_t channel) const {
    return filter * weight_strides.filter + tap_y * weight_strides.y + tap_x * weight_strides.x +
           channel * weight_strides.channel;
  }
};

// A window's `key` as `count` numbers, each `least` if it is left out. One number stands for all, and a pair for the
// two sides of each dimension.
Attributes::Integers per_side(const Op& op, const std::string& key, std::size_t count, std::int64_t least);

// `inputs` are the shapes of x, the weights and any bias. Throws bad_input if they and the op's keys do not go
// together.
ConvShape conv_shape(const Op& op, const std::vector<Shape>& inputs);

// Whether a 32-bit Dst's partial sums return from L1 through Src, as TF32. That is faster and is what ttnn does, so it
// is done for an op that spells out such a ttnn configuration.
bool reloads_sums_as_tf32(const Op& op);

}  // namespace tilesim
