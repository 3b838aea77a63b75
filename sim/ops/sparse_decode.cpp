#include "sim/ops/sparse_decode.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/builtin/args/sparse_levels.h"
#include "sim/ops/product_dtypes.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;

// About what a worker spends on each, to share out work and to compare plans by.
constexpr double kNonzeroWeight = 80;
constexpr double kTileWeight = 200;
constexpr double kPieceWeight = 4000;

TensorSpec index_spec(std::int64_t count) {
  return {.shape = {std::max<std::int64_t>(count, 1)},
          .dtype = DType::U32,
          .layout = Layout::RowMajor,
          .page_size = kLevelPageBytes};
}

bool copies_blocks(const SparseOperand& operand, bool may_transpose) {
  return operand.block_fit() == BlockFit::Upright || (may_transpose && operand.block_fit() == BlockFit::Transposed);
}

// Dense levels that count through the matrices and then the bands, and a compressed one for each band's tiles.
bool is_block_rows(const SparseOperand& operand, bool may_transpose) {
  const std::vector<SparseLevel>& levels = operand.encoding().levels;
  const std::size_t rank = operand.view.axes.size();
  if (!copies_blocks(operand, may_transpose) || levels.size() != rank + 2) return false;
  for (std::size_t i = 0; i < rank; ++i) {
    const MatrixAxis axis = i + 2 < rank ? MatrixAxis::Matrix : i + 1 < rank ? MatrixAxis::Row : MatrixAxis::Column;
    if (operand.view.axes[levels[i].dimension] != axis || (axis == MatrixAxis::Matrix && levels[i].dimension != i))
      return false;
    if (levels[i].format != (axis == MatrixAxis::Column ? LevelFormat::Compressed : LevelFormat::Dense)) return false;
  }
  return true;
}

// Bands are cut into pieces that fit a worker's L1, and into as many as are worth a worker's start.
sparse::Decode plan_pieces(const Lowering& lowering, const SparseOperand& operand, bool whole_blocks,
                           bool keeps_empty) {
  const DType dtype = operand.tensor->spec.dtype;
  const std::int64_t room =
      (worker_bytes(lowering) - walker_bytes(operand) - sparse::kDecodeIndexBytes) / tile_bytes(dtype);
  const std::int64_t bands = operand.view.matrices * operand.bands;
  const double work = kTileWeight * (keeps_empty ? operand.all_tiles() : std::ssize(operand.filled)) +
                      (whole_blocks ? 0 : kNonzeroWeight * operand.nonzeros());
  const std::int64_t wanted =
      std::min(worker_count(lowering.chip()), 1 + static_cast<std::int64_t>(work / kPieceWeight));
  const std::int64_t busy = ceil_div(operand.column_tiles, ceil_div(wanted, bands));
  const std::int64_t width = std::clamp<std::int64_t>(std::min(room, busy), 1, sparse::kMostPieceTiles);
  const std::int64_t pieces = ceil_div(operand.column_tiles, width);
  check_stored_count(bands * pieces, "runs of tiles to decode");
  return {.rows = word(operand.view.rows),
          .columns = word(operand.view.columns),
          .bands = word(operand.bands),
          .column_tiles = word(operand.column_tiles),
          .pieces = word(pieces),
          .piece_tiles = word(ceil_div(operand.column_tiles, pieces)),
          .value_bytes = word(value_bits(dtype) / 8),
          .keeps_empty = keeps_empty};
}

// `targets` are the tiles and, if empty ones are left out, their positions and coordinates.
void launch_decode(Lowering& lowering, const SparseOperand& operand, bool whole_blocks, const TensorRefs& targets,
                   const std::string& name) {
  const DType dtype = operand.tensor->spec.dtype;
  if (is_block_float(dtype) && !whole_blocks) {
    throw not_modelled("{} needs the {} blocks of '{}' the other way round, which is not modelled; use bf16",
                       lowering.op().name, name_of(dtype), operand.tensor->name);
  }
  const sparse::Decode decode = plan_pieces(lowering, operand, whole_blocks, targets.size() == 1);
  const auto filled_before = [&](std::int64_t unit) {
    return operand.filled_before(unit / decode.pieces * operand.column_tiles +
                                 unit % decode.pieces * decode.piece_tiles);
  };
  const std::vector<std::int64_t> cuts = balanced_cuts(
      operand.view.matrices * operand.bands * decode.pieces, worker_count(lowering.chip()), [&](std::int64_t unit) {
        const std::int64_t tiles = filled_before(unit), nonzeros = whole_blocks ? 0 : operand.nonzeros_before[tiles];
        return kPieceWeight * unit + kTileWeight * tiles + kNonzeroWeight * nonzeros;
      });
  std::vector<Arguments> shares;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i)
    shares.push_back({cuts[i], cuts[i + 1] - cuts[i], filled_before(cuts[i])});
  Arguments arguments = words_of(decode);
  append(arguments, walker_arguments(operand, whole_blocks));
  for (const DeviceTensor* target : targets) arguments.push_back(pages_of(*target));
  launch_workers(lowering, name, "dataflow/sparse_decode.cpp", shares,
                 walker_bytes(operand) + sparse::kDecodeIndexBytes + decode.piece_tiles * tile_bytes(dtype), arguments);
}

