// The TTIR and TTNN ops on images: every kind of convolution as our conv2d, upsampling and group norm.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/ttnn.hpp"

namespace tilesim::mlir {
namespace {

constexpr std::int64_t kMostInterpolationWeights = std::int64_t{1} << 28;

// The op as a conv2d of NHWC images, whatever order of dimensions it names.
class Convolution {
 public:
  Convolution(const Site& site, std::initializer_list<const char*> dimension_keys)
      : call_(ttnn_call(site)), inputs_(ttnn_inputs(site)) {
    if (inputs_.size() < 2) throw bad_input("it needs an input and a weight");
    for (const char* key : dimension_keys) order_.push_back(site.integer(key, std::ssize(order_)));
    call_.name.replace(call_.name.find('.'), std::string::npos, ".conv2d");
    call_.attributes.set("height_dim", std::int64_t{1});
    call_.attributes.set("channel_dim", std::int64_t{3});
  }

  Attributes& given() { return call_.attributes; }
  Op op() const { return translate_ttnn_call(call_); }
  Value image() const { return permute(inputs_[0], order_, true); }
  Value weight() const { return inputs_[1]; }

  Value convolve(Op op, Value image, Value weight) const {
    Values inputs{image, weight};
    if (inputs_.size() > 2) inputs.push_back(reshape(inputs_[2], {-1}));
    return image->graph->op(std::move(op), inputs, call_.output.dtype);
  }
  Value in_own_order(Value result) const { return permute(result, inverse_of(order_), true); }

