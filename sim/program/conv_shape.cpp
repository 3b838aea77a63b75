#include "sim/program/conv_shape.hpp"

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kLargestStep = 1 << 16;

// Returns how many channels each filter has.
std::int64_t read_weight_layout(const Op& op, const Shape& weights, ConvShape& shape) {
  const std::vector<std::string> known{"fhwc", "fchw", "hwcf"};
  const std::string layout = op.attributes.text("weight_layout", known[0]);
  if (std::ranges::find(known, layout) == known.end()) {
    throw bad_input("unknown weight_layout '{}'; {}", layout, suggest(layout, known));
  }
  const auto size = [&](char letter) { return weights[layout.find(letter)]; };
  const auto stride = [&](char letter) { return strides_of(weights)[layout.find(letter)]; };
  shape.filters = size('f');
  shape.y.taps = size('h');
  shape.x.taps = size('w');
  shape.weight_strides = {stride('f'), stride('h'), stride('w'), stride('c')};
  return size('c');
}

void check_groups(const ConvShape& shape, std::int64_t filter_channels) {
  if (shape.groups < 1 || shape.channels % shape.groups != 0 || shape.filters % shape.groups != 0) {
    throw bad_input("conv2d's 'groups' is {}; it must divide both the {} input channels and the {} filters",
                    shape.groups, shape.channels, shape.filters);
  }
  if (filter_channels != shape.group_channels()) {
    throw bad_input(
        "conv2d's filters have {} channels, and its input {} in each of {} group(s); the input is NHWC, and "
        "the weights FHWC unless 'weight_layout' says otherwise",
        filter_channels, shape.group_channels(), shape.groups);
  }
}

}  // namespace

Attributes::Integers per_side(const Op& op, const std::string& key, std::size_t count, std::int64_t least) {
  const Attributes::Integers given = op.attributes.integers(key, Attributes::Integers{least});
  if (given.empty() || count % given.size() != 0) {
    throw bad_input("{}'s '{}' has {} numbers; give {}", op.name, key, given.size(),
                    count == 2 ? "[h, w]" : "[top, bottom, left, right]");
  }
  Attributes::Integers values;
  for (const std::int64_t value : given) {
    if (value < least || value > kLargestStep) {
      throw bad_input("{}'s '{}' holds {}; it must lie between {} and {}", op.name, key, value, least, kLargestStep);
    }
    values.insert(values.end(), count / given.size(), value);
  }
  return values;
}

ConvShape conv_shape(const Op& op, const std::vector<Shape>& inputs) {
  const Shape& image = inputs.at(0);
  const Shape& weights = inputs.at(1);
  if (image.size() != 4 || weights.size() != 4) {
    throw bad_input("conv2d takes an NHWC input and FHWC weights, both of rank 4, not {} and {}", to_string(image),
                    to_string(weights));
  }
  const auto stride = per_side(op, "stride", 2, 1);
  const auto dilation = per_side(op, "dilation", 2, 1);
  const auto padding = per_side(op, "padding", 4, 0);
  ConvShape shape{.batch = image[0],
                  .y = {image[1], 0, stride[0], dilation[0], padding[0], padding[1]},
                  .x = {image[2], 0, stride[1], dilation[1], padding[2], padding[3]},
                  .channels = image[3],
                  .groups = op.attributes.integer("groups", 1)};
  check_groups(shape, read_weight_layout(op, weights, shape));
  if (shape.y.reach() > shape.y.padded() || shape.x.reach() > shape.x.padded()) {
    throw bad_input(
        "conv2d's window spans {}x{}, more than the padded input of {}x{}; add padding or use a smaller window",
        shape.y.reach(), shape.x.reach(), shape.y.padded(), shape.x.padded());
  }
  if (inputs.size() > 2 && element_count(inputs[2]) != shape.filters) {
    throw bad_input("conv2d's bias has shape {}; it needs one value for each of the {} filters", to_string(inputs[2]),
                    shape.filters);
  }
  return shape;
}

bool reloads_sums_as_tf32(const Op& op) {
  return op.attributes.has("program_config.act_block_h") && op.compute.fp32_dest_acc_en == true &&
         op.compute.packer_l1_acc == false;
}

}  // namespace tilesim
