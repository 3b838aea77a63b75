// A tensor as the list of its non-zeros, which is all that the host keeps of a sparse one.
#pragma once

#include <string>
#include <vector>

#include "sim/program/host_tensor.hpp"

namespace tilesim {

struct SparseEncoding;

// Of a tensor's non-zeros, and of the numbers in each of its level arrays.
inline constexpr std::int64_t kMostStored = std::int64_t{1} << 28;

struct SparseEntries {
  Shape shape;
  std::vector<std::int64_t> indices;  // row-major and rising
  HostValues values;

  std::int64_t size() const { return std::ssize(indices); }
  double density() const { return static_cast<double>(size()) / static_cast<double>(element_count(shape)); }
  // "[2, 7]"
  std::string place_of(std::int64_t entry) const;
};

// Throws past kMostStored; `what` is plural.
void check_stored_count(std::int64_t count, std::string_view what);

// The order that sorts the keys, with equal ones as they came.
std::vector<std::int64_t> sorting_order(const std::vector<std::int64_t>& keys);
// Puts entries of any order into theirs, and adds up those with the same index.
void sort_entries(SparseEntries& entries);
// Keeps those for whose number `keeps` is true.
void keep_entries(SparseEntries& entries, const std::vector<bool>& keeps);
// Rounds the values to the dtype, and drops the zeros. Throws for a value that an integer dtype cannot hold.
void convert_entries(SparseEntries& entries, DType dtype);

SparseEntries entries_of(const HostTensor& dense);
void read_window(const SparseEntries& entries, const Window& window, HostValues& values);
// Into a dense tensor of as many elements.
void write_entries(const DeviceTensor& tensor, const SparseEntries& entries, Padding padding = Padding::Poison);

// Between a slice's own coordinates and those of the tensor that is stored.
SparseEntries stored_entries(SparseEntries entries, const SparseEncoding& encoding);
SparseEntries sliced_entries(SparseEntries entries, const SparseEncoding& encoding);

// For each entry, how many before it have the same coordinate along the dimension.
std::vector<std::int64_t> count_along(const SparseEntries& entries, std::size_t dimension);

}  // namespace tilesim
