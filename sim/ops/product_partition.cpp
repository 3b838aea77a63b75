#include "sim/ops/product_partition.hpp"

#include <algorithm>

#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;

std::int64_t area_of(const CoreRange& range) {
  return std::int64_t{range.last.x - range.first.x + 1} * (range.last.y - range.first.y + 1);
}

bool fills_its_range(const std::vector<Coord>& cores) { return area_of(bounding_range(cores)) == std::ssize(cores); }

std::uint32_t node_of(Coord core, const ChipConfig& chip) {
  const Coord router = chip.floorplan.router_of(core);
  return abi::noc_node(router.x, router.y);
}

// A shard's extent in tiles, unless it cuts through some.
std::optional<OutputExtent> shard_extent(const DeviceTensor& tensor) {
  const PageLayout& layout = tensor.layout;
  if (!tensor.spec.is_sharded()) return std::nullopt;
  if (tensor.spec.layout == Layout::Tile) return OutputExtent{1, layout.shard_rows, layout.shard_columns};
  if (layout.shard_rows % kSide != 0 || layout.page_width % kSide != 0) return std::nullopt;
  return OutputExtent{1, layout.shard_rows / kSide, layout.page_width / kSide};
}

}  // namespace

block_product::Share Partition::share_of(std::size_t index) const {
  const auto part = [](std::int64_t place, std::int64_t size, std::int64_t total) {
    return std::pair<std::uint32_t, std::uint32_t>(place * size,
                                                   std::clamp<std::int64_t>(total - place * size, 0, size));
  };
  const auto [first_batch, batches] =
      part(static_cast<std::int64_t>(index) / (counts.rows * counts.columns), each.batches, whole.batches);
  const auto [first_row, rows] = part(row_of(index), each.rows, whole.rows);
  const auto [first_column, columns] = part(column_of(index), each.columns, whole.columns);
  return {first_batch, batches, first_row, rows, first_column, columns};
}

std::vector<Coord> Partition::row_peers(std::size_t index) const {
  const auto first = cores.begin() + (static_cast<std::int64_t>(index) - column_of(index));
  return {first, first + counts.columns};
}

std::vector<Coord> Partition::column_peers(std::size_t index) const {
  std::vector<Coord> peers(counts.rows);
  for (std::int64_t row = 0; row < counts.rows; ++row)
    peers[row] = cores[index + (row - row_of(index)) * counts.columns];
  return peers;
}

Partition make_partition(const OutputExtent& whole, const OutputExtent& each, Placement placement,
                         const ChipConfig& chip, std::int64_t fewest_across) {
  const OutputExtent counts{ceil_div(whole.batches, each.batches), ceil_div(whole.rows, each.rows),
                            std::max(fewest_across, ceil_div(whole.columns, each.columns))};
  Partition partition{whole, each, counts};
  const auto across = static_cast<int>(placement == Placement::Listed ? chip.compute_grid.x : counts.columns);
  for (int i = 0; i < counts.batches * counts.rows * counts.columns; ++i) {
    partition.cores.push_back(placement == Placement::Transposed ? Coord{i / across, i % across}
                                                                 : Coord{i % across, i / across});
  }
  const bool can_multicast =
      counts.batches == 1 && (placement != Placement::Listed || counts.rows == 1 || counts.columns == 1);
  partition.multicasts_left = can_multicast && counts.columns > 1;
  partition.multicasts_right = can_multicast && counts.rows > 1;
  return partition;
}

std::optional<Partition> partition_by_shards(const OutputExtent& whole, const DeviceTensor& output) {
  const std::optional<OutputExtent> each = shard_extent(output);
  if (!each || whole.batches != 1) return std::nullopt;
  const OutputExtent counts{1, ceil_div(whole.rows, each->rows), ceil_div(whole.columns, each->columns)};
  Partition partition{whole, *each, counts, output.layout.cores, counts.columns > 1, counts.rows > 1};
  if (counts.rows == 1 || counts.columns == 1) return partition;
  for (std::size_t i = 0; i < partition.cores.size(); ++i) {
    if (!fills_its_range(partition.row_peers(i)) || !fills_its_range(partition.column_peers(i))) return std::nullopt;
  }
  return partition;
}

bool matches_shards(const Partition& partition, const DeviceTensor& output) {
  const std::optional<OutputExtent> shard = shard_extent(output);
  if (!shard || partition.whole.batches != 1 || shard->rows != partition.each.rows ||
      shard->columns != partition.each.columns) {
    return false;
  }
  std::vector<Coord> working;
  for (std::size_t i = 0; i < partition.cores.size(); ++i) {
    if (partition.share_of(i).columns > 0) working.push_back(partition.cores[i]);
  }
  return working == output.layout.cores;
}

CoreRange bounding_range(const std::vector<Coord>& cores) {
  const auto [left, right] = std::ranges::minmax(cores, {}, &Coord::x);
  const auto [top, bottom] = std::ranges::minmax(cores, {}, &Coord::y);
  return {{left.x, top.y}, {right.x, bottom.y}};
}

Arguments multicast_arguments(const std::vector<Coord>& peers, Coord core, Turns turns, int noc,
                              const ChipConfig& chip) {
  const CoreRange range = bounding_range(peers);
  const std::uint32_t first = node_of(range.first, chip);
  const std::uint32_t last = node_of(range.last, chip);
  // NoC 1 runs the other way.
  Arguments arguments = words_of(block_product::Multicast{
      .rectangle = noc == 0 ? abi::noc_rectangle(first, last) : abi::noc_rectangle(last, first),
      .destinations = static_cast<std::uint32_t>(area_of(range) - 1),
      .receivers = static_cast<std::uint32_t>(peers.size() - 1),
      .senders = static_cast<std::uint32_t>(turns.senders),
      .blocks_per_turn = static_cast<std::uint32_t>(turns.blocks_per_turn),
      .own_turn = static_cast<std::uint32_t>(std::ranges::find(peers, core) - peers.begin())});
  for (std::int64_t i = 0; i < turns.senders; ++i) arguments.emplace_back(node_of(peers[i], chip));
  return arguments;
}

}  // namespace tilesim
