// max_pool2d and avg_pool2d, which work on row-major NHWC images as ttnn's do.
#include "kernels/builtin/args/pool.h"

#include <algorithm>
#include <cmath>

#include "sim/ops/conform.hpp"
#include "sim/ops/moves.hpp"
#include "sim/ops/op_definition.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/program/op_meaning.hpp"
#include "sim/program/pool_shape.hpp"

namespace tilesim {
namespace {

using abi::SfpuRoutine;

constexpr std::int64_t kMostPixels = INT32_MAX;
// Of L1, for the buffers of the launches that make and read a sharded copy of the image.
constexpr std::int64_t kWorkingBytes = 256 << 10;

bool averages(const Op& op) { return op.name == "avg_pool2d"; }

Inferred infer(const Op& op, const InputSpecs& inputs) {
  const DType dtype = inputs[0].dtype;
  if (value_bits(dtype) == 64 || (averages(op) && !is_float(dtype))) {
    throw not_modelled("{} of {} is not modelled; typecast to f32 first", op.name, name_of(dtype));
  }
  const Shape output = pool_shape(op, inputs[0].shape).output;
  if (std::max(inputs[0].rows(), TensorSpec{output}.rows()) > kMostPixels) {
    throw not_modelled("{} takes up to {} pixels", op.name, kMostPixels);
  }
  return {output, dtype};
}

// One that the vector unit takes, and that holds every value of the input and the output's precision.
DType working_type(DType input, DType output) {
  if (!is_float(input)) return input == DType::U32 ? input : DType::I32;
  return fit_16_bit_path({input, output}) ? DType::Bf16 : DType::F32;
}

// A pixel to a page.
TensorSpec in_pixels(const DeviceTensor& tensor, DType dtype) {
  const TensorSpec& spec = tensor.spec;
  const bool suits = spec.layout == Layout::RowMajor && spec.page_size == 0 && tensor.layout.page_columns == 1;
  return suits && spec.dtype == dtype ? spec : TensorSpec{spec.shape, dtype, Layout::RowMajor};
}

// A copy that must be made anyway is spread over the cores' L1, as ttnn's is, if it leaves them room to work.
// Most of a core's taps then fall in its own share.
TensorSpec image_spec(const Lowering& lowering, DType dtype) {
  TensorSpec spec = in_pixels(lowering.input(0), dtype);
  if (spec == lowering.input(0).spec) return spec;
  TensorSpec sharded = spec;
  sharded.memory = Memory::HeightSharded;
  sharded.shard.column_major = true;
  return lay_out(sharded, lowering.chip()).bank_bytes() + kWorkingBytes <= lowering.free_l1_bytes() ? sharded : spec;
}

args::PoolAxis axis_arguments(const ConvAxis& axis, std::int64_t outputs, bool counts_padding) {
  return {word(axis.size),
          word(outputs),
          word(axis.taps),
          word(axis.stride),
          word(axis.dilation),
          word(axis.before),
          word(counts_padding ? 0 : axis.before),
          word(counts_padding ? axis.padded() : axis.size)};
}

bool counts_every_tap(const args::PoolAxis& axis) {
  const std::uint32_t reach = (axis.outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  return axis.counted_first == 0 && reach <= axis.counted_size;
}

// What padding holds, repeated to fill a word.
std::uint32_t lowest_word(DType working, DType input) {
  if (!is_float(working)) return stored_bits(integer_range(input).first, working);
  return stored_bits(-HUGE_VAL, working) * (working == DType::Bf16 ? 0x10001 : 1);
}

args::PoolArgs pool_arguments(const Lowering& lowering, DType dtype) {
  const PoolShape shape = pool_shape(lowering.op(), lowering.input(0).spec.shape);
  args::PoolArgs pool{.y = axis_arguments(shape.y, shape.output[1], shape.counts_padding),
                      .x = axis_arguments(shape.x, shape.output[2], shape.counts_padding)};
  pool.pixels = lowering.output().spec.rows();
  pool.channels = shape.output[3];
  pool.value_bytes = value_bits(dtype) / 8;
  pool.tiles_across = ceil_div(pool.channels, abi::kTileValues);
  pool.tile_channels = round_up(ceil_div(pool.channels, pool.tiles_across), abi::kTileValues / args::kPoolMostPixels);
  pool.tiles_across = ceil_div(pool.channels, pool.tile_channels);
  // Fewer pixels to a tile spread a small output's reads over more cores.
  pool.tile_pixels =
      std::min<std::int64_t>(abi::kTileValues / pool.tile_channels, ceil_div(pool.pixels, lowering.chip().cores()));
  pool.averages = averages(lowering.op());
  if (pool.averages) {
    pool.fold = abi::sfpu_call(SfpuRoutine::add);
    const auto taps = static_cast<float>(shape.y.taps * shape.x.taps);
    if (counts_every_tap(pool.y) && counts_every_tap(pool.x)) pool.divisor = std::bit_cast<std::uint32_t>(taps);
  } else {
    const SfpuRoutine of_integers = dtype == DType::U32 ? SfpuRoutine::maximum_uint : SfpuRoutine::maximum_int;
    pool.fold = abi::sfpu_call(is_float(dtype) ? SfpuRoutine::maximum : of_integers);
    pool.neutral_word = lowest_word(dtype, lowering.input(0).spec.dtype);
  }
  return pool;
}

void launch(Lowering& lowering, const DeviceTensor& image, const DeviceTensor& output) {
  const DType dtype = image.spec.dtype;
  args::PoolArgs pool = pool_arguments(lowering, dtype);
  pool.shard_pixels = image.layout.shard_rows;
  const WorkShares shares = split_work(lowering.chip(), ceil_div(pool.pixels, pool.tile_pixels) * pool.tiles_across);
  const CoreRanges cores = cores_of(shares);
  KernelProgram program =
      streaming_program({"dataflow/pool_reader.cpp", "dataflow/pool_writer.cpp", "compute/pool.cpp"}, shares,
                        words_of(pool), image, output);
  ComputeConfig& compute = program.kernels.back().compute;
  compute.fp32_dest_acc_en = true;
  compute.unpack_to_dest = 1U << args::kPoolDivisors | (dtype == DType::F32 ? 1U << args::kPoolTaps : 0);
  compute.dst_full_sync_en = lowering.chip().dst_capacity(true) < 2;
  program.cbs = {tile_buffer(cores, args::kPoolTaps, dtype, 2 * args::kPoolTapsInFlight),
                 tile_buffer(cores, args::kPoolDivisors, DType::F32, 2),
                 tile_buffer(cores, args::kPoolNeutral, dtype, 1), tile_buffer(cores, args::kPoolOutput, dtype, 2)};
  lowering.launch(std::move(program));
}

void lower(Lowering& lowering) {
  const DeviceTensor& input = lowering.input(0);
  const DType wanted = lowering.output().spec.dtype, dtype = working_type(input.spec.dtype, wanted);
  check_moved_dtypes(lowering.op(), input.spec.dtype, wanted);
  const DeviceTensor& image = as_spec(lowering, input, image_spec(lowering, dtype));
  produce_as(lowering, in_pixels(lowering.output(), dtype),
             [&](const DeviceTensor& to) { launch(lowering, image, to); });
  lowering.set_engine("vector");
}

}  // namespace

void add_pool_ops(OpDefinitions& ops) {
  std::vector<std::string> keys{"kernel_size", "stride", "padding", "dilation", "ceil_mode"};
  ops.push_back({"max_pool2d", 1, 1, keys, infer, lower});
  keys.emplace_back("count_include_pad");
  ops.push_back({"avg_pool2d", 1, 1, keys, infer, lower});
}

}  // namespace tilesim
