// Matrix Market (.mtx) files. Both functions throw bad_input naming the file and the line.
#pragma once

#include <string>

#include "sim/program/sparse_entries.hpp"

namespace tilesim {

// The shape, with i32 for an integer file and f32 for any other.
TensorSpec read_matrix_market_spec(const std::string& path);

// Symmetric matrices are mirrored, an entry that is listed twice is the sum, and a pattern's values are 1.
SparseEntries read_matrix_market(const std::string& path);

}  // namespace tilesim
