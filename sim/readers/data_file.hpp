// A tensor's data in either kind of file: Matrix Market if its name ends in .mtx or .mm, and otherwise .npy.
#pragma once

#include <optional>
#include <string>

#include "sim/program/sparse_entries.hpp"

namespace tilesim {

// Where `rank` is 1, a Matrix Market file of one row or column counts as a vector.
Shape read_data_shape(const std::string& path, std::optional<std::size_t> rank = {});
DType read_data_dtype(const std::string& path);
HostTensor read_data(const std::string& path);
SparseEntries read_data_entries(const std::string& path, std::size_t rank);
// The file's shape must be the tensor's.
void load_data(const std::string& path, const DeviceTensor& tensor, Padding padding);

}  // namespace tilesim
