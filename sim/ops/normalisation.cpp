// Softmax and the norms, each one launch that takes several passes along a line. A line that fits in L1 is read once.
#include <algorithm>
#include <limits>

#include "models/interface/error.hpp"
#include "sim/ops/conform.hpp"
#include "sim/ops/op_definition.hpp"
#include "sim/ops/pass_list.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using enum abi::SfpuRoutine;
using args::kFirst, args::kLast;

constexpr Cb kInput = 0;
// Tiles of Dst.
constexpr std::uint32_t kValue = 0, kOther = 1, kTotal = 2, kSpare = 3;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
// Lines for each core, where they can be cut at will, so that the last ones to finish matter little.
constexpr std::int64_t kLinesPerCore = 4;

using WritePasses = std::function<void(const TileJob&, PassList&)>;

void launch_passes(Lowering& lowering, const TileSpace& space, const TensorRefs& inputs, const WritePasses& write) {
  const auto is_wide = [](const DeviceTensor* tensor) { return value_bits(tensor->spec.dtype) == 64; };
  if (is_wide(&lowering.output()) || std::ranges::any_of(inputs, is_wide)) {
    throw not_modelled("{} in 64 bits is not modelled; typecast to f32 first", lowering.op().name);
  }
  lowering.set_engine("vector");
  produce_tiles(lowering, [&](const DeviceTensor& output) {
    const TileJob job{space, inputs, &output};
    PassList passes(job);
    write(job, passes);
    launch_job(lowering, job, passes.compile(vector_config(lowering.op().compute)));
  });
}

// Ends a fold's steps for each tile: kValue joins kTotal, which after the last tile holds the whole line's result.
void accumulate(PassList& passes, SfpuRoutine combine, float identity) {
  passes.apply(sfpu_step(fill, kTotal, {}, {identity}), kFirst);
  passes.mask_line_padding(kValue, identity);
  passes.apply(sfpu_step(combine, kTotal, {kTotal, kValue}));
  passes.fold_tile(combine, kTotal);
}

Cb store_total(PassList& passes, const SfpuSteps& finish = {}) {
  const Cb statistic = passes.scratch(DType::F32);
  passes.apply(finish, kLast);
  passes.store(kTotal, statistic);
  return statistic;
}

// In a fold: kValue = routine(kValue, statistic), which stays in its buffer.
void fold_with(PassList& passes, SfpuRoutine routine, Cb statistic) {
  passes.peek(statistic, kOther, kFirst);
  passes.apply(sfpu_step(routine, kValue, {kValue, kOther}));
}

// The same in a map, which is the last pass to need the statistic.
void map_with(PassList& passes, SfpuRoutine routine, Cb statistic) {
  passes.peek(statistic, kOther);
  passes.drop(statistic);
  passes.apply(sfpu_step(routine, kValue, {kValue, kOther}));
}

Cb fold_maximum(PassList& passes) {
  passes.fold();
  passes.take_as(DType::F32, kInput, kValue);
  accumulate(passes, maximum, -kInfinity);
  return store_total(passes);
}

// The exponentials wait in L1 for their sum.
void softmax_in_l1(PassList& passes, std::int64_t line_tiles) {
  const Cb largest = fold_maximum(passes), exponentials = passes.scratch(DType::F32, line_tiles);
  passes.map();
  passes.take_as(DType::F32, kInput, kValue);
  map_with(passes, subtract, largest);
  passes.apply(in_place(exp, kValue));
  passes.store(kValue, exponentials);

  passes.fold();
  passes.peek_along(exponentials, kValue);
  accumulate(passes, add, 0);
  const Cb scale = store_total(passes, {in_place(reciprocal, kTotal)});

  passes.map();
  passes.take(exponentials, kValue);
  map_with(passes, multiply, scale);
  passes.store_output(DType::F32, kValue);
}

