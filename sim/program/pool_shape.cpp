#include "sim/program/pool_shape.hpp"

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kMostTaps = 1 << 24;

// As in PyTorch, a window that rounding up adds must start before the padding at the end.
std::int64_t windows_along(const ConvAxis& axis, bool ceil_mode) {
  const std::int64_t room = axis.padded() - axis.reach();
  if (!ceil_mode || room % axis.stride == 0) return room < 0 ? 0 : axis.outputs();
  const std::int64_t whole = room < 0 ? 0 : axis.outputs();
  return whole + (room > -axis.stride && axis.input_of(whole, 0) < axis.size ? 1 : 0);
}

}  // namespace

PoolShape pool_shape(const Op& op, const Shape& image) {
  if (image.size() != 4) throw bad_input("{} takes an NHWC input of rank 4, not {}", op.name, to_string(image));
  if (!op.attributes.has("kernel_size")) throw bad_input("'kernel_size' is missing; give it as [h, w]");
  const auto taps = per_side(op, "kernel_size", 2, 1);
  if (taps[0] * taps[1] > kMostTaps) {
    throw bad_input("{}'s 'kernel_size' of {}x{} is past the limit of 2^24 pixels", op.name, taps[0], taps[1]);
  }
  const auto stride = op.attributes.has("stride") ? per_side(op, "stride", 2, 1) : taps;
  const auto dilation = per_side(op, "dilation", 2, 1);
  const auto padding = per_side(op, "padding", 4, 0);
  PoolShape shape{.y = {image[1], taps[0], stride[0], dilation[0], padding[0], padding[1]},
                  .x = {image[2], taps[1], stride[1], dilation[1], padding[2], padding[3]},
                  .counts_padding = op.attributes.flag("count_include_pad", true)};
  const bool ceil_mode = op.attributes.flag("ceil_mode", false);
  shape.output = {image[0], windows_along(shape.y, ceil_mode), windows_along(shape.x, ceil_mode), image[3]};
  if (shape.output[1] == 0 || shape.output[2] == 0) {
    throw bad_input("{}'s window spans {}x{}, more than the padded input of {}x{}; use a smaller 'kernel_size'",
                    op.name, shape.y.reach(), shape.x.reach(), shape.y.padded(), shape.x.padded());
  }
  for (const ConvAxis& axis : {shape.y, shape.x}) {
    if (std::max(axis.before, axis.after) < axis.reach()) continue;
    throw bad_input("{}'s 'padding' of {} must be less than its window of {}", op.name,
                    std::max(axis.before, axis.after), axis.reach());
  }
  return shape;
}

}  // namespace tilesim
