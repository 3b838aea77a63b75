// conv2d as a product of gathered windows and laid-out weights.
#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/conv_halves.hpp"
#include "sim/ops/conv_launches.hpp"
#include "sim/ops/conv_weights.hpp"
#include "sim/ops/matmul.hpp"
#include "sim/ops/product_dtypes.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
constexpr std::int64_t kPixelPageBytes = 2048;

ConvShape shape_of(const Lowering& lowering) { return conv_shape(lowering.op(), shapes_of(lowering.inputs())); }

bool pads_lines(const TensorSpec& image) {
  return image.layout == Layout::Tile && !image.collapsed && image.shape[2] % kSide != 0 &&
         image.rows() > image.shape[2];
}

// Whether computing the padding of an image's lines too costs less than the conversions that avoid it.
bool is_little_waste(std::int64_t padded_rows, std::int64_t exact_rows) { return 6 * padded_rows <= 7 * exact_rows; }

Product conv_product(const Lowering& lowering, const ConvShape& shape) {
  Product product = product_of(lowering);
  product.reloads_through_src = reloads_sums_as_tf32(lowering.op());
  if (!product.is_integer()) product.right = carrier_format(weight_dtype(lowering, shape));
  if (product.bias) product.bias = carrier_format(conv_bias_dtype(lowering.input(2).spec));
  return product;
}

// The output's own spec if the kernels can write that, or else tiles in DRAM whose lines are padded or not.
TensorSpec result_spec(const Lowering& lowering, bool with_padded_lines) {
  const TensorSpec& wanted = lowering.output().spec;
  const DType dtype = packed_dtype(lowering);
  if (wanted.layout == Layout::Tile && wanted.dtype == dtype && pads_lines(wanted) == with_padded_lines) return wanted;

  return {.shape = wanted.shape, .dtype = dtype, .collapsed = !with_padded_lines};
}

bool is_pointwise(const Lowering& lowering, const ConvShape& shape) {
  const auto is_identity = [](const ConvAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padded() == axis.size;
  };
  return is_identity(shape.y) && is_identity(shape.x) && shape.groups == 1 &&
         lowering.input(0).spec.layout == Layout::Tile && requested_size(lowering.op(), "act_block_h") == 0;
}

// The input's tiles are already the left operand.
void lower_as_matmul(Lowering& lowering, const ConvShape& shape) {
  const DeviceTensor& wide = widened(lowering, lowering.input(0));
  const bool keeps_padding =
      !pads_lines(wide.spec) || is_little_waste(wide.layout.page_rows, ceil_div(shape.output_pixels(), kSide));
  const DeviceTensor& input =
      keeps_padding ? wide
                    : as_spec(lowering, wide, {.shape = wide.spec.shape, .dtype = wide.spec.dtype, .collapsed = true});
  const ChannelSplit channels{.plane_channels = shape.channels};
  ProductTensors tensors = prepare_weights(lowering, shape, channels);
  Product product = conv_product(lowering, shape);
  product.depth = channels.depth(shape);
  produce_as(lowering, result_spec(lowering, pads_lines(input.spec)), [&](const DeviceTensor& out) {
    tensors.out = &out;
    launch_matmul(lowering, product, {1, input.layout.page_rows, out.layout.page_columns}, {&input, product.depth},
                  tensors);
  });
}

const DeviceTensor& input_pixels(Lowering& lowering) {
  const DeviceTensor& input = widened(lowering, lowering.input(0));
  const bool is_aligned = input.layout.page_columns == 1 || input.layout.page_bytes % abi::kL1Alignment == 0;
  if (input.spec.layout == Layout::RowMajor && input.spec.page_size == 0 && is_aligned) return input;
  TensorSpec pixels{input.spec.shape, slab_dtype(lowering), Layout::RowMajor};
  // Pixels of whole tiles' width leave the packer without gaps, so many travel in one packet.
  const std::int64_t pixel_bytes = pixels.columns() * slab_value_bytes(lowering);
  if (input.spec.layout == Layout::Tile && input.spec.dtype == pixels.dtype && pixels.columns() % kSide == 0 &&
      2 * pixel_bytes <= kPixelPageBytes && pixel_bytes % lowering.chip().dram.read_alignment == 0) {
    pixels.page_size = kPixelPageBytes / pixel_bytes * pixel_bytes;
  }
  return as_spec(lowering, input, pixels);
}

