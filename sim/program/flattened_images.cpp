#include "sim/program/flattened_images.hpp"

#include <algorithm>

#include "models/interface/error.hpp"

namespace tilesim {

bool has_flattened_images(const Op& op) {
  return std::ranges::any_of(kImageKeys, [&](const char* key) { return op.attributes.has(key); });
}

TensorSpec unflattened_images(const Op& op, const TensorSpec& flattened) {
  Shape shape;
  for (const char* key : kImageKeys) shape.push_back(op.attributes.integer(key));
  if (element_count(shape) != flattened.rows()) {
    throw bad_input("'batch_size', 'input_height' and 'input_width' give {} pixels, and the input of shape {} has {}",
                    to_string(shape), to_string(flattened.shape), flattened.rows());
  }
  shape.push_back(flattened.columns());
  return regrouped(flattened, shape);
}

TensorSpec regrouped(TensorSpec spec, Shape shape) {
  if (spec.shape != shape) spec.collapsed = spec.layout == Layout::Tile;
  spec.shape = std::move(shape);
  return spec;
}

}  // namespace tilesim
