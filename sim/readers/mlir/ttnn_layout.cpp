// #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x8>, memref<1x1x!ttcore.tile<32x32, f32>, #ttnn.buffer_type<l1>>,
//                   <block_sharded>, core_ranges = <[#ttnn.core_range<(0, 0), (7, 0)>]>>
#include "sim/readers/mlir/ttnn_layout.hpp"

#include <algorithm>
#include <cctype>

#include "sim/readers/mlir/ir.hpp"
#include "sim/readers/ttnn_ops.hpp"

namespace tilesim::mlir {
namespace {

using Text = std::string_view;

constexpr std::int64_t kWidestGrid = 1024;

bool mentions(Text text, Text word) { return text.find(word) != Text::npos; }

// From the end of the first `open` to the next of the letters `close`.
Text between(Text text, Text open, Text close) {
  if (!mentions(text, open)) throw bad_input("the layout has no '{}': {}", open, text);
  text.remove_prefix(text.find(open) + open.size());
  return text.substr(0, text.find_first_of(close));
}

void apply_tile(Text tile, TensorSpec& spec) {
  if (!tile.starts_with("32x32,")) throw not_modelled("tile<{}> is not modelled, only 32x32", tile);
  // A tile's integer type has a sign of its own, but the tensor's decides the values.
  const DType stored = parse_dtype(tile.substr(tile.rfind(',') + 1));
  if (is_float(stored) && is_float(spec.dtype)) spec.dtype = stored;
}

CoreRange core_range(const Integers& corners) {
  if (corners.size() != 4 || corners[0] > corners[2] || corners[1] > corners[3] ||
      std::ranges::max(corners) > kWidestGrid) {
    throw bad_input("a layout's cores must run from (x0, y0) up to (x1, y1), within {} each way", kWidestGrid);
  }
  const auto coord = [&](std::size_t x) {
    return Coord{static_cast<int>(corners[x]), static_cast<int>(corners[x + 1])};
  };
  return {coord(0), coord(2)};
}

void apply_shards(Text encoding, TensorSpec& spec) {
  const bool tiled = spec.layout == Layout::Tile;
  const Text memref = between(encoding, "memref<", "!,>");
  Shape shard = numbers_in(memref.substr(0, memref.find_first_not_of("0123456789x")));
  const Shape grid = numbers_in(between(encoding, "),<", ">"));
  if (shard.empty() || grid.empty()) throw bad_input("a sharded layout needs a grid and a shard's shape: {}", encoding);
  const std::int64_t unit = tiled ? abi::kTileSide : 1, count = element_count(shard), columns = shard.back();
  spec.shard.shape = {count / std::max<std::int64_t>(columns, 1) * unit, columns * unit};

  constexpr Text kRange = "core_range<";
  for (std::size_t at = encoding.find(kRange); at != Text::npos; at = encoding.find(kRange, at + 1)) {
    spec.shard.cores.push_back(core_range(numbers_in(between(encoding.substr(at), kRange, ">"))));
  }
  if (spec.shard.cores.empty()) spec.shard.most_cores = element_count(grid);
  spec.shard.column_major = mentions(encoding, "col_major");
}

}  // namespace

void apply_ttnn_layout(Text text, TensorSpec& spec) {
  std::string squeezed(text);
  std::erase_if(squeezed, [](unsigned char letter) { return std::isspace(letter); });
  const Text encoding = squeezed;
  if (!encoding.starts_with("#ttnn.ttnn_layout<")) throw not_modelled("encoding {:.40} is not modelled", encoding);
  spec.layout = mentions(encoding, ".tile<") ? Layout::Tile : Layout::RowMajor;
  if (spec.layout == Layout::Tile) apply_tile(between(encoding, ".tile<", ">"), spec);

  const bool in_l1 = between(encoding, "buffer_type<", ">").starts_with("l1");
  spec.memory = mentions(encoding, "height_sharded")  ? Memory::HeightSharded
                : mentions(encoding, "width_sharded") ? Memory::WidthSharded
                : mentions(encoding, "block_sharded") ? Memory::BlockSharded
                : in_l1                               ? Memory::L1
                                                      : Memory::Dram;
  if (!spec.is_sharded()) return;
  if (!in_l1) throw not_modelled("a tensor that is sharded over DRAM is not modelled");
  apply_shards(encoding, spec);
}

}  // namespace tilesim::mlir
