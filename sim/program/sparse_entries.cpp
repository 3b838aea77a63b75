#include "sim/program/sparse_entries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "models/interface/error.hpp"
#include "sim/program/sparse_encoding.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kWindowValues = 1 << 16;

template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  return a + b;
}

// `move` gives a coordinate's new value, or -1 to drop the entry.
template <class Move>
SparseEntries moved(SparseEntries entries, const Shape& to, const Move& move) {
  if (entries.shape == to) return entries;
  const Shape from_strides = strides_of(entries.shape), to_strides = strides_of(to);
  std::vector<bool> keeps(entries.size(), true);
  for (std::int64_t i = 0; i < entries.size(); ++i) {
    const std::int64_t index = std::exchange(entries.indices[i], 0);
    for (std::size_t d = 0; d < to.size(); ++d) {
      const std::int64_t coordinate = move(d, index / from_strides[d] % entries.shape[d]);
      if (coordinate < 0 || coordinate >= to[d]) keeps[i] = false;
      entries.indices[i] += coordinate * to_strides[d];
    }
  }
  entries.shape = to;
  keep_entries(entries, keeps);
  return entries;
}

void read_rows(const SparseEntries& entries, std::int64_t pitch, const Window& window, HostValues& values) {
  const auto scatter = [&]<class T>(const std::vector<T>& from) {
    std::vector<T>& to = hold<T>(values);
    to.assign(window.size(), 0);
    auto next = entries.indices.begin();
    for (std::int64_t row = 0; row < window.rows; ++row) {
      const std::int64_t first = (window.first_row + row) * pitch + window.first_column;
      next = std::lower_bound(next, entries.indices.end(), first);
      for (; next != entries.indices.end() && *next < first + window.columns; ++next) {
        to[row * window.columns + *next - first] = from[next - entries.indices.begin()];
      }
    }
  };
  std::visit(scatter, entries.values);
}

}  // namespace

std::string SparseEntries::place_of(std::int64_t entry) const {
  Shape place = strides_of(shape);
  for (std::size_t d = 0; d < shape.size(); ++d) place[d] = indices[entry] / place[d] % shape[d];
  return fmt::format("[{}]", fmt::join(place, ", "));
}

void check_stored_count(std::int64_t count, std::string_view what) {
  if (count <= kMostStored) return;
  throw bad_input("it would take {} {}, and the limit is 2^28; use a lower density, or fewer dense levels", count,
                  what);
}

std::vector<std::int64_t> sorting_order(const std::vector<std::int64_t>& keys) {
  std::vector<std::int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(keys)) return order;
  std::vector<std::pair<std::int64_t, std::int64_t>> pairs(keys.size());
  for (const std::int64_t i : order) pairs[i] = {keys[i], i};
  std::ranges::sort(pairs);
  std::ranges::transform(pairs, order.begin(), [](const auto& pair) { return pair.second; });
  return order;
}

void sort_entries(SparseEntries& entries) {
  const auto merge = [&]<class T>(std::vector<T>& values) {
    std::vector<std::int64_t> indices;
    std::vector<T> sums;
    indices.reserve(values.size());
    sums.reserve(values.size());
    for (const std::int64_t i : sorting_order(entries.indices)) {
      if (!indices.empty() && indices.back() == entries.indices[i]) {
        sums.back() = wrapping_sum(sums.back(), values[i]);
      } else {
        indices.push_back(entries.indices[i]);
        sums.push_back(values[i]);
      }
    }
    entries.indices = std::move(indices);
    values = std::move(sums);
  };
  std::visit(merge, entries.values);
}

void keep_entries(SparseEntries& entries, const std::vector<bool>& keeps) {
  const auto filter = [&](auto& items) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (keeps[i]) items[kept++] = items[i];
    }
    items.resize(kept);
  };
  filter(entries.indices);
  std::visit(filter, entries.values);
}

void convert_entries(SparseEntries& entries, DType dtype) {
  check_values_fit(entries.values, dtype);
  HostValues converted;
  if (&as_kind_of(dtype, entries.values, converted) == &converted) entries.values = std::move(converted);
  if (dtype == DType::Bf16 || dtype == DType::F16) {
    std::vector<float>& values = hold<float>(entries.values);
    round_to_16_bits(dtype, values, values.data());
  }
  std::vector<bool> keeps(entries.size());
  std::visit(
      [&](const auto& values) {
        std::transform(values.begin(), values.end(), keeps.begin(), [](auto value) { return value != 0; });
      },
      entries.values);
  keep_entries(entries, keeps);
}

SparseEntries entries_of(const HostTensor& dense) {
  SparseEntries entries{dense.shape};
  const auto gather = [&]<class T>(const std::vector<T>& all) {
    std::vector<T>& values = hold<T>(entries.values);
    for (std::int64_t i = 0; i < std::ssize(all); ++i) {
      if (all[i] == 0) continue;
      entries.indices.push_back(i);
      values.push_back(all[i]);
    }
  };
  std::visit(gather, dense.values);
  return entries;
}

void read_window(const SparseEntries& entries, const Window& window, HostValues& values) {
  read_rows(entries, entries.shape.back(), window, values);
}

void write_entries(const DeviceTensor& tensor, const SparseEntries& entries, Padding padding) {
  check_values_fit(entries.values, tensor.spec.dtype);
  const WindowGrid windows(tensor.spec, kWindowValues);
  HostValues values;
  for (std::int64_t i = 0; i < windows.size(); ++i) {
    read_rows(entries, tensor.spec.columns(), windows[i], values);
    write_window(tensor, windows[i], values, padding);
  }
}

SparseEntries stored_entries(SparseEntries entries, const SparseEncoding& encoding) {
  return moved(std::move(entries), encoding.stored_shape, [&](std::size_t d, std::int64_t at) {
    return encoding.slices[d].offset + at * encoding.slices[d].stride;
  });
}

SparseEntries sliced_entries(SparseEntries entries, const SparseEncoding& encoding) {
  return moved(std::move(entries), encoding.shape, [&](std::size_t d, std::int64_t at) {
    const auto [offset, stride] = encoding.slices[d];
    return (at - offset) % stride == 0 ? (at - offset) / stride : -1;
  });
}

std::vector<std::int64_t> count_along(const SparseEntries& entries, std::size_t dimension) {
  const std::int64_t stride = strides_of(entries.shape)[dimension];
  std::unordered_map<std::int64_t, std::int64_t> seen;
  std::vector<std::int64_t> counts(entries.size());
  std::ranges::transform(entries.indices, counts.begin(),
                         [&](std::int64_t index) { return seen[index / stride % entries.shape[dimension]]++; });
  return counts;
}

}  // namespace tilesim
