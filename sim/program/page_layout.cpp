#include "sim/program/page_layout.hpp"

#include <algorithm>
#include <set>

#include "kernels/abi/memory_map.h"
#include "models/config/l1_banks.hpp"
#include "models/interface/error.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;

CoreRanges whole_grid(const ChipConfig& chip) { return {{{0, 0}, {chip.compute_grid.x - 1, chip.compute_grid.y - 1}}}; }

void cut_into_pages(const TensorSpec& spec, PageLayout& layout) {
  if (spec.layout == Layout::Tile) {
    const bool stacked = spec.shape.size() > 2 && !spec.collapsed;
    layout.matrix_rows = stacked ? spec.shape[spec.shape.size() - 2] : spec.rows();
    layout.page_rows = spec.rows() / layout.matrix_rows * ceil_div(layout.matrix_rows, kSide);
    layout.page_columns = ceil_div(spec.columns(), kSide);
    layout.page_width = kSide;
    layout.page_bytes = tile_bytes(spec.dtype);
    return;
  }
  if (is_block_float(spec.dtype)) {
    throw bad_input("{} exists only in tiles; remove 'layout: row_major'", name_of(spec.dtype));
  }
  const int value_bytes = value_bits(spec.dtype) / 8;
  if (spec.page_size % value_bytes != 0) {
    throw bad_input("page_size {} is not a whole number of {} values", spec.page_size, name_of(spec.dtype));
  }
  layout.page_width = spec.page_size != 0 ? spec.page_size / value_bytes : spec.columns();
  layout.page_rows = ceil_div(element_count(spec.shape), layout.page_width);
  layout.page_columns = 1;
  layout.page_bytes = layout.page_width * value_bytes;
}

// A shard's extent in elements, and how many shards lie down and across the tensor.
struct ShardGrid {
  std::int64_t height, width, down, across;
};

ShardGrid split(std::int64_t rows, std::int64_t columns, std::int64_t row_unit, std::int64_t column_unit,
                std::int64_t most_down, std::int64_t most_across) {
  const std::int64_t height = most_down == 1 ? rows : std::min(rows, round_up(ceil_div(rows, most_down), row_unit));
  const std::int64_t width = std::min(columns, round_up(ceil_div(columns, most_across), column_unit));
  return {height, width, ceil_div(rows, height), ceil_div(columns, width)};
}

// `extent` is the cores available down and across a block-sharded tensor.
ShardGrid choose_shards(const TensorSpec& spec, std::int64_t rows, std::int64_t columns, std::int64_t cores,
                        Coord extent) {
  const bool tiled = spec.layout == Layout::Tile;
  if (const auto& shape = spec.shard.shape) {
    const auto [height, width] = *shape;
    if (height < 1 || width < 1 || (tiled && (height % kSide != 0 || width % kSide != 0))) {
      throw bad_input("shard_shape {}x{} must be positive and, for a tiled tensor, a multiple of 32", height, width);
    }
    return {height, width, ceil_div(rows, height), ceil_div(columns, width)};
  }
  const std::int64_t row_unit = tiled ? kSide : 1;
  const std::int64_t column_unit = tiled ? kSide : abi::kL1Alignment * 8 / value_bits(spec.dtype);
  if (spec.memory == Memory::HeightSharded) return split(rows, columns, row_unit, column_unit, cores, 1);
  if (spec.memory == Memory::WidthSharded) return split(rows, columns, row_unit, column_unit, 1, cores);
  ShardGrid best = split(rows, columns, row_unit, column_unit, 1, 1);
  for (std::int64_t down = 1; down <= std::min<std::int64_t>(extent.y, cores); ++down) {
    const ShardGrid grid =
        split(rows, columns, row_unit, column_unit, down, std::min<std::int64_t>(extent.x, cores / down));
    if (grid.height * grid.width <= best.height * best.width) best = grid;
  }
  return best;
}

