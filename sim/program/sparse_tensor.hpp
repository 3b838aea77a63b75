// A sparse tensor on the chip, and the view of it as a stack of matrices that ops and references take.
#pragma once

#include <memory>
#include <vector>

#include "sim/program/sparse_storage.hpp"

namespace tilesim {

// Level arrays are cut into pages of this size, but for blocks that are kept as tiles. Many cores read the same
// few numbers, and small pages spread those reads over the banks.
inline constexpr std::int64_t kLevelPageBytes = 512;

struct SparseTensor {
  SparseLayout layout;
  std::vector<std::shared_ptr<const DeviceTensor>> arrays;  // one for each of the layout's
  std::int64_t stored_bytes = 0;
  // The host's own copy, from which work is shared out and results are verified.
  SparseEntries entries;
};

enum class MatrixAxis { Matrix, Row, Column };

// Each dimension of the tensor counts along one axis, on which the later dimensions run faster.
struct MatrixView {
  MatrixView(const Shape& shape, std::vector<MatrixAxis> axes);
  // The last two dimensions are rows and columns, or the other way round; a vector is one row.
  static MatrixView of_last_two(const Shape& shape, bool transposed = false);

  std::vector<MatrixAxis> axes;
  std::int64_t matrices = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

// For each entry, its row-major index in the view.
std::vector<std::int64_t> indices_in(const MatrixView& view, const SparseEntries& entries);
// The entries as a tensor of [matrices, rows, columns].
SparseEntries entries_in(const MatrixView& view, const SparseEntries& entries);

}  // namespace tilesim
