#include "sim/ops/retile.hpp"

#include <algorithm>
#include <numeric>

#include "sim/ops/gather.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/retile_passes.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;
// Larger windows spare little more of their borders, and only lengthen the wait for the first.
constexpr std::int64_t kMostWindowTiles = 128;
// Round figures to rank plans by, in units of one tile's pass through Dst.
constexpr std::int64_t kPassStartCost = 6;
constexpr std::int64_t kTileTransferCost = 6;
constexpr std::int64_t kRowTransferCost = 1;
constexpr std::int64_t kLaunchCost = 100;  // on every core
// What the harts would copy in the time of such a pass: words, or single values where the columns move.
constexpr std::int64_t kCopiesByHarts = 16;

// The output's cells along its rows or its columns. A cell is a tile, or the fewest tiles that hold the same values
// in both tensors; the sizes of windows are multiples of it.
struct Cells {
  std::int64_t first = 0, count = 0;
};

struct Job {
  const DeviceTensor* from;
  args::RetileArgs arguments{};  // with the windows of a single cell
  std::vector<args::MatrixAxis> axes;
  Cells down, across;
  Travel rows, columns;  // from the first of those cells on
  std::int64_t matrices = 1;
  std::int64_t copies = 0;  // that the harts would make instead
};

struct Plan {
  args::RetileArgs arguments;
  RetileRecipe recipe;
  std::int64_t units;

  // With further passes between them, the reader and the writer already work while the compute units do.
  std::int64_t slots() const { return recipe.passes.size() == 1 ? 2 : 1; }
  std::int64_t canvases() const { return std::min<std::int64_t>(2, std::ssize(recipe.passes) - 1); }
  std::int64_t scratch_tiles() const { return arguments.fills ? args::kRetileScratchTiles : 0; }
  std::int64_t l1_tiles() const { return (2 * slots() + canvases()) * recipe.window_tiles + scratch_tiles(); }
};

std::int64_t value_bytes(const DeviceTensor& tensor) { return value_bits(tensor.spec.dtype) / 8; }

bool passes_through_dst(DType dtype) { return !is_block_float(dtype) && value_bits(dtype) <= 32; }

// Whether a row-major tensor's values, taken as rows of `columns`, can go straight between their pages and a window.
bool has_aligned_rows(const DeviceTensor& tensor, std::int64_t columns, std::int64_t alignment) {
  const PageLayout& layout = tensor.layout;
  const auto is_aligned = [&](std::int64_t values) { return values * value_bytes(tensor) % alignment == 0; };
  if (layout.page_columns > 1 && tensor.spec.columns() % layout.page_width != 0) return false;
  return element_count(tensor.spec.shape) <= INT32_MAX && is_aligned(kSide) &&
         (layout.page_width == columns || (is_aligned(layout.page_width) && is_aligned(columns)));
}

// The tensors as stacks of matrices of these sizes. Nothing if their pages do not allow it.
std::optional<Job> job_between(const ChipConfig& chip, const DeviceTensor& from, const Shape& from_matrix,
                               const DeviceTensor& to, const Shape& to_matrix) {
  const auto describe = [](const DeviceTensor& tensor, const Shape& matrix, std::int64_t alignment,
                           args::Windows& windows) {
    const args::Table table = table_of(tensor);
    windows = {
        table.tiled, word(matrix[0]), word(matrix[1]), table.page_width, 1, 1, 1, word(ceil_div(matrix[1], kSide))};
    if (!table.tiled) return has_aligned_rows(tensor, matrix[1], alignment);
    return padded_every(tensor.spec) == (matrix[0] % kSide == 0 || matrix[0] == table.rows ? 0 : matrix[0]);
  };
  Job job{.from = &from,
          .down = {0, ceil_div(to_matrix[0], kSide)},
          .across = {0, ceil_div(to_matrix[1], kSide)},
          .matrices = element_count(to.spec.shape) / element_count(to_matrix),
          .copies = element_count(from.spec.shape) * value_bytes(to) / 4};
  job.arguments.value_bytes = value_bytes(to);
  job.arguments.dst_tiles = chip.dst_capacity(needs_wide_dst(to.spec.dtype));
  const std::int64_t read_alignment = from.spec.memory == Memory::Dram ? chip.dram.read_alignment : abi::kL1Alignment;
  const bool suits = passes_through_dst(to.spec.dtype) &&
                     describe(from, from_matrix, read_alignment, job.arguments.source) &&
                     describe(to, to_matrix, abi::kL1Alignment, job.arguments.output);
  return suits ? std::optional(job) : std::nullopt;
}