// Each filled tile as abi::structured_tile_bytes() describes it, in words.
HostValues structured_pages(const SparseOperand& operand, DType dtype, std::int64_t row_values,
                            std::int64_t page_words) {
  const SparseEntries entries = entries_in(operand.view, operand.sparse().entries);
  const std::int64_t value_bytes = value_bits(dtype) / 8;
  std::vector<std::uint32_t> words(std::max<std::size_t>(operand.filled.size(), 1) * page_words);
  for (std::int64_t i = 0; i < entries.size(); ++i) {
    const std::int64_t line = entries.indices[i] / operand.view.columns,
                       column = entries.indices[i] % operand.view.columns;
    const std::int64_t row = line % operand.view.rows, band = line / operand.view.rows * operand.bands + row / kSide;
    std::uint32_t* page = &words[operand.filled_before(band * operand.column_tiles + column / kSide) * page_words];
    std::uint32_t& mask = page[row % kSide];
    const std::uint32_t bits = bits_of(std::get<std::vector<float>>(entries.values)[i]) >> (32 - value_bits(dtype));
    std::memcpy(
        reinterpret_cast<std::byte*>(page + kSide) + (row % kSide * row_values + std::popcount(mask)) * value_bytes,
        &bits, value_bytes);
    mask |= 1U << column % kSide;
  }
  return std::vector<std::int64_t>(words.begin(), words.end());
}

// As on chips that have such a unit, the host packs the operand for it beforehand, as it does a convolution's weights.
FilledTiles pack_structured(Lowering& lowering, const SparseOperand& operand, const SparseLevel& level) {
  const DType dtype = operand_dtype(operand.tensor->spec.dtype);
  const std::int64_t row_values = kSide / level.size * level.kept, bands = operand.view.matrices * operand.bands;
  const std::int64_t page_words = abi::structured_tile_bytes(carrier_format(dtype), row_values) / 4;
  const TensorSpec index = index_spec(std::ssize(operand.filled));
  const auto positions = [&] {
    std::vector<std::int64_t> starts(bands + 1);
    for (std::int64_t band = 0; band <= bands; ++band)
      starts[band] = operand.filled_before(band * operand.column_tiles);
    return starts;
  };
  const auto coordinates = [&] {
    std::vector<std::int64_t> columns(index.shape[0]);
    std::ranges::transform(operand.filled, columns.begin(),
                           [&](std::int64_t tile) { return tile % operand.column_tiles; });
    return columns;
  };
  return {.positions = &lowering.prepared("positions", index_spec(bands + 1), positions),
          .coordinates = &lowering.prepared("coordinates", index, coordinates),
          .tiles = &lowering.prepared("tiles", {{index.shape[0], page_words}, DType::U32, Layout::RowMajor},
                                      [&] { return structured_pages(operand, dtype, row_values, page_words); }),
          .kept = level.kept,
          .group = level.size};
}

}  // namespace

void decode_to_dense(Lowering& lowering, const DeviceTensor& sparse, const DeviceTensor& dense,
                     const std::string& launch_name) {
  const SparseOperand operand(sparse, MatrixView::of_last_two(sparse.spec.shape));
  note_sparsity(lowering, operand, "dense", false);
  launch_decode(lowering, operand, copies_blocks(operand, false), {&dense}, launch_name);
}

const SparseLevel* structured_level(const ChipConfig& chip, const SparseOperand& operand) {
  const SparseLevel& level = operand.encoding().levels.back();
  const bool fits = level.format == LevelFormat::Structured && kSide % level.size == 0 &&
                    level.part == LevelPart::InBlock && !operand.encoding().is_sliced() &&
                    operand.runs_along_rows(level.dimension, level.size);
  return fits && is_float(operand.tensor->spec.dtype) && chip.math.structured_sparsity == "on" ? &level : nullptr;
}

FilledTiles filled_tiles(Lowering& lowering, const SparseOperand& operand, bool may_transpose) {
  if (const SparseLevel* level = structured_level(lowering.chip(), operand))
    return pack_structured(lowering, operand, *level);
  const bool transposed = may_transpose && operand.block_fit() == BlockFit::Transposed;
  const auto& arrays = operand.sparse().arrays;
  if (is_block_rows(operand, may_transpose)) return {arrays[0].get(), arrays[1].get(), arrays[2].get(), transposed};
  const TensorSpec index = index_spec(std::ssize(operand.filled));
  const DeviceTensor& tiles = lowering.temporary("tiles", {{index.shape[0], kSide, kSide}, operand.tensor->spec.dtype});
  const DeviceTensor& positions =
      lowering.temporary("positions", index_spec(operand.view.matrices * operand.bands + 1));
  const DeviceTensor& coordinates = lowering.temporary("coordinates", index);
  launch_decode(lowering, operand, copies_blocks(operand, may_transpose), {&tiles, &positions, &coordinates}, "decode");
  return {&positions, &coordinates, &widened(lowering, tiles), transposed};
}

double guess_decode_cycles(const ChipConfig& chip, const SparseOperand& operand, bool may_transpose) {
  if (structured_level(chip, operand) || is_block_rows(operand, may_transpose)) return 0;
  const double tiles = std::ssize(operand.filled),
               nonzeros = copies_blocks(operand, may_transpose) ? 0 : operand.nonzeros();
  const double pieces = operand.view.matrices * operand.bands * ceil_div(operand.column_tiles, sparse::kMostPieceTiles);
  const double workers = std::min(worker_count(chip), operand.all_tiles());
  return kPieceWeight + (kPieceWeight * pieces + kTileWeight * tiles + kNonzeroWeight * nonzeros) / workers +
         tiles * tile_bytes(operand.tensor->spec.dtype) / dram_bytes_per_cycle(chip);
}

}  // namespace tilesim