// The exponentials are not kept: log_softmax has no use for them, and softmax computes them again.
void softmax_streamed(PassList& passes, bool takes_log) {
  const Cb largest = fold_maximum(passes);
  passes.fold();
  passes.take_as(DType::F32, kInput, kValue);
  fold_with(passes, subtract, largest);
  passes.apply(in_place(exp, kValue));
  accumulate(passes, add, 0);
  const Cb scale = store_total(passes, {in_place(takes_log ? log : reciprocal, kTotal)});

  passes.map();
  passes.take_as(DType::F32, kInput, kValue);
  map_with(passes, subtract, largest);
  if (!takes_log) passes.apply(in_place(exp, kValue));
  map_with(passes, takes_log ? subtract : multiply, scale);
  passes.store_output(DType::F32, kValue);
}

Inferred infer_softmax(const Op& op, const InputSpecs& inputs) {
  dim_from_end(op, inputs[0].shape, -1);
  return {inputs[0].shape, inputs[0].dtype};
}

void lower_softmax(Lowering& lowering) {
  const DeviceTensor& input = as_tiles(lowering, lowering.input(0));
  const TileSpace space(input.spec.shape, {dim_from_end(lowering.op(), input.spec.shape, -1)});
  const bool takes_log = lowering.op().name == "log_softmax";
  launch_passes(lowering, space, {&input}, [&](const TileJob& job, PassList& passes) {
    constexpr std::int64_t kStatistics = 2;
    const bool fits = (space.line_tiles() + kStatistics) * tile_bytes(DType::F32) <= spare_l1_bytes(lowering, job);
    if (fits && !takes_log) return softmax_in_l1(passes, space.line_tiles());
    softmax_streamed(passes, takes_log);
  });
}

// The inputs after the first must each hold a value for every place along `dim`.
Inferred infer_norm(const Op& op, const InputSpecs& inputs, std::size_t dim) {
  if (!(epsilon_of(op) >= 0)) throw bad_input("'epsilon' is {}; it must not be negative", epsilon_of(op));
  const std::int64_t size = size_from_end(inputs[0].shape, dim);
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (element_count(inputs[i].shape) == size) continue;
    throw bad_input("input {} of {} has shape {}; for a first input of {} it must hold {} values", i + 1, op.name,
                    to_string(inputs[i].shape), to_string(inputs[0].shape), size);
  }
  return {inputs[0].shape, inputs[0].dtype};
}

// The first input in tiles, and the others shaped so that they broadcast along all of it but `dim`.
TensorRefs norm_inputs(Lowering& lowering, std::size_t dim) {
  TensorRefs inputs{&as_tiles(lowering, lowering.input(0))};
  Shape shape(dim + 1, 1);
  shape[0] = size_from_end(inputs[0]->spec.shape, dim);
  for (std::size_t i = 1; i < lowering.inputs().size(); ++i) {
    const TensorSpec& spec = lowering.input(i).spec;
    const DType dtype = is_block_float(spec.dtype) ? DType::Bf16 : spec.dtype;
    const bool lies_along = size_from_end(spec.shape, dim) == shape[0];
    inputs.push_back(lies_along ? &as_tiles(lowering, lowering.input(i))
                                : &as_spec(lowering, lowering.input(i), {shape, dtype}));
  }
  return inputs;
}

// The variance is of the values less their mean, so that a large mean cancels nothing.
void lower_row_norm(Lowering& lowering) {
  const TensorRefs inputs = norm_inputs(lowering, kColumnDim);
  const SfpuStep average = with_scalar(divide, kTotal, static_cast<float>(inputs[0]->spec.columns()));
  const SfpuStep add_epsilon = with_scalar(add, kTotal, static_cast<float>(epsilon_of(lowering.op())));
  launch_passes(lowering, TileSpace(inputs[0]->spec.shape, {kColumnDim}), inputs,
                [&](const TileJob&, PassList& passes) {
                  std::optional<Cb> mean;
                  if (lowering.op().name == "layer_norm") {
                    passes.fold();
                    passes.take_as(DType::F32, kInput, kValue);
                    accumulate(passes, add, 0);
                    mean = store_total(passes, {average});
                  }
                  passes.fold();
                  passes.take_as(DType::F32, kInput, kValue);
                  if (mean) fold_with(passes, subtract, *mean);
                  passes.apply(in_place(square, kValue));
                  accumulate(passes, add, 0);
                  const Cb scale = store_total(passes, {average, add_epsilon, in_place(rsqrt, kTotal)});

                  passes.map();
                  passes.take_as(DType::F32, kInput, kValue);
                  if (mean) map_with(passes, subtract, *mean);
                  map_with(passes, multiply, scale);
                  for (Cb input = 1; input < inputs.size(); ++input) {
                    passes.take_as(DType::F32, input, kOther);
                    passes.apply(sfpu_step(input == 1 ? multiply : add, kValue, {kValue, kOther}));
                  }
                  passes.store_output(DType::F32, kValue);
                });
}