// Makes windows that are `size` tiles long on one axis into those of `cells` times that, as the travel needs them.
void stretch(std::uint32_t& size, std::int32_t& first, std::int32_t& step, std::int64_t cells, const Travel& travel) {
  const auto tiles = static_cast<std::int32_t>(size * cells);
  size = tiles + (travel.shift() != 0 ? 1 : 0);
  first = static_cast<std::int32_t>(travel.origin_tile() - (travel.mirrored ? size - 1 : 0));
  step = travel.mirrored ? -tiles : tiles;
}

Plan plan_with(const Job& job, std::int64_t down, std::int64_t across) {
  args::RetileArgs arguments = job.arguments;
  const auto resize = [&](args::Windows& windows, const Travel& rows, const Travel& columns) {
    stretch(windows.down, windows.first_row, windows.row_step, down, rows);
    stretch(windows.across, windows.first_column, windows.column_step, across, columns);
  };
  resize(arguments.source, job.rows, job.columns);
  resize(arguments.output, {job.down.first * kSide}, {job.across.first * kSide});
  RetileRecipe recipe = arguments.source.groups == arguments.output.groups
                            ? shifting_recipe(arguments.source, arguments.output, job.rows, job.columns)
                            : regrouping_recipe(arguments.source, arguments.output);
  arguments.window_tiles = recipe.window_tiles;
  arguments.passes = recipe.passes.size();
  arguments.units_down = ceil_div(job.down.count, down);
  arguments.units_across = ceil_div(job.across.count, across);
  arguments.matrix_axes = job.axes.size();
  return {arguments, std::move(recipe), job.matrices * arguments.units_down * arguments.units_across};
}

std::int64_t passes_cost(const Plan& plan) {
  std::int64_t cost = 0;
  for (const args::RetilePass& pass : plan.recipe.passes)
    cost += kPassStartCost + std::int64_t{pass.down} * pass.across;
  return cost;
}

std::int64_t transfer_cost(const args::Windows& windows) {
  return windows.down *
         (kTileTransferCost * windows.groups * windows.across + (windows.tiled ? 0 : kSide * kRowTransferCost));
}

// The busiest core's units, of which the first and the last overlap with nothing.
std::int64_t cost_of(const Plan& plan, const ChipConfig& chip) {
  const std::int64_t transfers = transfer_cost(plan.arguments.source) + transfer_cost(plan.arguments.output);
  return ceil_div(plan.units, chip.cores()) * (transfers + passes_cost(plan)) + transfers / 2;
}

std::optional<Plan> best_plan(const Lowering& lowering, const Job& job) {
  const std::int64_t room = lowering.free_l1_bytes() / job.arguments.value_bytes / abi::kTileValues;
  // The next size that cuts `cells` into fewer, even parts.
  const auto next_size = [](std::int64_t cells, std::int64_t size) {
    return size >= cells ? cells + 1 : ceil_div(cells, ceil_div(cells, size) - 1);
  };
  std::optional<Plan> best;
  std::int64_t least = 0;
  for (std::int64_t down = 1; down <= std::min(job.down.count, kMostWindowTiles);
       down = next_size(job.down.count, down)) {
    for (std::int64_t across = 1; across <= job.across.count; across = next_size(job.across.count, across)) {
      Plan plan = plan_with(job, down, across);
      if (plan.recipe.window_tiles > kMostWindowTiles || plan.l1_tiles() > room) break;
      const std::int64_t cost = cost_of(plan, lowering.chip());
      if (best && cost >= least) continue;
      best = std::move(plan);
      least = cost;
    }
  }
  return best;
}

