#include "sim/ops/tile_job.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

constexpr std::int64_t kDoubleBuffered = 2;

TensorRefs tensors_of(const TileJob& job) {
  TensorRefs tensors{job.output};
  tensors.insert(tensors.end(), job.inputs.begin(), job.inputs.end());
  return tensors;
}

bool spans(const DeviceTensor& tensor, const TileSpace& space) {
  return element_count(tensor.spec.shape) == element_count(space.shape());
}

bool has_shards_of(const DeviceTensor& tensor, const TileSpace& space, const PageLayout& shards) {
  const PageLayout& own = tensor.layout;
  return spans(tensor, space) && own.shard_rows == shards.shard_rows && own.shard_columns == shards.shard_columns &&
         own.cores == shards.cores;
}

bool is_backed(const DeviceTensor& tensor, const TileJob& job) {
  return job.shards != nullptr && has_shards_of(tensor, job.space, *job.shards);
}

struct CoreLines {
  Coord core;
  args::LineShare share;
};

std::vector<CoreLines> share_lines(const ChipConfig& chip, const TileJob& job) {
  std::vector<CoreLines> shares;
  if (job.shards == nullptr) {
    for (const auto& [core, first, count] : split_work(chip, job.space.lines(), job.order)) {
      shares.push_back({core, {word(first), word(count), 0}});
    }
    return shares;
  }
  const PageLayout& layout = *job.shards;
  for (std::int64_t shard = 0; shard < layout.banks; ++shard) {
    const std::int64_t first_row = shard / layout.shards_across() * layout.shard_rows;
    const std::int64_t rows = std::min(layout.shard_rows, layout.page_rows - first_row);
    shares.push_back({layout.cores[shard],
                      {word(first_row * layout.shard_columns), word(rows * layout.shard_columns),
                       word(shard % layout.shards_across() * layout.shard_columns)}});
  }
  return shares;
}

class JobBuilder {
 public:
  JobBuilder(const Lowering& lowering, const TileJob& job, const TileCompute& compute)
      : job_(job),
        compute_(compute),
        shares_(share_lines(lowering.chip(), job)),
        spare_bytes_(spare_l1_bytes(lowering, job)) {
    std::vector<Coord> cores;
    cores.reserve(shares_.size());
    for (const CoreLines& each : shares_) cores.push_back(each.core);
    cores_ = ranges_of(cores);
  }

  KernelProgram build() && {
    program_.name = job_.name;
    add_scratch();
    add_reader();
    add_compute();
    add_writer();
    return std::move(program_);
  }

 private:
  KernelSpec& add_kernel(const std::string& source, KernelType type, Arguments common) {
    KernelSpec& kernel = program_.kernels.emplace_back(builtin_kernel(source, type, cores_, std::move(common)));
    for (const auto& [core, share] : shares_) kernel.runtime_args[core] = words_of(share);
    return kernel;
  }

  void add_scratch() {
    std::uint32_t cb = args::kFirstScratchCb;
    for (const auto& [dtype, tiles] : compute_.scratch) {
      program_.cbs.push_back(tile_buffer(cores_, cb++, dtype, tiles));
      spare_bytes_ -= program_.cbs.back().total_size;
    }
  }

  // Where a walk comes straight back to the same tiles and they fit in L1, the buffer is sized to hold them.
  void keep_repeats(args::Stream& stream, const Walk& walk, const DeviceTensor& tensor) {
    const bool holds_one = walk[0].stride == 0;
    if (!holds_one && (walk.size() < 2 || walk[1].stride != 0)) return;
    const std::int64_t slots = holds_one ? kDoubleBuffered : walk[0].size;
    const std::int64_t further_bytes = (slots - kDoubleBuffered) * tensor.layout.page_bytes;
    const std::int64_t tiles = std::int64_t{shares_[0].share.lines} * stream.tiles_per_line;
    if (slots >= tiles || (further_bytes > 0 && further_bytes > spare_bytes_)) return;
    spare_bytes_ -= further_bytes;
    stream.slots = slots;
    stream.block = holds_one ? walk[0].size : walk[0].size * walk[1].size;
  }

