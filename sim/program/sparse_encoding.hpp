// A #sparse_tensor.encoding with its symbols and slices settled: how dimensions become levels, and how each is stored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/program/host_values.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// The readers keep the state of every level in their private RAM.
inline constexpr std::size_t kMostLevels = 12;

enum class LevelFormat { Dense, Batch, Compressed, LooseCompressed, Singleton, Structured };

// What a level's coordinate is, for an element at `d` along its dimension.
enum class LevelPart {
  Whole,    // d
  Block,    // d floordiv block
  InBlock,  // d mod block
  Counter,  // ELL: how many non-zeros with the same d come before it
};

struct SparseLevel {
  LevelFormat format = LevelFormat::Dense;
  LevelPart part = LevelPart::Whole;
  std::size_t dimension = 0;
  std::int64_t block = 1;  // a counter's size is a multiple of it
  std::int64_t size = 0;   // zero for a counter whose size the data decides
  std::int64_t kept = 0;   // the N of structured[N, M]
  bool unique = true;
  bool ordered = true;
  bool soa = false;

  bool is_dense() const { return format == LevelFormat::Dense || format == LevelFormat::Batch; }
  // What a step of its coordinate adds to its dimension's.
  std::int64_t weight() const { return part == LevelPart::Block ? block : part == LevelPart::Counter ? 0 : 1; }
};

// Element i of the tensor is element offset + i * stride of what is stored.
struct DimensionSlice {
  std::int64_t offset = 0;
  std::int64_t stride = 1;
};

struct SparseEncoding {
  std::string text;  // as MLIR prints it
  std::vector<SparseLevel> levels;
  Shape shape;                         // of the tensor
  Shape stored_shape;                  // larger if the tensor is a slice
  std::vector<DimensionSlice> slices;  // one for each dimension
  DType position_type = DType::I64;
  DType coordinate_type = DType::I64;
  std::optional<Scalar> explicit_value;

  bool is_sliced() const { return shape != stored_shape; }
  // How many of the first levels are `batch`.
  std::size_t batch_levels() const;
};

// Gives the levels their sizes from the stored shape. Throws unless they tell every element apart.
void size_levels(SparseEncoding& encoding);

// Whether the last two levels make dense 32x32 blocks of a dtype that the matrix unit reads, and so are kept as tiles.
bool has_tile_blocks(const TensorSpec& spec);

}  // namespace tilesim