// Each line is some of the tiles that share a tile of channels.
TileSpace channel_space(const ChipConfig& chip, const Shape& shape, std::size_t channel_dim) {
  std::vector<std::size_t> others;
  for (std::size_t dim = 0; dim < std::max<std::size_t>(shape.size(), 2); ++dim) {
    if (dim != channel_dim) others.push_back(dim);
  }
  TileSpace space(shape, others);
  std::int64_t pieces = std::min(space.line_tiles(), ceil_div(kLinesPerCore * chip.cores(), space.lines()));
  while (space.line_tiles() % pieces != 0) ++pieces;
  space.cut_lines(pieces);
  return space;
}

void lower_batch_norm(Lowering& lowering) {
  constexpr Cb kScale = 1, kOffset = 2, kMean = 3, kVariance = 4;
  const Shape& shape = lowering.input(0).spec.shape;
  const std::size_t dim = dim_from_end(lowering.op(), shape, 1);
  launch_passes(lowering, channel_space(lowering.chip(), shape, dim), norm_inputs(lowering, dim),
                [&](const TileJob&, PassList& passes) {
                  const Cb means = passes.scratch(DType::F32, 2), factors = passes.scratch(DType::F32, 2),
                           offsets = passes.scratch(DType::F32, 2);
                  passes.set_up();
                  passes.take_as(DType::F32, kVariance, kValue);
                  passes.take_as(DType::F32, kScale, kOther);
                  passes.apply({with_scalar(add, kValue, static_cast<float>(epsilon_of(lowering.op()))),
                                in_place(rsqrt, kValue), sfpu_step(multiply, kValue, {kValue, kOther})});
                  passes.take_as(DType::F32, kMean, kOther);
                  passes.take_as(DType::F32, kOffset, kSpare);
                  passes.store(kOther, means);
                  passes.store(kValue, factors);
                  passes.store(kSpare, offsets);

                  passes.map();
                  passes.take_as(DType::F32, kInput, kValue);
                  map_with(passes, subtract, means);
                  map_with(passes, multiply, factors);
                  map_with(passes, add, offsets);
                  passes.store_output(DType::F32, kValue);
                });
}

DataProfile softmax_data(const Op&, const InputSpecs&, std::size_t) { return {DataProfile::Kind::Uniform, -8, 8}; }

// Scales and variances are about one.
DataProfile norm_data(const Op&, const InputSpecs&, std::size_t index) {
  return index == 1 || index == 4 ? DataProfile{DataProfile::Kind::Uniform, 0.5, 1.5} : DataProfile{};
}

}  // namespace

void add_normalisation_ops(OpDefinitions& ops) {
  for (const char* name : {"softmax", "log_softmax"}) {
    ops.push_back({.name = name,
                   .attributes = {"dim"},
                   .infer = infer_softmax,
                   .lower = lower_softmax,
                   .input_data = softmax_data});
  }
  for (const char* name : {"layer_norm", "rms_norm"}) {
    ops.push_back({.name = name,
                   .most_inputs = 3,
                   .attributes = {"epsilon"},
                   .infer = [](const Op& op, const InputSpecs& inputs) { return infer_norm(op, inputs, kColumnDim); },
                   .lower = lower_row_norm,
                   .input_data = norm_data});
  }
  ops.push_back(
      {.name = "batch_norm",
       .fewest_inputs = 5,
       .most_inputs = 5,
       .attributes = {"dim", "epsilon"},
       .infer = [](const Op& op,
                   const InputSpecs& inputs) { return infer_norm(op, inputs, dim_from_end(op, inputs[0].shape, 1)); },
       .lower = lower_batch_norm,
       .input_data = norm_data});
}

}  // namespace tilesim