KernelProgram program_of(const Job& job, const Plan& plan, const ChipConfig& chip, const DeviceTensor& to) {
  const WorkShares shares = split_work(chip, plan.units);
  Arguments for_movers = words_of(plan.arguments), for_compute = for_movers;
  for (const args::MatrixAxis& axis : job.axes) append_words(for_movers, axis);
  for (const args::RetilePass& pass : plan.recipe.passes) append_words(for_compute, pass);
  KernelProgram program =
      streaming_program({"dataflow/retile_reader.cpp", "dataflow/retile_writer.cpp", "compute/retile.cpp"}, shares,
                        for_movers, *job.from, to);
  program.kernels.back().common_runtime_args = for_compute;
  program.kernels.back().compute.fp32_dest_acc_en = needs_wide_dst(to.spec.dtype);

  const auto add_buffer = [&, cores = cores_of(shares)](std::uint32_t index, std::int64_t tiles) {
    program.cbs.push_back(page_buffer(cores, index, unsigned_format(to.spec.dtype), tile_bytes(to.spec.dtype), tiles));
  };
  add_buffer(args::kRetileInput, plan.slots() * plan.recipe.window_tiles);
  add_buffer(args::kRetileOutput, plan.slots() * plan.recipe.window_tiles);
  for (std::uint32_t i = 0; i < plan.canvases(); ++i) add_buffer(args::kRetileCanvas + i, plan.recipe.window_tiles);
  if (plan.arguments.fills) add_buffer(args::kRetileScratch, plan.scratch_tiles());
  return program;
}

bool launch_if_quicker(Lowering& lowering, const std::vector<Job>& jobs, const DeviceTensor& to,
                       const std::string& name) {
  std::int64_t spared = -(std::ssize(jobs) - 1) * kLaunchCost * lowering.chip().cores();
  for (const Job& job : jobs) spared += job.copies / kCopiesByHarts;
  std::vector<Plan> plans;
  for (const Job& job : jobs) {
    std::optional<Plan> plan = spared > 0 ? best_plan(lowering, job) : std::nullopt;
    if (!plan || plan->units > UINT32_MAX) return false;
    spared -= plan->units * passes_cost(*plan);
    plans.push_back(*std::move(plan));
  }
  if (spared < 0) return false;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    KernelProgram program = program_of(jobs[i], plans[i], lowering.chip(), to);
    program.name = name;
    lowering.launch(std::move(program));
  }
  return true;
}

// With widths of a x g and b x g tiles, each gth column of b strips of the source holds that of a strips of the output.
std::optional<Job> regrouping(const ChipConfig& chip, const DeviceTensor& from, const DeviceTensor& to) {
  const std::int64_t from_width = from.spec.columns(), to_width = to.spec.columns();
  const std::int64_t group = std::gcd(from_width, to_width), a = from_width / group, b = to_width / group;
  if (group % kSide != 0 || a == b || a * b > kMostWindowTiles) return std::nullopt;
  std::optional<Job> job = job_between(chip, from, {from.spec.rows(), from_width}, to, {to.spec.rows(), to_width});
  if (!job) return job;
  args::Windows &source = job->arguments.source, &output = job->arguments.output;
  source.group_tiles = output.group_tiles = group / kSide;
  source.groups = output.down = a;
  output.groups = source.down = b;
  job->down.count = ceil_div(job->down.count, a);
  job->across.count = group / kSide;
  return job;
}

Shape matrix_of(const Shape& shape) { return {shape.end() - 2, shape.end()}; }

// Nothing unless the map is a shift or a mirror image.
std::optional<Travel> travel_of(const DimensionMap& map, std::size_t dimension) {
  if (map.dimension != dimension || map.period < map.count || std::abs(map.step) != 1) return std::nullopt;
  return Travel{map.first - map.step * map.before, map.step < 0};
}

