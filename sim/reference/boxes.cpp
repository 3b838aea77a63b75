#include "sim/reference/boxes.hpp"

#include <algorithm>

namespace tilesim {

std::vector<Box> boxes_of(const Shape& shape, std::int64_t first, std::int64_t count) {
  if (shape.empty()) return {Box{}};
  const Shape strides = strides_of(shape);
  std::vector<Box> boxes;
  while (count > 0) {
    // The outermost dimension of which a whole step starts here and fits.
    std::size_t outer = 0;
    while (first % strides[outer] != 0 || strides[outer] > count) ++outer;
    Box box{shape, shape};
    for (std::size_t dim = 0; dim < shape.size(); ++dim) box.first[dim] = first / strides[dim] % shape[dim];
    std::fill_n(box.extent.begin(), outer, 1);
    box.extent[outer] = std::min(count / strides[outer], shape[outer] - box.first[outer]);
    first += box.extent[outer] * strides[outer];
    count -= box.extent[outer] * strides[outer];
    boxes.push_back(std::move(box));
  }
  return boxes;
}

}  // namespace tilesim
