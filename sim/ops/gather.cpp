#include "sim/ops/gather.hpp"

#include <algorithm>

#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
constexpr std::int64_t kAlignment = args::kGatherAlignment;
constexpr std::int64_t kMovers = 2;
// The kernels count rows and columns in signed 32-bit words.
constexpr std::int64_t kMostIndices = INT32_MAX / 2;
constexpr std::int64_t kMostTilesAcross = 8;
constexpr std::int64_t kMostScatteredBlockBytes = 8192;
// Two strips of two blocks each serve any shift of rows and columns.
constexpr std::int64_t kNeighbourSlots = 4;
// Of each shared tile. More would cost more DRAM time than the further movers save.
constexpr std::int64_t kMostRefetches = 4;
constexpr std::size_t kPagesHeaderWords = 9;

std::int64_t output_block_width(const args::Table& table, std::int64_t tiles_across, std::int64_t value_bytes) {
  if (table.tiled) return std::min<std::int64_t>(tiles_across, table.page_columns) * kSide;
  const std::int64_t wanted = round_up(tiles_across * kSide * value_bytes, kAlignment) / value_bytes;
  if (table.page_columns == 1 || table.page_width <= wanted) return std::min<std::int64_t>(wanted, table.page_width);
  // A shard's rows are cut into equal parts that L1's alignment allows.
  const std::int64_t unit = abi::kL1Alignment / value_bytes;
  for (std::int64_t width = wanted; width > 0; width -= unit) {
    if (table.page_width % width == 0) return width;
  }
  return table.page_width;
}

std::int64_t block_bytes(const args::Table& table, const args::GatherArgs& gather, std::int64_t rows) {
  if (table.tiled) return table.block_width / kSide * gather.tile_bytes;
  return rows * round_up(std::int64_t{table.block_width} * gather.value_bytes, kAlignment);
}

std::int64_t bands_of(const args::Table& table) {
  return table.rows / table.matrix_rows * ceil_div(table.matrix_rows, kSide);
}

}  // namespace

args::Table table_of(const DeviceTensor& tensor) {
  const PageLayout& layout = tensor.layout;
  const bool tiled = tensor.spec.layout == Layout::Tile;
  const std::int64_t rows = tiled ? tensor.spec.rows() : layout.page_rows;
  const std::int64_t columns = tensor.spec.page_size != 0 ? layout.page_width : tensor.spec.columns();
  if (std::max(layout.page_rows * (tiled ? kSide : 1), columns) > kMostIndices) {
    throw not_modelled("layout ops take up to {} rows or columns, and '{}' has shape {}", kMostIndices, tensor.name,
                       to_string(tensor.spec.shape));
  }
  return {.tiled = tiled,
          .rows = word(rows),
          .columns = word(columns),
          .matrix_rows = word(tiled ? layout.matrix_rows : rows),
          .page_width = word(layout.page_width),
          .page_columns = word(layout.page_columns)};
}

args::AxisMap axis_of(const DimensionMap& map, std::int64_t stride) {
  // One index over and over is a single run that stands still.
  const bool still = map.period == 1;
  return {word(map.before), word(map.count), word(still ? map.count : map.period),
          static_cast<std::int32_t>(still ? 0 : map.step * stride)};
}

Gather::Gather(Lowering& lowering, const DeviceTensor& output, const TensorRefs& sources, const Sharing& sharing,
               std::size_t own_words, std::int64_t scratch_bytes)
    : lowering_(lowering),
      sharing_(sharing),
      scratch_bytes_(scratch_bytes),
      words_(sizeof(args::GatherArgs) / 4 + own_words) {
  const DType dtype = output.spec.dtype;
  gather_.value_bytes = is_block_float(dtype) ? 0 : value_bits(dtype) / 8;
  gather_.tile_bytes = tile_bytes(dtype);
  gather_.output = table_of(output);
  gather_.output.pages_at = add_pages(output);
  for (const DeviceTensor* source : sources) {
    tables_.push_back(table_of(*source));
    tables_.back().pages_at = add_pages(*source);
  }
  // Rows that are pages of their own are simply read when they are needed.
  if (std::ranges::none_of(tables_, &args::Table::tiled)) sharing_ = {Sharing::Kind::None};
  fit_blocks();
}

std::uint32_t Gather::add_pages(const DeviceTensor& tensor) {
  pages_.push_back(pages_of(tensor));
  return std::exchange(words_,
                       words_ + kPagesHeaderWords + (tensor.spec.is_sharded() ? tensor.layout.cores.size() : 0));
}

