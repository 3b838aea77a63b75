#include "sim/ops/sparse_operand.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "kernels/builtin/args/sparse_levels.h"
#include "sim/ops/riscv_workers.hpp"

namespace tilesim {
namespace {

static_assert(kMostLevels == sparse::kMostLevels);
constexpr std::int64_t kSide = abi::kTileSide;

std::uint32_t array_word(std::optional<std::size_t> array) { return array.value_or(sparse::kNone); }

std::vector<sparse::Dimension> dimensions_of(const SparseOperand& operand) {
  const SparseEncoding& encoding = operand.encoding();
  const std::vector<MatrixAxis>& axes = operand.view.axes;
  std::vector<sparse::Dimension> dimensions(axes.size());
  std::array<std::int64_t, 3> weights{1, 1, 1};
  for (std::size_t d = axes.size(); d-- > 0;) {
    std::int64_t& weight = weights[static_cast<std::size_t>(axes[d])];
    dimensions[d] = {.axis = static_cast<sparse::Axis>(axes[d]),
                     .size = word(encoding.shape[d]),
                     .weight = word(weight),
                     .is_slowest = &*std::ranges::find(axes, axes[d]) == &axes[d],
                     .offset = word(encoding.slices[d].offset),
                     .step = word(encoding.slices[d].stride)};
    weight *= encoding.stored_shape[d];
    if (weight > INT32_MAX)
      throw not_modelled("a sparse tensor with more than 2^31 - 1 rows, columns or matrices is not modelled");
  }
  return dimensions;
}

sparse::Level level_of(const SparseOperand& operand, std::size_t number, std::size_t count,
                       const std::vector<sparse::Dimension>& dimensions) {
  const std::vector<SparseLevel>& levels = operand.encoding().levels;
  const SparseLevel& level = levels[number];
  const StoredLevel& stored = operand.sparse().layout.levels[number];
  const auto step_along = [&](const SparseLevel& own, sparse::Axis axis) {
    const sparse::Dimension& dimension = dimensions[own.dimension];
    return dimension.axis == axis ? word(own.weight() * dimension.weight) : 0;
  };
  const auto moves_row = [&](const SparseLevel& own) { return step_along(own, sparse::Axis::Row) != 0; };
  const bool is_bounded = level.part == LevelPart::Whole || level.part == LevelPart::Block;
  return {.positions = array_word(stored.positions),
          .position_shift = level.format == LevelFormat::LooseCompressed,
          .children = word(level.is_dense() ? stored.size : std::max<std::int64_t>(level.kept, 1)),
          .coordinates = array_word(stored.coordinates),
          .stride = word(stored.stride),
          .offset = word(stored.offset),
          .ordered = level.ordered,
          .dimension = is_bounded ? word(level.dimension) : sparse::kNone,
          .block = word(level.block),
          .step = {step_along(level, sparse::Axis::Matrix), step_along(level, sparse::Axis::Row),
                   step_along(level, sparse::Axis::Column)},
          .ends_row = moves_row(level) && std::ranges::none_of(levels | std::views::drop(number + 1), moves_row),
          .ends_batch = number + 1 == operand.encoding().batch_levels() && number + 1 < count};
}

sparse::Storage storage_of(const SparseOperand& operand, bool whole_blocks,
                           const std::vector<sparse::Dimension>& dimensions) {
  const SparseLayout& layout = operand.sparse().layout;
  const TensorSpec& spec = operand.tensor->spec;
  const std::uint64_t value = layout.values ? 0 : stored_bits(*operand.encoding().explicit_value, spec.dtype);
  sparse::Storage storage{.dimensions = word(dimensions.size()),
                          .levels = word(layout.levels.size() - (whole_blocks ? 2 : 0)),
                          .arrays = word(layout.arrays.size()),
                          .values = array_word(layout.values),
                          .tiled_values = has_tile_blocks(spec),
                          .whole_blocks = whole_blocks,
                          .explicit_value = {word(value), word(value >> 32)},
                          .row_step = 1,
                          .column_step = 1};
  for (const sparse::Dimension& each : dimensions) {
    if (each.axis == sparse::Axis::Row)
      std::tie(storage.row_offset, storage.row_step) = std::pair(each.offset, each.step);
    if (each.axis == sparse::Axis::Column)
      std::tie(storage.column_offset, storage.column_step) = std::pair(each.offset, each.step);
  }
  return storage;
}

}  // namespace

SparseOperand::SparseOperand(const DeviceTensor& tensor, MatrixView seen_as)
    : tensor(&tensor),
      view(std::move(seen_as)),
      bands(ceil_div(view.rows, kSide)),
      column_tiles(ceil_div(view.columns, kSide)),
      indices(indices_in(view, sparse().entries)) {
  if (!std::ranges::is_sorted(indices)) std::ranges::sort(indices);
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;  // of neighbours in one tile
  for (const std::int64_t index : indices) {
    const std::int64_t row = index / view.columns;
    const std::int64_t tile =
        (row / view.rows * bands + row % view.rows / kSide) * column_tiles + index % view.columns / kSide;
    if (runs.empty() || runs.back().first != tile) runs.emplace_back(tile, 0);
    ++runs.back().second;
  }
  std::ranges::sort(runs);
  nonzeros_before = {0};
  for (const auto& [tile, count] : runs) {
    if (filled.empty() || filled.back() != tile) {
      filled.push_back(tile);
      nonzeros_before.push_back(nonzeros_before.back());
    }
    nonzeros_before.back() += count;
  }
}

std::int64_t SparseOperand::filled_before(std::int64_t tile) const {
  return std::ranges::lower_bound(filled, tile) - filled.begin();
}

bool SparseOperand::runs_along_rows(std::size_t dimension, std::int64_t unit) const {
  const std::int64_t size = tensor->spec.shape[dimension];
  return view.axes[dimension] == MatrixAxis::Column && (size == view.columns || size % unit == 0) &&
         std::ranges::count(view.axes | std::views::drop(dimension + 1), MatrixAxis::Column) == 0;
}

BlockFit SparseOperand::block_fit() const {
  if (!has_tile_blocks(tensor->spec)) return BlockFit::None;
  const std::size_t down = encoding().levels.end()[-2].dimension, across = encoding().levels.back().dimension;
  if (view.axes[down] == MatrixAxis::Row && runs_along_rows(across, kSide)) return BlockFit::Upright;
  return view.axes[across] == MatrixAxis::Row && runs_along_rows(down, kSide) ? BlockFit::Transposed : BlockFit::None;
}

Arguments array_arguments(const DeviceTensor& array, std::int64_t batch_length) {
  Arguments arguments =
      words_of(sparse::Array{word(std::bit_width(word(value_bits(array.spec.dtype) / 16))), word(batch_length)});
  arguments.push_back(pages_of(array));
  return arguments;
}

Arguments walker_arguments(const SparseOperand& operand, bool whole_blocks) {
  const std::vector<sparse::Dimension> dimensions = dimensions_of(operand);
  const sparse::Storage storage = storage_of(operand, whole_blocks, dimensions);
  Arguments arguments = words_of(storage);
  for (const sparse::Dimension& dimension : dimensions) append_words(arguments, dimension);
  for (std::size_t i = 0; i < storage.levels; ++i)
    append_words(arguments, level_of(operand, i, storage.levels, dimensions));
  for (std::size_t i = 0; i < storage.arrays; ++i) {
    const std::int64_t unit = whole_blocks && i == storage.values ? abi::kTileValues : 1;
    append(arguments,
           array_arguments(*operand.sparse().arrays[i], operand.sparse().layout.arrays[i].shape.back() / unit));
  }
  return arguments;
}

std::int64_t walker_bytes(const SparseOperand& operand) {
  return std::ssize(operand.sparse().arrays) * sparse::kCursorBytes;
}

std::vector<std::int64_t> balanced_cuts(std::int64_t units, std::int64_t parts,
                                        const std::function<double(std::int64_t)>& weight_before) {
  parts = std::min(parts, units);
  const double share = weight_before(units) / static_cast<double>(parts);
  std::vector<std::int64_t> cuts{0};
  for (std::int64_t part = 1; part < parts; ++part) {
    const auto is_early = [&](std::int64_t unit) {
      return weight_before(unit) + weight_before(unit + 1) < 2 * share * static_cast<double>(part);
    };
    const auto open = std::views::iota(cuts.back() + 1, units - (parts - part));
    cuts.push_back(cuts.back() + 1 + (std::ranges::partition_point(open, is_early) - open.begin()));
  }
  cuts.push_back(units);
  return cuts;
}

std::int64_t worker_count(const ChipConfig& chip) { return std::int64_t{kWorkersPerCore} * chip.cores(); }

std::int64_t worker_bytes(const Lowering& lowering) {
  return lowering.free_l1_bytes() / kWorkersPerCore - 2 * args::kScalarAlignment;
}

void launch_workers(Lowering& lowering, const std::string& name, const std::string& source,
                    const std::vector<Arguments>& shares, std::int64_t buffer_bytes,
                    const Arguments& common_arguments) {
  const std::int64_t bytes = round_up(buffer_bytes, args::kScalarAlignment) + args::kScalarAlignment;
  KernelProgram program = on_riscv_workers(lowering.chip(), source, std::ssize(shares), bytes, common_arguments);
  std::size_t next = 0;
  for (KernelSpec& kernel : program.kernels) {
    kernel.dynamic_noc = true;
    for (auto& [core, arguments] : kernel.runtime_args) {
      arguments.resize(1);  // its buffer
      append(arguments, next < shares.size() ? shares[next++] : Arguments(shares[0].size(), 0));
    }
  }
  program.name = name;
  program.branches_on_data = true;
  lowering.launch(std::move(program));
}

void note_sparsity(Lowering& lowering, const SparseOperand& operand, const std::string& path, bool skips_tiles) {
  const TensorSpec& spec = operand.tensor->spec;
  lowering.note("sparse_tensor", operand.tensor->name);
  lowering.note("sparse_path", path);
  lowering.note("nonzeros", operand.nonzeros());
  lowering.note("stored_bytes", operand.sparse().stored_bytes);
  lowering.note("dense_bytes", element_count(spec.shape) * tile_bytes(spec.dtype) / abi::kTileValues);
  lowering.note("tiles", operand.all_tiles());
  lowering.note("tiles_skipped", skips_tiles ? operand.all_tiles() - std::ssize(operand.filled) : 0);
}

}  // namespace tilesim
