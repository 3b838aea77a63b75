#include "sim/ops/conv_halves.hpp"

#include <string>

#include "sim/ops/moves.hpp"

namespace tilesim {
namespace {

constexpr std::size_t kHeight = 1, kWidth = 2, kChannels = 3;

// Block floats become bf16, so that cutting their groups changes no value.
const DeviceTensor& moved(Lowering& lowering, const Op& op, const DeviceTensor& tensor, const Shape& shape) {
  const DType dtype = movable(tensor.spec, tensor.spec.dtype).dtype;
  const DeviceTensor& result = lowering.temporary(op.name, {shape, dtype, tensor.spec.layout});
  lowering.run(op, {&tensor}, result);
  return result;
}

const DeviceTensor& part_of(Lowering& lowering, const DeviceTensor& tensor, std::size_t dim, std::int64_t first,
                            std::int64_t count) {
  Shape shape = tensor.spec.shape, begins(shape.size()), ends = shape;
  begins[dim] = first;
  ends[dim] = first + count;
  shape[dim] = count;
  return moved(lowering, {.name = "slice", .attributes = {{"begins", begins}, {"ends", ends}}}, tensor, shape);
}

const DeviceTensor& padded_along(Lowering& lowering, const DeviceTensor& image, std::size_t dim, const ConvAxis& axis) {
  if (axis.padded() == axis.size) return image;  // NOLINT(bugprone-return-const-ref-from-parameter)
  Shape shape = image.spec.shape, padding(2 * shape.size());
  shape[dim] = axis.padded();
  padding[2 * dim] = axis.before;
  padding[2 * dim + 1] = axis.after;
  return moved(lowering, {.name = "pad", .attributes = {{"padding", padding}}}, image, shape);
}

// Without its activation, and without the padding along `dim`.
Op op_of_a_half(const Op& whole, const ConvShape& shape, std::size_t dim) {
  Op op = whole;
  op.attributes.erase("activation");
  const ConvAxis y = dim == kHeight ? ConvAxis{} : shape.y, x = dim == kWidth ? ConvAxis{} : shape.x;
  op.attributes.set("padding", Shape{y.before, y.after, x.before, x.after});
  return op;
}

}  // namespace

bool can_halve(const ConvShape& shape) {
  return shape.y.taps * shape.x.taps > 1 || (shape.groups == 1 && shape.channels > abi::kTileSide);
}

void convolve_in_halves(Lowering& lowering, const ConvShape& shape, const DeviceTensor& output) {
  const Op& op = lowering.op();
  const std::size_t dim = shape.x.taps > 1 && shape.x.reach() >= shape.y.taps ? kWidth
                          : shape.y.taps > 1                                  ? kHeight
                                                                              : kChannels;
  // The channels are like a window that has just one place.
  const ConvAxis axis = dim == kWidth ? shape.x : dim == kHeight ? shape.y : ConvAxis{shape.channels, shape.channels};
  const std::size_t weight_dim = op.attributes.text("weight_layout", "fhwc").find("nhwc"[dim]);
  const DeviceTensor& image = padded_along(lowering, lowering.input(0), dim, axis);
  const TensorSpec sums{shape.output(), is_float(image.spec.dtype) ? DType::F32 : DType::I32};

  const auto convolve = [&](std::int64_t first, std::int64_t taps) {
    const std::int64_t pixels = axis.padded() - (axis.taps - taps) * axis.dilation;
    TensorRefs inputs = lowering.inputs();
    inputs[0] = &part_of(lowering, image, dim, first * axis.dilation, pixels);
    inputs[1] = &part_of(lowering, lowering.input(1), weight_dim, first, taps);
    if (first > 0) inputs.resize(2);  // the bias is added once
    const DeviceTensor& half = lowering.temporary("half", sums);
    lowering.run(op_of_a_half(op, shape, dim), inputs, half);
    return &half;
  };
  const TensorRefs halves{convolve(0, axis.taps / 2), convolve(axis.taps / 2, axis.taps - axis.taps / 2)};
  if (!op.attributes.has("activation")) return lowering.run({"add"}, halves, output);
  const DeviceTensor& total = lowering.temporary("sums", sums);
  lowering.run({"add"}, halves, total);
  lowering.run({op.attributes.text("activation")}, {&total}, output);
}

}  // namespace tilesim
