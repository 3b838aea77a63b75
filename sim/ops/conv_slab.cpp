#include "sim/ops/conv_slab.hpp"

#include <algorithm>

namespace tilesim {
namespace {

// Outputs of one line, with the place of the first one's window in the padded images, stacked.
struct Stretch {
  std::int64_t row;
  std::int64_t column;
  std::int64_t outputs;
};

std::vector<Stretch> stretches_of(const ConvShape& shape, std::int64_t first, std::int64_t outputs) {
  std::vector<Stretch> stretches;
  const std::int64_t width = shape.x.outputs();
  const std::int64_t height = shape.y.outputs();
  for (const std::int64_t end = first + outputs; first < end; first += stretches.back().outputs) {
    const std::int64_t line = first / width;
    stretches.push_back({line / height * shape.y.padded() + line % height * shape.y.stride,
                         first % width * shape.x.stride, std::min(end - first, width - first % width)});
  }
  return stretches;
}

std::int64_t span_of(const ConvAxis& axis, std::int64_t outputs) { return (outputs - 1) * axis.stride + axis.reach(); }

void append_run(Slab& slab, std::int64_t source, std::int64_t pixels) {
  if (pixels <= 0) return;
  Slab::Run* last = slab.runs.empty() ? nullptr : &slab.runs.back();
  if (last != nullptr && source == (last->source == Slab::kPadding ? Slab::kPadding : last->source + last->pixels)) {
    last->pixels += pixels;
  } else {
    slab.runs.push_back({slab.pixels, source, pixels});
  }
  slab.pixels += pixels;
}

// Columns [first, end) of a row of the stacked, padded images.
void append_row(Slab& slab, const ConvShape& shape, std::int64_t row, std::int64_t first, std::int64_t end) {
  const std::int64_t image_row = row % shape.y.padded() - shape.y.before;
  if (image_row < 0 || image_row >= shape.y.size) return append_run(slab, Slab::kPadding, end - first);
  const std::int64_t inside = std::clamp(shape.x.before, first, end);
  const std::int64_t beyond = std::clamp(shape.x.before + shape.x.size, first, end);
  append_run(slab, Slab::kPadding, inside - first);
  append_run(slab, (row / shape.y.padded() * shape.y.size + image_row) * shape.x.size + inside - shape.x.before,
             beyond - inside);
  append_run(slab, Slab::kPadding, end - beyond);
}

Slab whole_rows(const ConvShape& shape, const std::vector<Stretch>& stretches, std::int64_t start, std::int64_t end) {
  const std::int64_t width = shape.x.padded();
  Slab slab{.window_row_step = shape.y.dilation * width};
  for (std::int64_t row = start / width; row * width < end; ++row) {
    append_row(slab, shape, row, std::max<std::int64_t>(start - row * width, 0), std::min(end - row * width, width));
  }
  for (const Stretch& stretch : stretches)
    slab.segments.push_back({stretch.row * width + stretch.column - start, stretch.outputs});
  return slab;
}

Slab bands(const ConvShape& shape, const std::vector<Stretch>& stretches) {
  Slab slab;
  for (std::int64_t tap = 0; tap < shape.y.taps; ++tap) {
    for (const Stretch& stretch : stretches) {
      if (tap == 0) slab.segments.push_back({slab.pixels, stretch.outputs});
      append_row(slab, shape, stretch.row + tap * shape.y.dilation, stretch.column,
                 stretch.column + span_of(shape.x, stretch.outputs));
    }
  }
  slab.window_row_step = slab.pixels / shape.y.taps;
  return slab;
}

std::int64_t banded_pixels(const ConvShape& shape, std::int64_t outputs, std::int64_t stretches) {
  return shape.y.taps * ((outputs - stretches) * shape.x.stride + stretches * shape.x.reach());
}

}  // namespace

Slab slab_for(const ConvShape& shape, std::int64_t first_output, std::int64_t outputs) {
  if (outputs == 0) return {};
  const std::vector<Stretch> stretches = stretches_of(shape, first_output, outputs);
  const Stretch& last = stretches.back();
  const std::int64_t start = stretches.front().row * shape.x.padded() + stretches.front().column;
  const std::int64_t end =
      (last.row + shape.y.reach() - 1) * shape.x.padded() + last.column + span_of(shape.x, last.outputs);
  if (end - start <= banded_pixels(shape, outputs, std::ssize(stretches)))
    return whole_rows(shape, stretches, start, end);
  return bands(shape, stretches);
}

SlabBound slab_bound(const ConvShape& shape, std::int64_t outputs) {
  const std::int64_t new_lines = (outputs + shape.x.outputs() - 2) / shape.x.outputs();
  const std::int64_t new_images = std::min(shape.batch - 1, ceil_div(new_lines, shape.y.outputs()));
  const std::int64_t rows_between_images =
      std::max<std::int64_t>(shape.y.padded() - shape.y.outputs() * shape.y.stride, 0);
  const std::int64_t width = shape.x.padded();
  const std::int64_t pixels_between_lines =
      std::max<std::int64_t>(shape.y.stride * width - shape.x.outputs() * shape.x.stride, 0);
  const std::int64_t whole = span_of(shape.x, outputs) + new_lines * pixels_between_lines +
                             (new_images * rows_between_images + shape.y.reach() - 1) * width;
  const std::int64_t banded = std::max(banded_pixels(shape, outputs, 1), banded_pixels(shape, outputs, new_lines + 1));
  const std::int64_t pixels = std::min(whole, banded);
  return {pixels, 2 * std::max(pixels / width + 2, (new_lines + 1) * shape.y.taps) + 1};
}

}  // namespace tilesim
