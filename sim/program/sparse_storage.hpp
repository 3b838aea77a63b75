// The positions, coordinates and values that an encoding makes of a tensor's non-zeros, as MLIR's runtime has them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/program/sparse_encoding.hpp"
#include "sim/program/sparse_entries.hpp"

namespace tilesim {

struct LevelArray {
  std::string name;  // "pos1", "crd1" or "values"
  DType dtype{};
  Shape shape;  // the sizes of any batch levels, and then each batch's length
};

// Where a level finds its numbers among the arrays.
struct StoredLevel {
  std::int64_t size = 0;
  std::optional<std::size_t> positions;
  std::optional<std::size_t> coordinates;
  // The levels of a COO share one array unless they are `soa`: a node's coordinate is at node * stride + offset.
  std::int64_t stride = 1;
  std::int64_t offset = 0;
};

struct SparseLayout {
  std::vector<StoredLevel> levels;
  std::vector<LevelArray> arrays;
  std::optional<std::size_t> values;  // none if every stored entry is the explicit value
};

struct SparseStorage {
  SparseLayout layout;
  std::vector<HostValues> contents;  // of each array
  std::vector<std::int64_t> places;  // of each entry among the values
};

// The entries have the stored shape, and values of the dtype. Throws bad_input, saying where, if they break the
// encoding.
SparseStorage build_storage(const SparseEntries& entries, const SparseEncoding& encoding, DType dtype);

}  // namespace tilesim