void map_matrices(Job& job, const Piece& piece, const Shape& output) {
  const Shape& source = piece.source->spec.shape;
  const Shape strides = strides_of({source.begin(), source.end() - 2});
  for (std::size_t i = output.size() - 2; i-- > 0;) {
    const DimensionMap& map = piece.maps[i];
    const std::int64_t stride = strides[map.dimension];
    job.arguments.first_matrix += map.first * stride;
    if (output[i] > 1) job.axes.push_back({word(output[i]), axis_of(map, stride)});
  }
}

std::optional<Job> shifting(const ChipConfig& chip, const Piece& piece, const DeviceTensor& to) {
  const DeviceTensor& from = *piece.source;
  const std::size_t rank = piece.maps.size();
  if (rank < 2) return std::nullopt;
  const DimensionMap &down = piece.maps[rank - 2], &across = piece.maps[rank - 1];
  const std::optional<Travel> rows = travel_of(down, rank - 2), columns = travel_of(across, rank - 1);
  if (!rows || !columns) return std::nullopt;
  std::optional<Job> job = job_between(chip, from, matrix_of(from.spec.shape), to, matrix_of(to.spec.shape));
  if (!job) return job;
  job->rows = *rows;
  job->columns = *columns;
  job->arguments.rows = axis_of(down, 1);
  job->arguments.columns = axis_of(across, 1);
  map_matrices(*job, piece, to.spec.shape);

  std::int64_t values = 1;
  for (const DimensionMap& map : piece.maps) values *= map.count;
  // The NoC moves whole tiles, and aligned parts of rows, by itself.
  const bool copies_words =
      from.spec.layout != to.spec.layout || (from.spec.layout == Layout::Tile && rows->moves_within_tiles());
  job->copies = columns->moves_within_tiles() ? values : copies_words ? values * value_bytes(to) / 4 : 0;
  return job;
}

bool are_joined_within_tiles(const std::vector<Piece>& pieces, const TensorSpec& to) {
  const DimensionMaps& last = pieces.back().maps;
  return to.layout == Layout::Tile && last.size() >= 2 && last.back().before + last[last.size() - 2].before > 0;
}

// Confines a job to the tiles that its piece reaches. What follows the piece in them is zero until the next one comes.
void join(Job& job) {
  const auto confine = [](Cells& cells, Travel& travel, const args::AxisMap& map) {
    cells.first = map.before / kSide;
    cells.count = ceil_div(map.before + map.count, kSide) - cells.first;
    travel.origin += cells.first * kSide;
  };
  confine(job.down, job.rows, job.arguments.rows);
  confine(job.across, job.columns, job.arguments.columns);
  job.arguments.fills = job.arguments.joins = true;
}

}  // namespace

bool retile_in_order(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to, const std::string& name) {
  std::optional<Job> job;
  if (from.spec.layout != to.spec.layout) {
    const DeviceTensor& tiled = from.spec.layout == Layout::Tile ? from : to;
    const Shape matrix{padded_every(tiled.spec) == 0 ? tiled.spec.rows() : tiled.layout.matrix_rows,
                       tiled.spec.columns()};
    job = job_between(lowering.chip(), from, matrix, to, matrix);
    if (job) job->axes.push_back({word(job->matrices), axis_of({.count = job->matrices}, 1)});
  } else if (from.spec.layout == Layout::Tile) {
    job = regrouping(lowering.chip(), from, to);
  }
  return job && launch_if_quicker(lowering, {*job}, to, name);
}

bool retile_pieces(Lowering& lowering, const std::vector<Piece>& pieces, const DeviceTensor& to,
                   std::optional<std::uint64_t> fill) {
  if (pieces.empty() || (pieces.size() > 1 && !are_joined_within_tiles(pieces, to.spec))) return false;
  std::vector<Job> jobs;
  for (const Piece& piece : pieces) {
    std::optional<Job> job = shifting(lowering.chip(), piece, to);
    if (!job) return false;
    job->arguments.fills = fill.has_value();
    job->arguments.fill = static_cast<std::uint32_t>(fill.value_or(0));
    if (pieces.size() > 1) join(*job);
    jobs.push_back(*std::move(job));
  }
  return launch_if_quicker(lowering, jobs, to, "");
}

}  // namespace tilesim
