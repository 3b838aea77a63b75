#include "sim/ops/moves.hpp"

#include <algorithm>

#include "sim/ops/gather.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/retile.hpp"
#include "sim/ops/short_rows.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
// Rows of no more than this lie in one or two blocks.
constexpr std::int64_t kNarrowRow = 4 * kSide;
// What each of two movers may take of a core's arguments, and the most that a piece takes besides its shards' cores.
constexpr int kPieceWords = 5500;
constexpr int kWordsPerPiece = 20 + 4 * kMaxRank;

// How far apart so many rows lie once the padding between them is counted.
std::int64_t with_padding(std::int64_t rows, const TensorSpec& spec) {
  const std::int64_t every = padded_every(spec);
  return every == 0 ? rows : rows * round_up(every, kSide) / every;
}

// Nothing if no order of blocks finds a tile's rows in use together.
std::optional<Sharing> sharing_in_order(const args::Table& from, const args::Table& to, const TensorSpec& to_spec) {
  const std::int64_t narrow = std::min(from.columns, to.columns), wide = std::max(from.columns, to.columns);
  const std::int64_t strip_rows = std::min<std::int64_t>(kSide, from.matrix_rows);
  if (!from.tiled || (wide == narrow && strip_rows == kSide)) return Sharing{};
  if (wide % narrow != 0 && narrow > kNarrowRow && wide < narrow * kSide / 2 && strip_rows > 2) return std::nullopt;
  if (to.columns >= from.columns) {
    return Sharing{Sharing::Kind::Scattered, std::min(strip_rows, wide / narrow), from.columns, wide > narrow};
  }
  const std::int64_t distance = with_padding(wide, to_spec) / narrow;
  return Sharing{Sharing::Kind::Scattered, std::clamp<std::int64_t>(distance * strip_rows / kSide, 1, strip_rows),
                 distance};
}

// The rows of a tile are the source's second dimension from the end; wherever that goes, its sharers lie.
Sharing sharing_of(const Piece& piece, const TensorSpec& to) {
  const Shape& shape = piece.source->spec.shape;
  if (shape.size() < 3) return {};
  const std::size_t row_dimension = shape.size() - 2;
  const std::int64_t strip_rows = std::min(kSide, shape[row_dimension]);
  if (piece.maps[row_dimension].dimension == row_dimension) return {};
  std::int64_t distance = 1;
  for (std::size_t i = row_dimension; piece.maps[i].dimension != row_dimension; --i) distance *= to.shape[i];
  return {Sharing::Kind::Scattered, strip_rows, with_padding(distance, to)};
}

std::size_t joined_dimension(const std::vector<Piece>& pieces) {
  const DimensionMaps& maps = pieces.back().maps;
  return std::ranges::find_if(maps, [](const DimensionMap& map) { return map.before > 0; }) - maps.begin();
}

// A launch's arguments hold only so many pieces.
void join_in_groups(Lowering& lowering, std::vector<Piece>& pieces) {
  const std::size_t most = std::max(2, kPieceWords / (kWordsPerPiece + lowering.chip().cores()));
  while (pieces.size() > most) {
    const std::size_t dimension = joined_dimension(pieces);
    std::vector<Piece> groups;
    for (std::size_t first = 0; first < pieces.size(); first += most) {
      std::vector<Piece> group(&pieces[first], pieces.data() + std::min(first + most, pieces.size()));
      Piece whole = group.front();
      DimensionMap& joined = whole.maps[dimension];
      for (Piece& piece : group) piece.maps[dimension].before -= joined.before;
      TensorSpec spec{whole.source->spec.shape, whole.source->spec.dtype};
      spec.shape[dimension] = group.back().maps[dimension].before + group.back().maps[dimension].count;
      joined.count = joined.period = spec.shape[dimension];
      whole.source = &lowering.temporary("joined", spec);
      move_pieces(lowering, group, *whole.source);
      groups.push_back(whole);
    }
    pieces = groups;
  }
}

// The output's dimensions that the kernel walks: the last two, and those others that are longer than 1.
std::vector<std::size_t> walked_dimensions(const Shape& shape) {
  std::vector<std::size_t> walked;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 || i + 2 >= shape.size()) walked.push_back(i);
  }
  return walked;
}