std::int64_t Gather::blocks() const {
  const args::BlockOrder& order = gather_.order;
  return std::int64_t{order.along_chunks ? order.bands : order.chunks} * order.phases() * order.strides();
}

void Gather::choose_blocks(std::int64_t tiles_across, std::int64_t slots) {
  args::Table& output = gather_.output;
  output.block_width = output_block_width(output, tiles_across, gather_.value_bytes);
  args::BlockOrder& order = gather_.order;
  order.bands = bands_of(output);
  order.chunks = ceil_div(output.columns, output.block_width);
  order.along_chunks = sharing_.along_columns;
  const std::int64_t distance = sharing_.distance * kSide / (sharing_.along_columns ? output.block_width : kSide);
  order.distance = std::clamp(distance, kSide, order.extent() * kSide);

  gather_.slot_bytes = 0;
  std::int64_t tags = 0;
  for (args::Table& source : tables_) {
    source.block_width = std::min<std::int64_t>(tiles_across * kSide, round_up(source.columns, kSide));
    source.first_tag = tags;
    tags += bands_of(source) * ceil_div(source.columns, source.block_width);
    gather_.slot_bytes =
        std::max<std::int64_t>(gather_.slot_bytes, block_bytes(source, gather_, 1) + (source.tiled ? 0 : kAlignment));
  }
  gather_.slots = slots;
  gather_.single_rows = sharing_.kind == Sharing::Kind::None;
  gather_.output_bytes = block_bytes(output, gather_, std::min<std::int64_t>(kSide, output.rows));
  gather_.buffer_bytes = gather_.output_bytes + slots * gather_.slot_bytes + scratch_bytes_ + kAlignment;
}

// Wide blocks spread the cost of finding each row, as long as every mover has work and L1 has room.
void Gather::fit_blocks() {
  const bool scattered = sharing_.kind == Sharing::Kind::Scattered;
  const std::int64_t movers = kMovers * lowering_.chip().cores(), room = lowering_.free_l1_bytes() / kMovers;
  std::int64_t slots = scattered                              ? args::kMostGatherSlots
                       : sharing_.kind == Sharing::Kind::None ? kSide
                                                              : kNeighbourSlots;
  std::int64_t tiles_across = kMostTilesAcross;
  if (scattered) tiles_across = std::bit_floor<std::uint64_t>(kMostScatteredBlockBytes / gather_.tile_bytes);
  for (choose_blocks(tiles_across, slots); tiles_across > 1; choose_blocks(tiles_across /= 2, slots)) {
    if (gather_.buffer_bytes <= room && blocks() >= movers * sharing_.sharers) break;
  }
  // Fetching single rows is slower, but lets every mover take part.
  const bool too_few_blocks = sharing_.sharers > 2 * kMostRefetches && blocks() <= movers;
  if (scattered && (too_few_blocks || gather_.buffer_bytes > room)) {
    sharing_ = {Sharing::Kind::None};
    return fit_blocks();
  }
  while (gather_.buffer_bytes > room && slots > 1) choose_blocks(tiles_across, slots /= 2);
}

void Gather::launch(const std::string& kernel, const Arguments& own_arguments, const std::string& name,
                    bool branches_on_data) {
  Arguments common = words_of(gather_);
  append(common, own_arguments);
  append(common, pages_);

  // Each mover fetches the tiles that its blocks share with the next one's, so it must have enough blocks.
  const std::int64_t wanted = std::max<std::int64_t>(1, blocks() / ceil_div(sharing_.sharers, kMostRefetches));
  const WorkShares shares = split_work(lowering_.chip(), wanted);
  const std::int64_t cores = std::ssize(shares), movers = std::min(wanted, kMovers * cores);
  KernelProgram program{.name = name, .branches_on_data = branches_on_data};
  for (std::int64_t half = 0; half * cores < movers; ++half) {
    const WorkShares working(shares.begin(), shares.begin() + std::min(cores, movers - half * cores));
    KernelSpec spec =
        builtin_kernel(kernel, half == 0 ? KernelType::Reader : KernelType::Writer, cores_of(working), common);
    spec.dynamic_noc = true;
    for (std::int64_t mover = half * cores; const WorkShare& share : working) {
      const std::int64_t first = blocks() * mover / movers, end = blocks() * ++mover / movers;
      spec.runtime_args[share.core] = {first, end - first, half};
    }
    program.kernels.push_back(std::move(spec));
  }
  program.cbs.push_back(page_buffer(cores_of(shares), 0, DataFormat::RawUInt8,
                                    round_up(gather_.buffer_bytes, abi::kL1Alignment), kMovers));
  lowering_.launch(std::move(program));
}

}  // namespace tilesim
