#include "sim/readers/data_file.hpp"

#include <algorithm>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"
#include "sim/program/rearrangement.hpp"
#include "sim/readers/matrix_market.hpp"
#include "sim/readers/npy.hpp"

namespace tilesim {
namespace {

bool is_matrix_market(const std::string& path) { return extension_of(path) == ".mtx" || extension_of(path) == ".mm"; }

// A matrix also stands for a vector, or for a batch of one.
Shape seen_with_rank(const Shape& matrix, std::size_t rank) {
  if (rank == 1 && std::ranges::count(matrix, 1) > 0) return {element_count(matrix)};
  return rank > matrix.size() ? with_rank(matrix, rank) : matrix;
}

}  // namespace

Shape read_data_shape(const std::string& path, std::optional<std::size_t> rank) {
  return is_matrix_market(path) ? seen_with_rank(read_matrix_market_spec(path).shape, rank.value_or(2))
                                : read_npy_shape(path);
}

DType read_data_dtype(const std::string& path) {
  return is_matrix_market(path) ? read_matrix_market_spec(path).dtype : read_npy_dtype(path);
}

HostTensor read_data(const std::string& path) {
  if (!is_matrix_market(path)) return read_npy(path);
  const SparseEntries entries = read_matrix_market(path);
  if (element_count(entries.shape) > kMostStored) {
    throw bad_input("a matrix of {} is too large to spread out; the limit is 2^28 elements", to_string(entries.shape))
        .at({path});
  }
  HostTensor dense{entries.shape};
  read_window(entries, {0, entries.shape[0], 0, entries.shape[1]}, dense.values);
  return dense;
}

SparseEntries read_data_entries(const std::string& path, std::size_t rank) {
  if (!is_matrix_market(path)) return entries_of(read_npy(path));
  SparseEntries entries = read_matrix_market(path);
  entries.shape = seen_with_rank(entries.shape, rank);
  return entries;
}

void load_data(const std::string& path, const DeviceTensor& tensor, Padding padding) try {
  if (!is_matrix_market(path)) return load_npy(path, tensor, padding);
  const SparseEntries entries = read_data_entries(path, tensor.spec.shape.size());
  if (entries.shape != tensor.spec.shape) {
    throw bad_input("the matrix has shape {}, and tensor '{}' has {}; correct the tensor's", to_string(entries.shape),
                    tensor.name, to_string(tensor.spec.shape));
  }
  write_entries(tensor, entries, padding);
} catch (const Error& error) {
  throw error.at({path});
}

}  // namespace tilesim