 private:
  TtnnCall call_;
  Values inputs_;
  Integers order_;
};

Convolution convolution_2d(const Site& site) { return {site, {"batch_dim", "height_dim", "width_dim", "channel_dim"}}; }

Value conv2d(const Site& site) {
  const Convolution conv = convolution_2d(site);
  return conv.in_own_order(conv.convolve(conv.op(), conv.image(), conv.weight()));
}

// On images one pixel high.
Value conv1d(const Site& site) {
  Convolution conv(site, {"batch_dim", "length_dim", "channel_dim"});
  for (const char* key : {"stride", "dilation"})
    conv.given().set(key, Integers{1, element_count(site.integers(key, Integers{1}))});
  const Integers padding = site.integers("padding", Integers{0});
  if (padding.empty()) throw bad_input("'padding' is empty");
  Op op = conv.op();
  op.attributes.set("padding", Integers{0, 0, padding.at(0), padding.back()});
  const Value result = conv.convolve(op, rearrange(conv.image(), "nwc", {"n", "h", "w", "c"}),
                                     rearrange(conv.weight(), "fcw", {"f", "c", "h", "w"}));
  return conv.in_own_order(rearrange(result, "nhwc", {"nh", "w", "c"}));
}

// `stride` - 1 zeros after each pixel along `dim` of an NHWC image.
Value spread(Value image, std::int64_t dim, std::int64_t stride) {
  Shape shape = image->shape();
  const auto split = shape.begin() + dim + 1;
  const std::int64_t run = element_count({split, shape.end()});
  const Value runs = reshape(image, {element_count({shape.begin(), split}), run});
  shape[dim] = element_count({shape[dim], stride});
  return reshape(
      pad(runs, {0, 0, 0, element_count({stride - 1, run})}, image->graph->splat({}, image->dtype(), std::int64_t{0})),
      shape);
}

// As ttnn does it: a convolution of the spread-out image with the flipped filter.
Value conv_transpose2d(const Site& site) {
  const Convolution conv = convolution_2d(site);
  Op op = conv.op();
  const Integers stride = op.attributes.integers("stride"), dilation = op.attributes.integers("dilation");
  const Integers cropped = op.attributes.integers("padding"), extra = site.integers("output_padding", Integers{0});
  if (stride.size() != 2 || dilation.size() != 2 || cropped.size() != 4 || extra.empty() ||
      conv.weight()->rank() != 4) {
    throw bad_input("it needs a 4-D weight, and a stride, dilation and paddings for height and width");
  }
  for (const Integers& sizes : {stride, cropped, extra}) {
    if (std::ranges::min(sizes) < 0 || std::ranges::max(sizes) > INT32_MAX)
      throw bad_input("a stride or padding must be from 0 to {}, not [{}]", INT32_MAX, fmt::join(sizes, ", "));
  }
  Value image = conv.image();
  Integers padding;
  for (const std::int64_t d : {0, 1}) {
    const std::int64_t reach = element_count({dilation[d], conv.weight()->size(2 + d) - 1});
    const std::int64_t before = reach - cropped[2 * d];
    const std::int64_t after = reach - cropped[2 * d + 1] + (d == 0 ? extra.front() : extra.back()) - (stride[d] - 1);
    image = spread(image, d + 1, stride[d]);
    image = slice_along(image, d + 1, std::max<std::int64_t>(-before, 0),
                        image->size(d + 1) + std::min<std::int64_t>(after, 0));
    padding.insert(padding.end(), {std::max<std::int64_t>(before, 0), std::max<std::int64_t>(after, 0)});
  }
  op.attributes.set("padding", padding);
  op.attributes.set("stride", Integers{1, 1});
  op.attributes.set("weight_layout", std::string("hwcf"));
  const Value taps = rearrange(conv.weight(), "cfhw", {"hw", "c", "f"});
  const Value grouped = reshape(reverse(taps, {0}), {conv.weight()->size(2), conv.weight()->size(3),
                                                     site.integer("groups", 1), -1, taps->size(2)});
  return conv.in_own_order(conv.convolve(op, image, rearrange(grouped, "hwgcf", {"h", "w", "c", "gf"})));
}

// Row i holds the weights of output pixel i, whose centre lies between two of the input's.
Value interpolation(Graph& graph, std::int64_t size, std::int64_t scale, DType dtype) {
  if (element_count({size, size, scale}) > kMostInterpolationWeights)
    throw not_modelled("the image is too large to interpolate");
  const auto weights = [=]() -> HostValues {
    std::vector<float> matrix(size * scale * size);
    for (std::int64_t i = 0; i < size * scale; ++i) {
      const double centre = std::max(0.0, (static_cast<double>(i) + 0.5) / static_cast<double>(scale) - 0.5);
      const auto left = static_cast<std::int64_t>(centre);
      const auto share = static_cast<float>(centre - std::floor(centre));
      matrix[i * size + left] += 1 - share;
      matrix[i * size + std::min(left + 1, size - 1)] += share;
    }
    return matrix;
  };
  return graph.add({.kind = Node::Kind::Constant, .spec = {{size * scale, size}, dtype}, .elements = weights});
}

Value upsample(const Site& site) {
  const Integers scale = site.integers("scale_factor");
  const Value image = site.operand(0);
  if (scale.empty() || image->rank() != 4) throw bad_input("it needs an NHWC image and a scale_factor");
  const std::int64_t batch = image->size(0), height = image->size(1), channels = image->size(3);
  const std::string mode = site.find("mode") ? site.attribute("mode").text() : "nearest";
  if (mode == "nearest") {
    // Copies of the channels side by side are the wider image, with no small dimension for tiles to pad.
    const Value wide = reshape(repeat(image, {1, 1, 1, scale.back()}), {batch, height, -1, channels});
    return repeat_each(wide, 1, scale.front());
  }
  if (mode != "bilinear") throw not_modelled("mode '{}' is not modelled; use 'nearest' or 'bilinear'", mode);
  const auto along_rows = [&](Value input, std::int64_t times) {
    return matmul({.name = "matmul"}, {interpolation(site.graph(), input->size(-2), times, input->dtype()), input},
                  input->dtype());
  };
  const Value tall = along_rows(reshape(image, {batch, height, -1}), scale.front());
  return along_rows(reshape(tall, {batch, -1, image->size(2), channels}), scale.back());
}

Value global_average(const Site& site) { return reduce("mean", site.operand(0), {1, 2}, true, site.result_dtype()); }

// The channels of each group are normalised together, over the whole image.
Value group_norm(const Site& site) {
  const Value input = site.operand(0);
  const std::int64_t channel_dim = input->axis(site.integer("channel_dim", -1));
  Integers order = identity_permutation(input->rank());
  std::ranges::stable_partition(order, [&](std::int64_t dim) { return dim == 0 || dim == channel_dim; });
  const Value planes = permute(input, order, true);
  const Attribute* epsilon = site.find("epsilon");
  const Op norm{.name = "layer_norm", .attributes = {{"epsilon", epsilon ? epsilon->number() : 1e-12}}};
  const Value groups =
      site.graph().op(norm, {reshape(planes, {input->size(0), site.integer("num_groups"), -1})}, input->dtype());
  Value result = permute(reshape(groups, planes->shape()), inverse_of(order));
  Shape per_channel(input->rank(), 1);
  per_channel[channel_dim] = input->size(channel_dim);
  if (const Value weight = site.optional_operand(2))
    result = elementwise("multiply", {result, reshape(weight, per_channel)});
  if (const Value bias = site.optional_operand(3)) result = elementwise("add", {result, reshape(bias, per_channel)});
  return result;
}

}  // namespace

void add_image_translators(Translators& translators) {
  add_for_ttir_and_ttnn(translators, "conv2d", conv2d);
  add_for_ttir_and_ttnn(translators, "global_avg_pool2d", global_average);
  translators["ttir.conv1d"] = conv1d;
  translators["ttir.conv_transpose2d"] = conv_transpose2d;
  translators["ttir.group_norm"] = group_norm;
  translators["ttir.upsample2d"] = translators["ttnn.upsample"] = upsample;
}

}  // namespace tilesim::mlir