void append_piece(Arguments& arguments, const Piece& piece, const args::Table& table,
                  const std::vector<std::size_t>& walked) {
  const Shape& shape = piece.source->spec.shape;
  const auto is_last = [&](const DimensionMap& map) { return map.dimension + 1 >= shape.size(); };
  const auto stride_of = [&](const DimensionMap& map) {
    return is_last(map) ? 1 : strides_of(shape)[map.dimension] / shape.back();
  };
  args::MappedSource source{table, 0, 0};
  for (const DimensionMap& map : piece.maps) {
    (is_last(map) ? source.first_column : source.first_row) += map.first * stride_of(map);
  }
  append_words(arguments, source);
  for (std::size_t i = walked.size(); i < 2; ++i) append_words(arguments, args::AxisMap{0, 1, 1, 1});
  for (const std::size_t dimension : walked) {
    append_words(arguments, axis_of(piece.maps[dimension], stride_of(piece.maps[dimension])));
  }
}

}  // namespace

TensorSpec movable(const TensorSpec& spec, DType dtype) {
  const DType moved = is_block_float(dtype) ? DType::Bf16 : dtype;
  if (spec.dtype != moved || spec.page_size != 0) {
    return {.shape = spec.shape, .dtype = moved, .layout = spec.layout, .collapsed = spec.collapsed};
  }
  return spec;
}

void check_moved_dtypes(const Op& op, DType a, DType b) {
  if (a == b || (is_float(a) && is_float(b))) return;
  throw bad_input("{} moves values without converting them, and is given both {} and {}; add a typecast", op.name,
                  name_of(a), name_of(b));
}

std::int64_t padded_every(const TensorSpec& spec) {
  if (spec.layout != Layout::Tile || spec.collapsed || spec.shape.size() < 3) return 0;
  const std::int64_t rows = spec.shape[spec.shape.size() - 2];
  return rows % kSide == 0 || rows == spec.rows() ? 0 : rows;
}

bool same_pages(const TensorSpec& a, const TensorSpec& b) {
  if (a.dtype != b.dtype || a.layout != b.layout || a.memory != b.memory || a.page_size != b.page_size) return false;
  if (a.is_sharded() && a.shard != b.shard) return false;
  return a.page_size != 0 || (a.columns() == b.columns() && padded_every(a) == padded_every(b));
}

void move_in_order(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to, const std::string& name) {
  if (retile_in_order(lowering, from, to, name)) return;
  const auto sharing = sharing_in_order(table_of(from), table_of(to), to.spec);
  if (!sharing) {
    const DeviceTensor& rows = lowering.temporary("rows", {from.spec.shape, from.spec.dtype, Layout::RowMajor});
    move_in_order(lowering, from, rows, "to_layout");
    return move_in_order(lowering, rows, to, name);
  }
  Gather gather(lowering, to, {&from}, *sharing, sizeof(args::ReshapedArgs) / 4);
  gather.launch("dataflow/gather_reshaped.cpp", words_of(args::ReshapedArgs{gather.source(0)}), name);
}

void move_pieces(Lowering& lowering, std::vector<Piece> pieces, const DeviceTensor& to,
                 std::optional<std::uint64_t> fill) {
  if (retile_pieces(lowering, pieces, to, fill)) return;
  if (move_short_rows(lowering, pieces, to, fill)) return;
  join_in_groups(lowering, pieces);
  const std::vector<std::size_t> walked = walked_dimensions(to.spec.shape);
  const std::size_t rank = std::max<std::size_t>(walked.size(), 2);
  TensorRefs sources;
  for (const Piece& piece : pieces) sources.push_back(piece.source);
  const std::size_t words =
      (sizeof(args::MappedArgs) + pieces.size() * (sizeof(args::MappedSource) + rank * sizeof(args::AxisMap))) / 4 +
      rank;
  Gather gather(lowering, to, sources, pieces.empty() ? Sharing{} : sharing_of(pieces.front(), to.spec), words,
                fill ? tile_bytes(to.spec.dtype) : 0);

  args::MappedArgs map{static_cast<std::uint32_t>(rank),
                       static_cast<std::uint32_t>(pieces.size()),
                       0,
                       fill.has_value(),
                       static_cast<std::uint32_t>(fill.value_or(0)),
                       static_cast<std::uint32_t>(fill.value_or(0) >> 32)};
  Arguments sizes(rank - walked.size(), 1);
  for (const std::size_t dimension : walked) {
    if (pieces.size() > 1 && dimension == joined_dimension(pieces)) map.joined_axis = sizes.size();
    sizes.emplace_back(to.spec.shape[dimension]);
  }
  Arguments arguments = words_of(map);
  append(arguments, sizes);
  for (std::size_t i = 0; i < pieces.size(); ++i) append_piece(arguments, pieces[i], gather.source(i), walked);
  gather.launch("dataflow/gather_mapped.cpp", arguments);
}

}  // namespace tilesim
