// Launches the kernels that move elements about (kernels/builtin/args/gather.h), with blocks that suit the tensors
// and fit L1.
#pragma once

#include <string>

#include "kernels/builtin/args/gather.h"
#include "sim/ops/lowering.hpp"
#include "sim/program/rearrangement.hpp"

namespace tilesim {

// How the output's blocks share the tiles of a tiled source.
struct Sharing {
  enum class Kind : std::uint8_t {
    Neighbours,  // a block reads a few strips of 32 rows, as do the blocks next to it
    Scattered,   // each row of a block may lie in another strip, whose other rows `sharers` blocks need
    None,        // the other rows of those strips are of no foreseeable use
  };
  Kind kind = Kind::Neighbours;
  std::int64_t sharers = 1;
  // They lie this many (padded) rows apart, or with `along_columns` this many columns.
  std::int64_t distance = abi::kTileSide;
  bool along_columns = false;
};

// The tensor as the kernels see it. One with a page size of its own is a table of pages.
args::Table table_of(const DeviceTensor& tensor);

// `stride` is the distance between neighbours along the source's dimension.
args::AxisMap axis_of(const DimensionMap& map, std::int64_t stride);

class Gather {
 public:
  // The sources have the output's dtype. `own_words` is the length of the kernel's
  // own arguments; each mover also gets `scratch_bytes` of L1.
  Gather(Lowering& lowering, const DeviceTensor& output, const TensorRefs& sources, const Sharing& sharing,
         std::size_t own_words, std::int64_t scratch_bytes = 0);

  const args::Table& source(std::size_t index) const { return tables_.at(index); }
  // Lists another tensor's pages among the arguments, and says where.
  std::uint32_t add_pages(const DeviceTensor& tensor);

  // `kernel` is a path under kernels/builtin.
  void launch(const std::string& kernel, const Arguments& own_arguments, const std::string& name = "",
              bool branches_on_data = false);

 private:
  void choose_blocks(std::int64_t tiles_across, std::int64_t slots);
  std::int64_t blocks() const;
  void fit_blocks();

  Lowering& lowering_;
  Sharing sharing_;
  std::int64_t scratch_bytes_;
  args::GatherArgs gather_{};
  std::vector<args::Table> tables_;
  Arguments pages_;
  std::size_t words_;  // of common arguments so far
};

}  // namespace tilesim