// A tiled image pads each line to whole tiles. This is the convolution that computes that padding too.
std::optional<ConvShape> with_padded_lines(const Lowering& lowering, ConvShape shape) {
  if (!pads_lines(lowering.output().spec)) return std::nullopt;
  // The cores of a sharded result may have room to spare.
  const auto tile_rows = [&] {
    return lowering.output().spec.is_sharded() ? conv_partitions(lowering, shape).front().each.rows
                                               : ceil_div(shape.output_pixels(), kSide);
  };
  const std::int64_t exact_rows = tile_rows();
  const std::int64_t outputs = round_up(shape.x.outputs(), kSide);
  shape.x.after = (outputs - 1) * shape.x.stride + shape.x.reach() - shape.x.before - shape.x.size;

  return is_little_waste(tile_rows(), exact_rows) ? std::optional(shape) : std::nullopt;
}

// As in ttnn, a sharded result stays with the cores that compute it, here until it is converted to the output's layout.
TensorSpec in_own_shards(const Lowering& lowering, const Partition& partition, TensorSpec spec) {
  const TensorSpec& wanted = lowering.output().spec;
  if (wanted.dtype == spec.dtype && !pads_lines(wanted) && matches_shards(partition, lowering.output())) return wanted;
  if (spec == wanted ||
      2 * partition.each.rows * partition.each.columns * tile_bytes(spec.dtype) > lowering.free_l1_bytes())
    return spec;
  const bool is_grid = partition.counts.columns > 1;
  spec.memory = is_grid ? Memory::BlockSharded : Memory::HeightSharded;
  spec.shard = {.cores = is_grid ? CoreRanges{bounding_range(partition.cores)} : ranges_of(partition.cores),
                .shape = {{partition.each.rows * kSide, partition.each.columns * kSide}},
                .column_major = is_grid && partition.cores[1].x == partition.cores[0].x};
  return spec;
}

void lower_on_matrix_unit(Lowering& lowering) {
  const ConvShape given = shape_of(lowering);
  if (is_pointwise(lowering, given)) return lower_as_matmul(lowering, given);
  const std::optional<ConvShape> padded = with_padded_lines(lowering, given);
  const ConvShape& shape = padded ? *padded : given;
  const std::vector<Partition> partitions = conv_partitions(lowering, shape);
  TensorSpec spec = result_spec(lowering, padded.has_value());
  if (lowering.output().spec.is_sharded()) spec = in_own_shards(lowering, partitions.front(), spec);
  Product product = conv_product(lowering, shape);
  if (!product.is_integer()) product.left = carrier_format(slab_dtype(lowering));
  product.writes_dram = spec.memory == Memory::Dram;
  produce_as(lowering, spec, [&](const DeviceTensor& out) {
    const std::variant<ConvPlan, Error> planned = plan_conv(lowering, shape, product, partitions);
    if (const Error* refusal = std::get_if<Error>(&planned)) {
      if (requested_size(lowering.op(), "act_block_h") != 0 || !can_halve(given)) throw Error(*refusal);
      return convolve_in_halves(lowering, given, out);
    }
    const auto& plan = std::get<ConvPlan>(planned);
    const DeviceTensor& pixels = input_pixels(lowering);
    ProductTensors tensors = prepare_weights(lowering, shape, plan.channels);
    tensors.out = &out;
    note_plan(lowering, plan.partition, plan.blocks);
    launch_conv(lowering, shape, plan, pixels, tensors);
  });
}

void lower(Lowering& lowering) {
  lower_product(lowering, shape_of(lowering).products_per_output(), true, lower_on_matrix_unit);
}

}  // namespace

void add_conv_ops(OpDefinitions& ops) {
  ops.push_back({.name = "conv2d",
                 .fewest_inputs = 2,
                 .most_inputs = 3,
                 .attributes = {"stride", "dilation", "padding", "groups", "activation", "weight_layout",
                                "program_config.act_block_h"},
                 .infer =
                     [](const Op& op, const InputSpecs& inputs) {
                       requested_size(op, "act_block_h");
                       return Inferred{conv_shape(op, shapes_of(inputs)).output(), product_dtype(op, inputs)};
                     },
                 .lower = lower,
                 .input_data =
                     [](const Op& op, const InputSpecs& inputs, std::size_t index) {
                       return product_data(inputs, index, conv_shape(op, shapes_of(inputs)).products_per_output());
                     },
                 .multiply_adds =
                     [](const Op& op, const InputSpecs& inputs, const Shape& output) {
                       return static_cast<double>(element_count(output)) *
                              static_cast<double>(conv_shape(op, shapes_of(inputs)).products_per_output());
                     }});
}

}  // namespace tilesim
