// Launches a matmul whose sparse operand is multiplied a non-zero at a time.
#include <algorithm>
#include <bit>

#include "kernels/abi/memory_map.h"
#include "kernels/builtin/args/sparse_levels.h"
#include "sim/ops/conform.hpp"
#include "sim/ops/matmul.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/sparse_product.hpp"

namespace tilesim {
namespace {

// About what a worker spends on each, to share out work and to compare plans by.
constexpr double kRowWeight = 150;
constexpr double kNonzeroWeight = 130;
constexpr double kFloatProductWeight = 320;
constexpr double kIntegerProductWeight = 60;
constexpr double kSetUpWeight = 6000;
// Shares of columns start on whole 16-byte words.
constexpr std::int64_t kColumnUnit = abi::kL1Alignment / 4;

DType sum_dtype(const Lowering& lowering) {
  const DType left = lowering.input(0).spec.dtype, right = lowering.input(1).spec.dtype,
              output = lowering.output().spec.dtype;
  if (is_float(left)) return left == DType::F64 || right == DType::F64 ? DType::F64 : DType::F32;
  return is_float(output) || output == DType::Bool || output == DType::I64 ? DType::I64 : DType::I32;
}

double nonzero_weight(const SparseProduct& product, std::int64_t columns) {
  return kNonzeroWeight + columns * (is_float(product.dense->spec.dtype) ? kFloatProductWeight : kIntegerProductWeight);
}

// As one run of [K, extent] matrices.
const DeviceTensor& dense_run(Lowering& lowering, const SparseProduct& product) {
  const DeviceTensor& dense =
      product.dense_has_k_last && product.extent > 1 ? transposed(lowering, *product.dense) : *product.dense;
  return as_spec(lowering, dense,
                 {.shape = dense.spec.shape,
                  .dtype = is_block_float(dense.spec.dtype) ? DType::Bf16 : dense.spec.dtype,
                  .layout = Layout::RowMajor,
                  .page_size = sparse::kDenseLineBytes});
}

// Rows are shared out by their non-zeros, and columns too if there are fewer rows than workers.
std::vector<Arguments> share_out(const ChipConfig& chip, const SparseProduct& product, std::int64_t& most_rows,
                                 std::int64_t& most_columns) {
  const SparseOperand& sparse = product.sparse;
  const std::int64_t rows = product.matrices() * sparse.view.rows, own_rows = sparse.view.matrices * sparse.view.rows;
  const double work = kRowWeight * rows + nonzero_weight(product, product.extent) * rows / own_rows * sparse.nonzeros();
  const auto workers = static_cast<std::int64_t>(std::min<double>(worker_count(chip), 1 + work / kSetUpWeight));
  most_columns = round_up(ceil_div(product.extent, std::max<std::int64_t>(workers / rows, 1)), kColumnUnit);
  const std::vector<std::int64_t> cuts = balanced_cuts(rows, workers, [&](std::int64_t row) {
    const std::int64_t before =
        std::ranges::lower_bound(sparse.indices, row % own_rows * sparse.view.columns) - sparse.indices.begin();
    const std::int64_t nonzeros = row / own_rows * sparse.nonzeros() + before;
    return kRowWeight * row + nonzero_weight(product, product.extent) * nonzeros;
  });
  std::vector<Arguments> shares;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    most_rows = std::max(most_rows, cuts[i + 1] - cuts[i]);
    for (std::int64_t column = 0; column < product.extent; column += most_columns) {
      shares.push_back({cuts[i], cuts[i + 1] - cuts[i], column, std::min(most_columns, product.extent - column)});
    }
  }
  return shares;
}

// The cache takes most of a worker's L1, and the sums the rest.
void launch_direct(Lowering& lowering, const SparseProduct& product, const DeviceTensor& dense,
                   const DeviceTensor& sums) {
  constexpr std::int64_t kLineWithTag = sparse::kDenseLineBytes + 4;
  std::int64_t rows = 1, columns = 0;
  const std::vector<Arguments> shares = share_out(lowering.chip(), product, rows, columns);
  const std::int64_t fixed = walker_bytes(product.sparse) + abi::kL1Alignment,
                     sum_bytes = value_bits(sums.spec.dtype) / 8;
  const std::int64_t room = std::max(worker_bytes(lowering) - fixed, 2 * kLineWithTag);
  const std::int64_t lines = std::min(std::bit_ceil<std::uint64_t>(dense.layout.pages()),
                                      std::bit_floor<std::uint64_t>(room * 7 / 8 / kLineWithTag));
  const std::int64_t most_sums = (room - lines * kLineWithTag) / sum_bytes;
  columns = std::min(columns, most_sums / kColumnUnit * kColumnUnit);
  rows = std::min(rows, most_sums / columns);
  Arguments arguments =
      words_of(sparse::Direct{.sum_type = word(static_cast<int>(sums.spec.dtype)),
                              .sparse_type = word(static_cast<int>(product.sparse.tensor->spec.dtype)),
                              .dense_type = word(static_cast<int>(dense.spec.dtype)),
                              .dense_shift = word(std::countr_zero(word(value_bits(dense.spec.dtype) / 8))),
                              .rows = word(product.sparse.view.rows),
                              .depth = word(product.sparse.view.columns),
                              .columns = word(product.extent),
                              .sparse_batched = product.sparse_batched(),
                              .dense_batched = product.dense_batched,
                              .block_rows = word(rows),
                              .block_columns = word(columns),
                              .cache_lines = word(lines)});
  append(arguments, walker_arguments(product.sparse, false));
  arguments.insert(arguments.end(), {pages_of(dense), pages_of(sums)});
  launch_workers(lowering, "", "dataflow/sparse_direct.cpp", shares,
                 fixed + lines * kLineWithTag + rows * columns * sum_bytes, arguments);
}

}  // namespace

