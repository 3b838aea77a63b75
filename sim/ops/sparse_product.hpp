// A matmul or conv2d with one sparse operand, and the two ways to compute it.
#pragma once

#include <optional>

#include "kernels/builtin/args/sparse_product.h"
#include "sim/ops/sparse_operand.hpp"
#include "sim/program/conv_shape.hpp"

namespace tilesim {

// On either side, the sparse operand is seen with K along its rows.
struct SparseProduct {
  SparseOperand sparse;
  bool sparse_is_right = false;
  const DeviceTensor* dense = nullptr;
  bool dense_has_k_last = false;
  bool dense_batched = false;
  std::int64_t extent = 0;  // the dense operand's other size: N, M or the output's pixels
  Shape batch;              // of the result
  std::optional<ConvShape> conv;

  std::int64_t matrices() const { return element_count(batch); }
  bool sparse_batched() const { return sparse.view.matrices > 1; }
};

// The tile path: the matrix unit multiplies the tiles that hold something.
struct TilePlan {
  sparse::TileProduct fields{};
  // The bands are cut into `band_shares`, and the extent into `line_shares`. Cores that are neighbours in a row of
  // `across` share their sparse tiles, and those in a column of `down` their dense ones.
  std::int64_t band_shares = 0;
  std::int64_t line_shares = 0;
  std::int64_t across = 0;
  std::int64_t down = 0;
  std::int64_t dense_slots = 0;
  double guessed_cycles = 0;  // only to compare plans by
};

// Nothing if its buffers cannot fit L1, or a convolution's windows cannot be gathered.
std::optional<TilePlan> plan_tile_product(const Lowering& lowering, const SparseProduct& product);
void multiply_tiles(Lowering& lowering, const SparseProduct& product, const TilePlan& plan);

inline constexpr std::int64_t kSparseSlots = 3;
inline constexpr std::int64_t kResultSlots = 2;
// Of each core's L1, what a convolution's image may take.
inline constexpr std::int64_t kImageBytes = 64 << 10;
// The dtypes in which the matrix unit gets the dense operand and gives the result.
DType dense_tile_dtype(const SparseProduct& product);
DType result_tile_dtype(const Lowering& lowering);

// The direct path, for a matmul: the RISC-V cores multiply the non-zeros one by one.
std::optional<double> guess_direct_cycles(const ChipConfig& chip, const SparseProduct& product);
void multiply_directly(Lowering& lowering, const SparseProduct& product);

}  // namespace tilesim
