#include "sim/reference/operand.hpp"

#include <algorithm>

#include "models/interface/simd.hpp"

namespace tilesim {
namespace {

template <class From, class To>
TILESIM_SIMD void copy_rows(const From* from, std::int64_t pitch, std::int64_t rows, std::int64_t columns, To* to) {
  for (std::int64_t row = 0; row < rows; ++row, from += pitch, to += columns) {
    for (std::int64_t i = 0; i < columns; ++i) to[i] = static_cast<To>(from[i]);
  }
}

template <class T>
void copy_window(const HostValues& table, std::int64_t pitch, const Window& window, std::vector<T>& values) {
  values.resize(window.size());
  const std::int64_t start = window.first_row * pitch + window.first_column;
  std::visit(
      [&](const auto& from) { copy_rows(from.data() + start, pitch, window.rows, window.columns, values.data()); },
      table);
}

// The row of a tensor of shape `from` that broadcasting to `to` puts at `row`.
std::int64_t source_row(const Shape& from, const Shape& to, std::int64_t row) {
  std::int64_t source = 0, stride = 1;
  for (std::size_t back = 2; back <= from.size() && row > 0; ++back) {
    const std::int64_t size = to[to.size() - back], own_size = from[from.size() - back];
    if (own_size > 1) source += row % size * stride;
    row /= size;
    stride *= own_size;
  }
  return source;
}

}  // namespace

template <class T>
void Operand::read(const Window& window, std::vector<T>& values) const {
  if (host_) return copy_window(*host_, spec_->columns(), window, values);
  thread_local HostValues native;
  resize_values(native, dtype(), size_of(native));
  if (auto* same = std::get_if<std::vector<T>>(&native)) {
    same->swap(values);
    read_window(*device_, window, native);
    same->swap(values);
  } else {
    read_window(*device_, window, native);
    copy_window(native, window.size(), {0, 1, 0, window.size()}, values);
  }
}

void Operand::read(const Window& window, HostValues& values) const {
  if (!host_) return read_window(*device_, window, values);
  std::visit([&]<class T>(const std::vector<T>&) { read(window, hold<T>(values)); }, *host_);
}

template <class T>
void Operand::read_broadcast(const Shape& to, const Window& window, std::vector<T>& values) const {
  if (element_count(shape()) == element_count(to)) return read(window, values);
  values.resize(window.size());
  const bool one_column = spec_->columns() == 1;
  thread_local std::vector<T> run;
  for (std::int64_t done = 0; done < window.rows;) {
    // The rows that follow come from consecutive rows of the source, or all from the same one.
    const auto source = [&](std::int64_t row) { return source_row(shape(), to, window.first_row + done + row); };
    const std::int64_t first = source(0), step = done + 1 < window.rows && source(1) == first ? 0 : 1;
    std::int64_t rows = 1;
    while (done + rows < window.rows && source(rows) == first + rows * step) ++rows;
    read({first, step == 0 ? 1 : rows, one_column ? 0 : window.first_column, one_column ? 1 : window.columns}, run);
    for (std::int64_t row = 0; row < rows; ++row, ++done) {
      T* out = values.data() + done * window.columns;
      if (one_column) {
        std::fill_n(out, window.columns, run[row * step]);
      } else {
        std::copy_n(run.data() + row * step * window.columns, window.columns, out);
      }
    }
  }
}

std::vector<Shape> shapes_of(const Operands& inputs) {
  std::vector<Shape> shapes;
  for (const Operand& input : inputs) shapes.push_back(input.shape());
  return shapes;
}

template void Operand::read(const Window&, std::vector<float>&) const;
template void Operand::read(const Window&, std::vector<double>&) const;
template void Operand::read(const Window&, std::vector<std::int64_t>&) const;
template void Operand::read_broadcast(const Shape&, const Window&, std::vector<float>&) const;
template void Operand::read_broadcast(const Shape&, const Window&, std::vector<double>&) const;
template void Operand::read_broadcast(const Shape&, const Window&, std::vector<std::int64_t>&) const;

}  // namespace tilesim