void check_shard_cores(const CoreRanges& ranges, const ChipConfig& chip) {
  for (const auto& [first, last] : ranges) {
    if (last.x >= chip.compute_grid.x || last.y >= chip.compute_grid.y) {
      throw workload_fault("shard_cores reaches core ({}, {}), outside the {}x{} compute grid", last.x, last.y,
                           chip.compute_grid.x, chip.compute_grid.y);
    }
  }
  const std::vector<Coord> cores = cores_in(ranges);
  if (std::set<Coord>(cores.begin(), cores.end()).size() != cores.size()) {
    throw bad_input("shard_cores names a core twice; give ranges that do not overlap");
  }
}

void cut_into_shards(const TensorSpec& spec, const ChipConfig& chip, PageLayout& layout) {
  const ShardRequest& request = spec.shard;
  const CoreRanges ranges = request.cores.empty() ? whole_grid(chip) : request.cores;
  check_shard_cores(ranges, chip);
  std::vector<Coord> cores = cores_in(ranges, request.column_major);
  const auto available = std::min(std::ssize(cores), request.most_cores > 0 ? request.most_cores : std::ssize(cores));

  const auto [first, last] = ranges.front();
  Coord extent{last.x - first.x + 1, last.y - first.y + 1};
  if (request.column_major) std::swap(extent.x, extent.y);
  const bool tiled = spec.layout == Layout::Tile;
  const std::int64_t page_height = tiled ? kSide : 1;
  const ShardGrid grid =
      choose_shards(spec, layout.page_rows * page_height, layout.page_columns * layout.page_width, available, extent);
  if ((spec.memory == Memory::HeightSharded && grid.across > 1) ||
      (spec.memory == Memory::WidthSharded && grid.down > 1)) {
    throw bad_input("shard_shape {}x{} must span the whole {} of the tensor; or use l1_block_sharded", grid.height,
                    grid.width, spec.memory == Memory::HeightSharded ? "width" : "height");
  }
  layout.banks = grid.down * grid.across;
  if (layout.banks > available) {
    throw workload_fault("shards of {}x{} need {} cores, and {} are available; use larger shards", grid.height,
                         grid.width, layout.banks, available);
  }
  if (!tiled) {
    layout.page_width = grid.width;
    layout.page_columns = grid.across;
    layout.page_bytes = grid.width * value_bits(spec.dtype) / 8;
  }
  layout.shard_rows = grid.height / page_height;
  layout.shard_columns = grid.width / layout.page_width;

  // Blocks keep their two dimensions on the grid where they can, so that a row of shards shares a multicast.
  if (spec.memory == Memory::BlockSharded && grid.across <= extent.x && grid.down <= extent.y) {
    Coord size{static_cast<int>(grid.across), static_cast<int>(grid.down)};
    if (request.column_major) std::swap(size.x, size.y);
    cores = cores_in({{first, {first.x + size.x - 1, first.y + size.y - 1}}}, request.column_major);
  }
  cores.resize(layout.banks);
  layout.cores = std::move(cores);
}

}  // namespace

PageLayout lay_out(const TensorSpec& spec, const ChipConfig& chip) {
  if (element_count(spec.shape) == 0) throw not_modelled("shape {} has no elements", to_string(spec.shape));
  if (spec.page_size != 0 && (spec.layout == Layout::Tile || spec.is_sharded())) {
    throw bad_input("page_size applies only to an interleaved tensor with 'layout: row_major'");
  }
  PageLayout layout;
  cut_into_pages(spec, layout);
  if (spec.is_sharded()) {
    cut_into_shards(spec, chip, layout);
  } else if (spec.memory == Memory::L1) {
    layout.cores = l1_bank_cores(chip.compute_grid);
    layout.banks = chip.cores();
  } else {
    layout.banks = chip.dram.banks;
  }
  layout.page_stride =
      round_up(layout.page_bytes, spec.memory == Memory::Dram ? chip.dram.read_alignment : abi::kL1Alignment);
  return layout;
}

}  // namespace tilesim
