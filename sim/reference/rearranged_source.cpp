#include "sim/reference/rearranged_source.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace tilesim {

template <class T>
RearrangedSource<T>::RearrangedSource(const Operand& input, DimensionMaps maps)
    : input_(input), maps_(std::move(maps)) {
  Shape shape = with_rank(input.shape(), maps_.size());
  shape.pop_back();
  row_strides_ = strides_of(shape);
  for (std::size_t dim = 0; dim < maps_.size(); ++dim) {
    if (maps_[dim].dimension + 2 >= maps_.size()) inner_[maps_[dim].dimension + 2 - maps_.size()] = dim;
  }
}

template <class T>
std::int64_t RearrangedSource<T>::index_in_source(std::size_t dim, std::int64_t index) const {
  const DimensionMap& map = maps_[dim];
  index -= map.before;
  return map.first + (index < map.period ? index : index % map.period) * map.step;
}

template <class T>
void RearrangedSource<T>::copy_into(Box box, const Shape& strides, T* out) {
  for (std::size_t dim = 0; dim < maps_.size(); ++dim) {
    const std::int64_t begin = std::max(box.first[dim], maps_[dim].before);
    const std::int64_t end = std::min(box.first[dim] + box.extent[dim], maps_[dim].before + maps_[dim].count);
    if (begin >= end) return;
    out += (begin - box.first[dim]) * strides[dim];
    box.first[dim] = begin;
    box.extent[dim] = end - begin;
  }
  copy_part(box, strides, out);
}

// From each matrix, the rectangle that holds what the box wants is read. Where little of that is wanted, because of
// a long step or a repetition that starts anew, the box is halved.
template <class T>
void RearrangedSource<T>::copy_part(Box& box, const Shape& strides, T* out) {
  std::array<std::int64_t, 2> lowest{}, span{};
  for (const std::size_t side : {0, 1}) {
    const std::size_t dim = inner_[side];
    const std::int64_t count = box.extent[dim];
    places_[side].resize(count);
    for (std::int64_t i = 0; i < count; ++i) places_[side][i] = index_in_source(dim, box.first[dim] + i);
    const auto [low, high] = std::ranges::minmax(places_[side]);
    lowest[side] = low;
    span[side] = high - low + 1;
    for (std::int64_t& place : places_[side]) place -= low;
    if (span[side] <= 4 * count + abi::kTileSide) continue;
    Box rest = box;
    box.extent[dim] = count / 2;
    rest.first[dim] += count / 2;
    rest.extent[dim] -= count / 2;
    copy_part(box, strides, out);
    return copy_part(rest, strides, out + count / 2 * strides[dim]);
  }
  copy_matrices(box, strides, 0, {lowest[0], span[0], lowest[1], span[1]}, out);
}

template <class T>
void RearrangedSource<T>::copy_matrices(const Box& box, const Shape& strides, std::size_t dim, const Window& window,
                                        T* out) {
  while (dim == inner_[0] || dim == inner_[1]) ++dim;
  if (dim == maps_.size()) {
    input_.read(window, values_);
    return scatter(strides, window.columns, out);
  }
  for (std::int64_t i = 0; i < box.extent[dim]; ++i) {
    Window moved = window;
    moved.first_row += index_in_source(dim, box.first[dim] + i) * row_strides_[maps_[dim].dimension];
    copy_matrices(box, strides, dim + 1, moved, out + i * strides[dim]);
  }
}

template <class T>
void RearrangedSource<T>::scatter(const Shape& strides, std::int64_t pitch, T* out) const {
  // The inner loop runs the way that the output does.
  const std::size_t near = inner_[1] > inner_[0] ? 1 : 0, far = 1 - near;
  const std::int64_t near_pitch = near == 1 ? 1 : pitch, far_pitch = near == 1 ? pitch : 1;
  const std::int64_t step = strides[inner_[near]], count = std::ssize(places_[near]);
  const bool is_run = near_pitch == 1 && step == 1 && count == pitch &&
                      std::ranges::adjacent_find(places_[near], std::greater_equal{}) == places_[near].end();
  for (const std::int64_t place : places_[far]) {
    const T* from = values_.data() + place * far_pitch;
    if (is_run) {
      std::copy_n(from, count, out);
    } else {
      for (std::int64_t i = 0; i < count; ++i) out[i * step] = from[places_[near][i] * near_pitch];
    }
    out += strides[inner_[far]];
  }
}

template class RearrangedSource<float>;
template class RearrangedSource<double>;
template class RearrangedSource<std::int64_t>;

}  // namespace tilesim
