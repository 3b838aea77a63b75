// What a tensor is and where it should live.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/interface/units.hpp"
#include "sim/program/dtype.hpp"

namespace tilesim {

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxRank = 16;
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 44;

// Throws for a negative size, or past the limits above; after it, arithmetic on a tensor's sizes cannot overflow.
std::int64_t element_count(const Shape& shape);
// Counting from the last dimension, which is 0. Those that the shape lacks have size 1.
inline std::int64_t size_from_end(const Shape& shape, std::size_t dim) {
  return dim < shape.size() ? shape[shape.size() - 1 - dim] : 1;
}
// Elements between neighbours along each dimension.
Shape strides_of(const Shape& shape);
// "2x3x4"
std::string to_string(const Shape& shape);

// A rectangle of logical cores, ends included.
struct CoreRange {
  Coord first;
  Coord last;
  bool operator==(const CoreRange&) const = default;
};
using CoreRanges = std::vector<CoreRange>;

// Range by range, each along its rows or, with `by_column`, down its columns.
std::vector<Coord> cores_in(const CoreRanges& ranges, bool by_column = false);
// Ranges that cover the cores, in their order.
CoreRanges ranges_of(const std::vector<Coord>& cores);

enum class Layout { Tile, RowMajor };
enum class Memory { Dram, L1, HeightSharded, WidthSharded, BlockSharded };

// As descriptors and reports spell them.
inline constexpr std::array kLayoutNames{"tile", "row_major"};
inline constexpr std::array kMemoryNames{"dram", "l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"};
inline const char* name_of(Layout layout) { return kLayoutNames.at(static_cast<std::size_t>(layout)); }
inline const char* name_of(Memory memory) { return kMemoryNames.at(static_cast<std::size_t>(memory)); }

// What is left out is chosen to spread the tensor over the compute grid.
struct ShardRequest {
  std::int64_t most_cores = 0;
  CoreRanges cores;
  std::optional<std::array<std::int64_t, 2>> shape;  // rows and columns, in elements
  bool column_major = false;
  bool operator==(const ShardRequest&) const = default;
};

struct SparseEncoding;

struct TensorSpec {
  Shape shape;
  DType dtype = DType::Bf16;
  Layout layout = Layout::Tile;
  Memory memory = Memory::Dram;
  ShardRequest shard;
  // Row-major and interleaved only. Not zero: the elements form one run, cut into pages of this many bytes.
  std::int64_t page_size = 0;
  // Tiled only: all leading dimensions are collapsed into rows before these are padded to 32, as older op-trace
  // tables state. Hardware pads each matrix.
  bool collapsed = false;
  // Set for a sparse tensor, which has level arrays in place of a layout.
  std::shared_ptr<const SparseEncoding> encoding;

  bool is_sharded() const { return memory != Memory::Dram && memory != Memory::L1; }
  // Every tensor is also a table of rows: its last dimension by all the others.
  std::int64_t columns() const { return shape.empty() ? 1 : shape.back(); }
  std::int64_t rows() const;
  bool operator==(const TensorSpec&) const = default;
};

}  // namespace tilesim
