// A permutation that moves the last dimension takes up to three launches, as in ttnn: rows are gathered until the
// dimension that ends up last stands next to it, the two are transposed in tiles, and rows are gathered again.
#include <algorithm>
#include <numeric>

#include "kernels/builtin/args/transpose.h"
#include "sim/ops/moves.hpp"
#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

constexpr int kMostBatch = 4;

Shape permuted(const Shape& shape, const Shape& permutation) {
  Shape result;
  for (const std::int64_t dimension : permutation) result.push_back(shape[dimension]);
  return result;
}

// The last dimension stays.
void gather_rows(Lowering& lowering, const DeviceTensor& from, const Shape& permutation, const DeviceTensor& to) {
  if (std::ranges::is_sorted(permutation)) return move_in_order(lowering, from, to);
  Piece piece{&from};
  for (const std::size_t dimension : permutation) piece.maps.push_back({dimension, from.spec.shape[dimension]});
  move_pieces(lowering, {piece}, to);
}

void transpose_tiles(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to) {
  const int bits = value_bits(to.spec.dtype);
  const bool wide_dst = needs_wide_dst(to.spec.dtype);
  // Two buffers of two batches each.
  const std::int64_t batch = std::clamp<std::int64_t>(lowering.free_l1_bytes() / (4 * to.layout.page_bytes), 1,
                                                      std::min(kMostBatch, lowering.chip().dst_capacity(wide_dst)));
  const Arguments common = words_of(args::TransposeArgs{
      static_cast<std::uint32_t>(ceil_div(to.spec.shape[to.spec.shape.size() - 2], abi::kTileSide)),
      static_cast<std::uint32_t>(to.layout.page_columns), static_cast<std::uint32_t>(batch), bits == 64});
  const WorkShares shares = split_work(lowering.chip(), to.layout.pages());
  const CoreRanges cores = cores_of(shares);

  KernelProgram program =
      streaming_program({"dataflow/transpose_reader.cpp", "dataflow/transpose_writer.cpp", "compute/transpose.cpp"},
                        shares, common, from, to);
  program.kernels.back().compute.fp32_dest_acc_en = wide_dst;
  if (bits == 64) program.kernels.pop_back();
  for (const std::uint32_t index : {args::kTransposeInput, args::kTransposeOutput}) {
    program.cbs.push_back(page_buffer(cores, index, unsigned_format(to.spec.dtype), to.layout.page_bytes, 2 * batch));
  }
  lowering.launch(std::move(program));
}

// Tiled, with each matrix padded.
bool has_plain_tiles(const TensorSpec& spec) {
  TensorSpec plain = spec;
  plain.collapsed = false;
  return spec.layout == Layout::Tile && same_pages(spec, plain);
}

}  // namespace

void move_permuted(Lowering& lowering, const DeviceTensor& from, const Shape& permutation, const DeviceTensor& to) {
  const std::int64_t last = std::ssize(permutation) - 1;
  if (permutation.empty() || permutation.back() == last) return gather_rows(lowering, from, permutation, to);

  // The source's dimensions, in the order that they have at each stage.
  Shape order(permutation.size());
  std::iota(order.begin(), order.end(), 0);
  const DeviceTensor* beside = &from;
  if (permutation.back() != last - 1 || !has_plain_tiles(from.spec)) {
    order = permutation;
    std::erase(order, last);
    order.push_back(last);
    beside = &lowering.temporary("beside", {permuted(from.spec.shape, order), from.spec.dtype});
    gather_rows(lowering, from, order, *beside);
  }
  std::swap(order[last - 1], order[last]);
  if (order == permutation && has_plain_tiles(to.spec)) return transpose_tiles(lowering, *beside, to);

  const DeviceTensor& transposed = lowering.temporary("transposed", {permuted(from.spec.shape, order), to.spec.dtype});
  transpose_tiles(lowering, *beside, transposed);
  Shape rest;
  for (const std::int64_t dimension : permutation) rest.push_back(std::ranges::find(order, dimension) - order.begin());
  gather_rows(lowering, transposed, rest, to);
}

}  // namespace tilesim
