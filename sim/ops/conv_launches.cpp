#include "sim/ops/conv_launches.hpp"

#include <algorithm>

#include "kernels/builtin/args/conv.h"
#include "sim/ops/conv_slab.hpp"
#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kSide = abi::kTileSide;

class ConvLaunches {
 public:
  ConvLaunches(Lowering& lowering, const ConvShape& shape, const ConvPlan& plan)
      : lowering_(lowering),
        shape_(shape),
        plan_(plan),
        partition_(plan.partition),
        pixel_bytes_(plan.channels.plane_channels * slab_value_bytes(lowering)),
        memory_(lowering.temporary("halo", {.shape = {std::ssize(partition_.cores), plan.slab_bytes / 2},
                                            .dtype = DType::U16,
                                            .layout = Layout::RowMajor,
                                            .memory = Memory::HeightSharded,
                                            .shard = {.cores = ranges_of(partition_.cores)}})) {}

  void launch_slice(RowSlice slice, const DeviceTensor& pixels, const ProductTensors& tensors) {
    slabs_.clear();
    for (std::int64_t row = 0; row < partition_.counts.rows; ++row) {
      const block_product::Share share = share_in_slice(partition_, row * partition_.counts.columns, slice);
      const std::int64_t first = share.first_row * kSide;
      slabs_.push_back(
          slab_for(shape_, first, std::clamp<std::int64_t>(shape_.output_pixels() - first, 0, share.rows * kSide)));
    }
    lowering_.launch(halo(pixels));
    const LeftReader reader{
        "dataflow/conv_gather.cpp", gather_arguments(), {plan_.channels.gatherers, 1}, [&](std::size_t index) {
          return gather_arguments(slabs_[partition_.row_of(index)]);
        }};
    launch_product(lowering_, plan_.product, partition_, plan_.blocks, tensors, reader, slice);
  }

 private:
  std::uint32_t bytes(std::int64_t pixels) const { return word(pixels * pixel_bytes_); }
  std::uint32_t plane_bytes(const Slab& slab) const {
    return word(round_up(bytes(slab.pixels), lowering_.chip().dram.read_alignment));
  }
  Argument slab_address() const { return {Argument::Kind::Address, memory_.name}; }

  // The first plane that a core holds, counting through all the channels, and how many.
  std::pair<std::int64_t, std::int64_t> planes_of(std::size_t index) const {
    const ChannelSplit& split = plan_.channels;
    if (partition_.multicasts_left) {
      const std::int64_t column = partition_.column_of(index);
      return {column * split.planes, column < split.gatherers ? split.planes : 0};
    }
    const block_product::Share share = partition_.share_of(index);
    const std::int64_t columns = split.bundle_columns(shape_);
    return {share.first_column / columns * split.planes, ceil_div(share.columns, columns) * split.planes};
  }

  KernelProgram halo(const DeviceTensor& pixels) const {
    const CoreRanges cores = ranges_of(partition_.cores);
    const std::int64_t alignment = lowering_.chip().dram.read_alignment;
    const bool is_staged = pixels.spec.memory == Memory::Dram && pixel_bytes_ % alignment != 0;
    const std::int64_t slot = round_up(pixel_bytes_, alignment) + alignment;
    const std::int64_t input_pixel_bytes = shape_.channels * slab_value_bytes(lowering_);
    KernelSpec kernel =
        builtin_kernel("dataflow/conv_halo.cpp", KernelType::Reader, cores,
                       words_of(conv::HaloArgs{bytes(1), word(input_pixel_bytes), word(pixels.layout.shard_rows),
                                               word(pixels.spec.page_size / input_pixel_bytes),
                                               word(is_staged ? alignment : 0), word(slot)}));
    kernel.common_runtime_args.insert(kernel.common_runtime_args.end(), {slab_address(), pages_of(pixels)});
    for (std::size_t i = 0; i < partition_.cores.size(); ++i)
      kernel.runtime_args[partition_.cores[i]] = halo_arguments(i);
    KernelProgram program{.name = "halo", .kernels = {std::move(kernel)}};
    if (is_staged)
      program.cbs.push_back(page_buffer(cores, conv::kStaging, DataFormat::UInt8, slot, conv::kStagedPixels));
    return program;
  }

  Arguments halo_arguments(std::size_t index) const {
    const Slab& slab = slabs_[partition_.row_of(index)];
    const auto [first_plane, planes] = planes_of(index);
    const std::int64_t zero_runs = std::ranges::count(slab.runs, Slab::kPadding, &Slab::Run::source);
    Arguments arguments = words_of(conv::HaloCoreArgs{bytes(first_plane), word(planes), plane_bytes(slab),
                                                      word(zero_runs), word(std::ssize(slab.runs) - zero_runs)});
    for (const Slab::Run& run : slab.runs) {
      if (run.source == Slab::kPadding) append_words(arguments, conv::ZeroRun{bytes(run.offset), bytes(run.pixels)});
    }
    for (const Slab::Run& run : slab.runs) {
      if (run.source != Slab::kPadding)
        append_words(arguments, conv::CopyRun{bytes(run.offset), word(run.source), word(run.pixels)});
    }
    return arguments;
  }

  Arguments gather_arguments() const {
    const bool is_dense = shape_.x.dilation == 1;
    const std::int64_t tile_bytes = abi::tile_bytes(plan_.product.left);
    const std::int64_t buffer_tiles =
        buffers_of(plan_.product, partition_, plan_.blocks)[block_product::kGathered].tiles;
    Arguments arguments = words_of(conv::GatherArgs{.blocking = plan_.blocks.blocking,
                                                    .window_rows = word(shape_.y.taps),
                                                    .planes = word(plan_.channels.planes),
                                                    .bundle_columns = word(plan_.channels.bundle_columns(shape_)),
                                                    .reads = word(is_dense ? 1 : shape_.x.taps),
                                                    .read_bytes = bytes(is_dense ? shape_.x.taps : 1),
                                                    .read_step = bytes(shape_.x.dilation),
                                                    .pixel_step = bytes(shape_.x.stride),
                                                    .row_bytes = word(plan_.blocks.blocking.depth * tile_bytes / kSide),
                                                    .buffer_bytes = word(buffer_tiles * tile_bytes)});
    arguments.push_back(slab_address());
    return arguments;
  }

  Arguments gather_arguments(const Slab& slab) const {
    std::int64_t outputs = 0;
    for (const Slab::Segment& segment : slab.segments) outputs += segment.outputs;
    Arguments arguments = words_of(conv::GatherCoreArgs{word(outputs), plane_bytes(slab), bytes(slab.window_row_step)});
    for (const Slab::Segment& segment : slab.segments)
      append_words(arguments, conv::Segment{bytes(segment.offset), word(segment.outputs)});
    return arguments;
  }

  Lowering& lowering_;
  const ConvShape& shape_;
  const ConvPlan& plan_;
  const Partition& partition_;
  std::int64_t pixel_bytes_;
  const DeviceTensor& memory_;
  std::vector<Slab> slabs_;  // of each row of cores, in the present slice
};

}  // namespace

void launch_conv(Lowering& lowering, const ConvShape& shape, const ConvPlan& plan, const DeviceTensor& pixels,
                 const ProductTensors& tensors) {
  ConvLaunches launches(lowering, shape, plan);
  for (std::int64_t row = 0; row < plan.partition.each.rows; row += plan.slice_rows) {
    launches.launch_slice({row, plan.slice_rows}, pixels, tensors);
  }
}

}  // namespace tilesim