std::optional<double> guess_direct_cycles(const ChipConfig& chip, const SparseProduct& product) {
  const TensorSpec& dense = product.dense->spec;
  const std::int64_t rows = product.matrices() * product.sparse.view.rows;
  const bool has_addresses =
      element_count(dense.shape) * std::max(value_bits(dense.dtype), 16) / 8 <= UINT32_MAX && rows <= INT32_MAX;
  if (product.conv || is_block_float(product.sparse.tensor->spec.dtype) || !has_addresses) return std::nullopt;
  const double nonzeros =
      static_cast<double>(product.sparse.nonzeros()) * product.matrices() / product.sparse.view.matrices;
  const double workers = std::min(worker_count(chip), rows * ceil_div(product.extent, kColumnUnit));
  const double row_weight = kRowWeight + static_cast<double>(product.extent * chip.riscv.l1_store_cycles * 4);
  return kSetUpWeight + (rows * row_weight + nonzeros * nonzero_weight(product, product.extent)) / workers;
}

void multiply_directly(Lowering& lowering, const SparseProduct& product) {
  const DeviceTensor& dense = dense_run(lowering, product);
  TensorSpec spec{product.batch, sum_dtype(lowering), Layout::RowMajor};
  spec.shape.insert(spec.shape.end(), {product.sparse.view.rows, product.extent});
  if (!product.sparse_is_right || product.extent == 1) {
    return produce_as(lowering, spec, [&](const DeviceTensor& sums) { launch_direct(lowering, product, dense, sums); });
  }
  const DeviceTensor& sums = lowering.temporary("sums", spec);
  launch_direct(lowering, product, dense, sums);
  std::iter_swap(spec.shape.end() - 2, spec.shape.end() - 1);
  produce_as(lowering, {spec.shape, spec.dtype}, [&](const DeviceTensor& result) {
    lowering.run({.name = "transpose", .attributes = {{"dim0", std::int64_t{-2}}, {"dim1", std::int64_t{-1}}}}, {&sums},
                 result);
  });
}

}  // namespace tilesim