  args::Stream add_stream(Arguments& arguments, std::uint32_t cb, const DeviceTensor& tensor,
                          std::int64_t tiles_per_line) {
    const TileSpace& space = job_.space;
    const Shape& shape = tensor.spec.shape;
    const Walk walk = tiles_per_line < space.line_tiles()
                          ? space.walk_lines(shape)
                          : space.walk_tiles(shape, tiles_per_line / space.line_tiles());
    args::Stream stream{.is_backed = is_backed(tensor, job_),
                        .tiles_per_line = static_cast<std::uint32_t>(tiles_per_line),
                        .column_stride = space.stride(shape, kColumnDim),
                        .block = 1,
                        .slots = kDoubleBuffered,
                        .rank = static_cast<std::uint32_t>(walk.size())};
    if (cb != args::kOutputCb && !stream.is_backed) keep_repeats(stream, walk, tensor);
    program_.cbs.push_back(stream.is_backed ? shard_buffer(cores_, cb, tensor)
                                            : tile_buffer(cores_, cb, tensor.spec.dtype, stream.slots));
    append_words(arguments, stream);
    for (const args::Axis& axis : walk) append_words(arguments, axis);
    arguments.push_back(pages_of(tensor));
    return stream;
  }

  void add_reader() {
    Arguments streams;
    bool repeats = false;
    for (std::uint32_t cb = 0; cb < job_.inputs.size(); ++cb) {
      std::int64_t tiles_per_line = 0;
      for (const args::ReadPass& pass : compute_.reads) tiles_per_line += (pass.streams >> cb & 1) * pass.tiles;
      repeats |= add_stream(streams, cb, *job_.inputs[cb], tiles_per_line).block > 1;
    }
    if (job_.inputs.size() == 1 && !repeats) {
      add_kernel("dataflow/read_stream.cpp", KernelType::Reader, std::move(streams));
      return;
    }
    args::ReadSchedule schedule{
        static_cast<std::uint32_t>(job_.inputs.size()), static_cast<std::uint32_t>(compute_.reads.size()), {}};
    std::ranges::copy(compute_.reads, schedule.pass);
    Arguments arguments = words_of(schedule);
    append(arguments, streams);
    add_kernel("dataflow/read_streams.cpp", KernelType::Reader, std::move(arguments));
  }

  void add_compute() { add_kernel(compute_.source, KernelType::Compute, compute_.arguments).compute = compute_.config; }

  void add_writer() {
    Arguments arguments;
    add_stream(arguments, args::kOutputCb, *job_.output, job_.one_output_per_line ? 1 : job_.space.line_tiles());
    add_kernel("dataflow/write_stream.cpp", KernelType::Writer, std::move(arguments));
  }

  const TileJob& job_;
  const TileCompute& compute_;
  std::vector<CoreLines> shares_;
  std::int64_t spare_bytes_;
  CoreRanges cores_;
  KernelProgram program_;
};

}  // namespace

void follow_shards(TileJob& job) {
  const TensorRefs tensors = tensors_of(job);
  const auto leader = std::ranges::find_if(
      tensors, [&](const DeviceTensor* tensor) { return tensor->spec.is_sharded() && spans(*tensor, job.space); });
  if (leader == tensors.end()) return;
  const PageLayout& shards = (*leader)->layout;
  // Shards on the right edge may have unused pages, which can be worked on but have no counterpart in other tensors.
  const auto is_alike = [&](const DeviceTensor* tensor) { return has_shards_of(*tensor, job.space, shards); };
  if (shards.page_columns % shards.shard_columns != 0 && !std::ranges::all_of(tensors, is_alike)) return;
  job.shards = &shards;
  job.space.narrow(shards.shard_columns);
}

std::int64_t spare_l1_bytes(const Lowering& lowering, const TileJob& job) {
  std::int64_t bytes = lowering.free_l1_bytes();
  for (const DeviceTensor* tensor : tensors_of(job)) {
    if (!is_backed(*tensor, job)) bytes -= kDoubleBuffered * tensor->layout.page_bytes;
  }
  return bytes;
}

void launch_job(Lowering& lowering, const TileJob& job, const TileCompute& compute) {
  lowering.launch(JobBuilder(lowering, job, compute).build());
}

}  // namespace tilesim
