#include "sim/ops/conv_weights.hpp"

#include <algorithm>

#include "sim/ops/product_dtypes.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;

// The row of the weight matrix for a channel of a bundle, in the window's first column.
std::int64_t row_of(const ConvShape& shape, const ChannelSplit& split, std::int64_t tap_y, std::int64_t channel) {
  const std::int64_t plane = channel / split.plane_channels;
  const std::int64_t block = (plane % split.planes * shape.y.taps + tap_y) * split.gatherers + plane / split.planes;
  return block * split.block_depth(shape) * kSide + channel % split.plane_channels;
}

// Each tile is transposed, so that a filter's channels stay side by side, as a block float's exponents need.
template <class T>
std::vector<T> lay_out_weights(const std::vector<T>& weights, const ConvShape& shape, const ChannelSplit& split,
                               const Shape& matrix) {
  std::vector<T> laid(element_count(matrix));
  const std::int64_t channels = shape.group_channels();
  for (std::int64_t filter = 0; filter < shape.filters; ++filter) {
    const std::int64_t first_channel = filter / shape.group_filters() % split.bundle_groups * channels;
    T* filter_start = &laid[filter % kSide * matrix[1] + filter / kSide * kSide];
    for (std::int64_t tap = 0; tap < shape.y.taps * shape.x.taps; ++tap) {
      const std::int64_t tap_y = tap / shape.x.taps;
      const std::int64_t tap_x = tap % shape.x.taps;
      const T* from = &weights[shape.weight_index(filter, tap_y, tap_x, 0)];
      for (std::int64_t channel = 0, count = 0; channel < channels; channel += count) {
        const std::int64_t in_bundle = first_channel + channel;
        const std::int64_t row = row_of(shape, split, tap_y, in_bundle) + tap_x * split.plane_channels;
        count = std::min(
            {channels - channel, split.plane_channels - in_bundle % split.plane_channels, kSide - row % kSide});
        T* to = filter_start + row / kSide * kSide * matrix[1] + row % kSide;
        for (std::int64_t i = 0; i < count; ++i) to[i] = from[(channel + i) * shape.weight_strides.channel];
      }
    }
  }
  return laid;
}

}  // namespace

DType weight_dtype(const Lowering& lowering, const ConvShape& shape) {
  const DType dtype = lowering.input(1).spec.dtype;
  const bool channels_last =
      shape.weight_strides.channel == 1 && lowering.input(1).spec.columns() == shape.group_channels();
  const bool keeps_exponents = channels_last && shape.group_channels() % abi::kFaceSide == 0;
  return is_block_float(dtype) && !keeps_exponents ? DType::Bf16 : operand_dtype(dtype);
}

ProductTensors prepare_weights(Lowering& lowering, const ConvShape& shape, const ChannelSplit& channels) {
  const std::int64_t columns = ceil_div(shape.filters, kSide);
  const TensorSpec spec{{channels.depth(shape) * kSide, columns * kSide}, weight_dtype(lowering, shape)};
  const DeviceTensor& weights = lowering.prepared("weights", spec, [&] {
    HostValues values = read_tensor(lowering.input(1)).values;
    if (lowering.input(1).spec.dtype == DType::I8) {
      for (std::int64_t& value : hold<std::int64_t>(values)) value = int10_bits(value);
    }
    return std::visit(
        [&](const auto& given) { return HostValues(lay_out_weights(given, shape, channels, spec.shape)); }, values);
  });
  ProductTensors tensors{.right = {&weights, columns, 1, {}, true}};
  if (lowering.inputs().size() > 2) {
    const DeviceTensor& bias = lowering.input(2);
    tensors.bias = &lowering.prepared("bias", {{1, shape.filters}, conv_bias_dtype(bias.spec)},
                                      [&] { return read_tensor(bias).values; });
  }
  return tensors;
}

DType conv_bias_dtype(const TensorSpec& bias) {
  return is_block_float(bias.dtype) && bias.rows() > 1 ? DType::Bf16 : bias_dtype(bias.dtype);
}

}  // namespace tilesim
