// A sparse input as a lowering sees it: a stack of matrices, cut into tiles.
#pragma once

#include <functional>

#include "sim/ops/lowering.hpp"
#include "sim/program/sparse_tensor.hpp"

namespace tilesim {

// How the blocks that a tensor keeps as tiles lie in a view of it.
enum class BlockFit { None, Upright, Transposed };

// The host knows where the non-zeros are, as it laid them out. It uses that to size buffers and to share out work;
// kernels find the non-zeros in the level arrays.
struct SparseOperand {
  SparseOperand(const DeviceTensor& tensor, MatrixView view);

  const SparseTensor& sparse() const { return *tensor->sparse; }
  const SparseEncoding& encoding() const { return *tensor->spec.encoding; }
  std::int64_t nonzeros() const { return sparse().entries.size(); }
  std::int64_t all_tiles() const { return view.matrices * bands * column_tiles; }
  // Of the tiles that hold something, how many come before tile number `tile`.
  std::int64_t filled_before(std::int64_t tile) const;
  BlockFit block_fit() const;
  // Whether `dimension` is the one whose neighbours are neighbouring columns, in runs that are multiples of `unit`.
  bool runs_along_rows(std::size_t dimension, std::int64_t unit) const;

  const DeviceTensor* tensor;
  MatrixView view;
  std::int64_t bands = 0;  // rows of tiles in one matrix
  std::int64_t column_tiles = 0;
  std::vector<std::int64_t> indices;          // of the non-zeros in the view, rising
  std::vector<std::int64_t> filled;           // the tiles that hold something, rising
  std::vector<std::int64_t> nonzeros_before;  // each of those, and the end
};

// What the kernels' LevelArray and LevelWalker open. With `whole_blocks`, the walk stops at the tiles of values.
Arguments array_arguments(const DeviceTensor& array, std::int64_t batch_length = 0);
Arguments walker_arguments(const SparseOperand& operand, bool whole_blocks);
std::int64_t walker_bytes(const SparseOperand& operand);

// Cuts `units` into at most `parts` runs of about the same weight, none empty. Returns their starts, and the end.
std::vector<std::int64_t> balanced_cuts(std::int64_t units, std::int64_t parts,
                                        const std::function<double(std::int64_t)>& weight_before);

// Launches a kernel on as many data-movement cores as there are shares. Each is a first unit, a count, and words of its
// own.
void launch_workers(Lowering& lowering, const std::string& name, const std::string& source,
                    const std::vector<Arguments>& shares, std::int64_t buffer_bytes, const Arguments& common_arguments);
std::int64_t worker_count(const ChipConfig& chip);
// The L1 that each of them may take.
std::int64_t worker_bytes(const Lowering& lowering);

// For the step's report.
void note_sparsity(Lowering& lowering, const SparseOperand& operand, const std::string& path, bool skips_tiles);

}  // namespace tilesim
