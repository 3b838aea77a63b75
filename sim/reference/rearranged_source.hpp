// One input of a layout op's reference, of which only what a window takes is read.
#pragma once

#include <array>
#include <vector>

#include "sim/program/rearrangement.hpp"
#include "sim/reference/boxes.hpp"
#include "sim/reference/operand.hpp"

namespace tilesim {

// Keeps buffers, so each thread needs its own.
template <class T>
class RearrangedSource {
 public:
  // There are at least two maps.
  RearrangedSource(const Operand& input, DimensionMaps maps);

  // Sets those values of a box of the output that come from this input. Neighbours lie `strides` apart in `out`.
  void copy_into(Box box, const Shape& strides, T* out);

 private:
  std::int64_t index_in_source(std::size_t dim, std::int64_t index) const;
  void copy_part(Box& box, const Shape& strides, T* out);
  void copy_matrices(const Box& box, const Shape& strides, std::size_t dim, const Window& window, T* out);
  void scatter(const Shape& strides, std::int64_t pitch, T* out) const;

  Operand input_;
  DimensionMaps maps_;
  Shape row_strides_;                   // of the input's leading dimensions
  std::array<std::size_t, 2> inner_{};  // the output's dimensions that take the input's last two
  std::array<Shape, 2> places_;         // along those, where each value of the box lies in `values_`
  std::vector<T> values_;
};

}  // namespace tilesim
