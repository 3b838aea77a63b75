// Reductions, argmax and running sums. All accumulate in a 32-bit Dst on the vector unit.
#include <algorithm>
#include <limits>

#include "models/interface/error.hpp"
#include "sim/ops/conform.hpp"
#include "sim/ops/op_definition.hpp"
#include "sim/ops/pass_list.hpp"
#include "sim/ops/riscv.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

using enum abi::SfpuRoutine;
using args::kFirst, args::kLast, args::kNotFirst, args::kNotLast;
using Dims = std::vector<std::size_t>;  // counted from the end, innermost first

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr Cb kInput = 0;
// A shorter line takes less time than a second launch would.
constexpr std::int64_t kTilesWorthSplitting = 16;

struct Fold {
  SfpuRoutine combine;
  SfpuParameter identity;
};

struct Reduction {
  enum class Kind { Plain, Mean, Truth };
  std::string name;
  Kind kind;
  Fold floats, signed_ints, unsigned_ints;
  DataProfile data;

  const Fold& fold(DType work) const { return is_float(work) ? floats : is_signed(work) ? signed_ints : unsigned_ints; }
};

const std::vector<Reduction>& reductions() {
  using enum Reduction::Kind;
  constexpr DataProfile kAboutOne{DataProfile::Kind::Uniform, 0.9, 1.1}, kWide{DataProfile::Kind::Wide};
  constexpr DataProfile kOftenZero{DataProfile::Kind::Close};
  static const std::vector<Reduction> table{
      {"sum", Plain, {add, 0.0F}, {add_int, 0}, {add_int, 0}, {}},
      {"prod", Plain, {multiply, 1.0F}, {multiply_int, 1}, {multiply_int, 1}, kAboutOne},
      {"max", Plain, {maximum, -kInfinity}, {maximum_int, INT32_MIN}, {maximum_uint, 0}, kWide},
      {"min", Plain, {minimum, kInfinity}, {minimum_int, INT32_MAX}, {minimum_uint, UINT32_MAX}, kWide},
      {"mean", Mean, {add, 0.0F}, {}, {}, {}},
      // The bits of 1.0 and 0.0 combine as truths do.
      {"any", Truth, {bitwise_or, 0.0F}, {}, {}, kOftenZero},
      {"all", Truth, {bitwise_and, 1.0F}, {}, {}, kOftenZero},
  };
  return table;
}

const Reduction& reduction_named(const std::string& name) {
  return *std::ranges::find(reductions(), name, &Reduction::name);
}

Dims dims_of(const Op& op, const Shape& shape) {
  const std::vector<bool> reduced = reduced_dims(op, shape.size());
  Dims dims;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (reduced[shape.size() - 1 - dim]) dims.push_back(dim);
  }
  return dims;
}

Shape reduced_shape(Shape shape, const Dims& dims, bool keep_dim = true) {
  for (const std::size_t dim : dims) shape[shape.size() - 1 - dim] = keep_dim ? 1 : -1;
  std::erase(shape, -1);
  return shape;
}

Shape infer_reduced(const Op& op, const Shape& shape) {
  return reduced_shape(shape, dims_of(op, shape), op.attributes.flag("keep_dim", false));
}

// A 64-bit output is cast from the 32-bit result, which must then be one that cannot have overflowed.
bool needs_64_bits(const Lowering& lowering, bool may_overflow) {
  return value_bits(lowering.input(0).spec.dtype) == 64 ||
         (may_overflow && value_bits(lowering.output().spec.dtype) == 64);
}

DType work_type(const Lowering& lowering) {
  const DType input = lowering.input(0).spec.dtype, output = lowering.output().spec.dtype;
  return arithmetic_type({input, value_bits(output) == 64 ? input : output});
}

// Has `produce` write tiles of `shape`, the output's with the reduced dimensions kept.
void produce_reduced(Lowering& lowering, const Shape& shape, DType work, const Producer& produce) {
  const TensorSpec& output = lowering.output().spec;
  lowering.set_engine("vector");
  if (shape == output.shape && value_bits(output.dtype) < 64) return produce_tiles(lowering, produce);
  const bool casts_later = value_bits(output.dtype) == 64;
  const Memory memory = output.memory == Memory::L1 ? Memory::L1 : Memory::Dram;
  produce_as(lowering, {.shape = shape, .dtype = casts_later ? work : output.dtype, .memory = memory}, produce);
}

TileJob fold_job(const DeviceTensor& input, const Dims& dims, const DeviceTensor& output) {
  return {
      .space = TileSpace(input.spec.shape, dims), .inputs = {&input}, .output = &output, .one_output_per_line = true};
}

// The inner dimensions to reduce first, if taking all at once would leave most cores idle.
Dims first_stage(const ChipConfig& chip, const Shape& shape, const Dims& dims) {
  const TileSpace whole(shape, dims);
  if (whole.lines() * 2 > chip.cores() || whole.line_tiles() < kTilesWorthSplitting) return {};
  Dims inner = dims;
  while (inner.size() > 1 && TileSpace(shape, inner).lines() < chip.cores()) inner.pop_back();
  const TileSpace first(shape, inner);
  return first.lines() > whole.lines() && first.line_tiles() > 1 ? inner : Dims{};
}

// A divisor of 1 leaves the result as it is.
void launch_fold(Lowering& lowering, const Reduction& reduction, DType work, const TileJob& job, std::int64_t divisor) {
  constexpr std::uint32_t kTotal = 0, kValue = 1;
  const Fold& fold = reduction.fold(work);
  PassList passes(job);
  passes.fold();
  passes.apply(sfpu_step(fill, kTotal, {}, {fold.identity}), kFirst);
  if (reduction.kind == Reduction::Kind::Truth) {
    passes.take(kInput, kValue);
    passes.apply(in_place(compare_zero, kValue, {0, abi::SfpuCompare::Ne, word_type(job.inputs[0]->spec.dtype)}));
  } else {
    passes.take_as(work, kInput, kValue);
  }
  passes.mask_line_padding(kValue, fold.identity);
  passes.apply(sfpu_step(fold.combine, kTotal, {kTotal, kValue}));
  passes.fold_tile(fold.combine, kTotal);
  if (divisor > 1) passes.apply(with_scalar(divide, kTotal, static_cast<float>(divisor)), kLast);
  passes.store_output(work, kTotal);
  launch_job(lowering, job, passes.compile(vector_config(lowering.op().compute)));
}

void lower_reduction(const Reduction& reduction, Lowering& lowering) {
  const bool may_overflow = reduction.floats.combine == add || reduction.floats.combine == multiply;
  if (needs_64_bits(lowering, may_overflow)) return lower_reduction_on_riscv(lowering);
  const DType natural = work_type(lowering);
  const DType work = reduction.kind == Reduction::Kind::Plain ? natural : DType::F32;
  const DeviceTensor* input = &as_tiles(lowering, lowering.input(0));
  const Shape shape = input->spec.shape;
  Dims dims = dims_of(lowering.op(), shape);
  const Shape kept = reduced_shape(shape, dims);
  const std::int64_t divisor = reduction.kind == Reduction::Kind::Mean ? element_count(shape) / element_count(kept) : 1;
  for (Dims inner; !(inner = first_stage(lowering.chip(), input->spec.shape, dims)).empty();) {
    const DeviceTensor& partial = lowering.temporary("partial", {reduced_shape(input->spec.shape, inner), work});
    launch_fold(lowering, reduction, work, fold_job(*input, inner, partial), 1);
    input = &partial;
    dims.erase(dims.begin(), dims.begin() + std::ssize(inner));
  }
  produce_reduced(lowering, kept, work, [&](const DeviceTensor& output) {
    launch_fold(lowering, reduction, work, fold_job(*input, dims, output), divisor);
  });
}

// Leaves i32 keys that order as the values do.
void take_keys(PassList& passes, DType dtype, std::uint32_t dst) {
  passes.take_as(is_float(dtype) ? DType::F32 : DType::I32, kInput, dst);
  if (is_float(dtype)) passes.apply(in_place(order_key, dst));
  if (dtype == DType::U32) passes.apply(with_scalar(bitwise_xor, dst, INT32_MIN));
  passes.mask_line_padding(dst, INT32_MIN);
}

// Each lane keeps its first largest key and where that was; the least such place among the winning lanes is the answer.
void launch_argmax(Lowering& lowering, const TileJob& job) {
  using enum abi::SfpuCompare;
  constexpr std::uint32_t kPlace = 0, kBest = 1, kKey = 2, kHere = 3;
  const int per_row = job.space.runs_along(kRowDim), per_column = job.space.runs_along(kColumnDim);
  PassList passes(job);
  passes.fold();
  passes.apply({sfpu_step(iota, kHere, {}, {0, per_row, per_column}), sfpu_step(copy, kPlace, {kHere}),
                sfpu_step(fill, kBest, {}, {INT32_MIN})},
               kFirst);
  passes.apply(with_scalar(add_int, kHere, per_row + per_column > 0 ? abi::kTileSide : 1), kNotFirst);
  take_keys(passes, job.inputs[0]->spec.dtype, kKey);
  passes.apply({sfpu_step(maximum_int, kKey, {kKey, kBest}),
                sfpu_step(compare_int, kBest, {kKey, kBest}, {0, Gt, DType::I32}),
                sfpu_step(where, kPlace, {kBest, kHere, kPlace}), sfpu_step(copy, kBest, {kKey})});
  passes.fold_tile(maximum_int, kKey);
  passes.apply({sfpu_step(compare_int, kBest, {kKey, kBest}, {0, Eq, DType::I32}),
                sfpu_step(where, kPlace, {kBest, kPlace, abi::kSfpuScalar}, {INT32_MAX})},
               kLast);
  passes.fold_tile(minimum_int, kPlace);
  passes.store_output(DType::I32, kPlace);
  launch_job(lowering, job, passes.compile(vector_config(lowering.op().compute)));
}

Inferred infer_argmax(const Op& op, const InputSpecs& inputs) {
  const Shape& shape = inputs[0].shape;
  if (const std::size_t dims = dims_of(op, shape).size(); dims > 1 && dims < shape.size()) {
    throw bad_input("argmax takes one dimension, or none for the index into all elements; {} were given", dims);
  }
  return {infer_reduced(op, shape), DType::I32};
}

void lower_argmax(Lowering& lowering) {
  if (needs_64_bits(lowering, false)) throw not_modelled("argmax of f64 or i64 is not modelled; typecast its input");
  const TensorSpec& spec = lowering.input(0).spec;
  Dims dims = dims_of(lowering.op(), spec.shape);
  const DeviceTensor* input = nullptr;
  if (dims.size() > 1) {
    const DType dtype = is_block_float(spec.dtype) ? DType::Bf16 : spec.dtype;
    input = &as_spec(lowering, lowering.input(0), {{element_count(spec.shape)}, dtype});
    dims = {kColumnDim};
  } else {
    input = &as_tiles(lowering, lowering.input(0));
  }
  produce_reduced(lowering, reduced_shape(input->spec.shape, dims), DType::I32,
                  [&](const DeviceTensor& output) { launch_argmax(lowering, fold_job(*input, dims, output)); });
}

// The last results of each tile go round through a buffer to join the next. Rows are scanned as transposed columns.
void launch_scan(Lowering& lowering, SfpuRoutine combine, DType work, const TileJob& job) {
  constexpr std::uint32_t kValue = 0, kCarry = 1;
  const bool along_rows = job.space.runs_along(kColumnDim);
  const bool within_tiles = along_rows || job.space.runs_along(kRowDim);
  PassList passes(job);
  const Cb carries = passes.scratch(work, 2);
  passes.map();
  passes.take_as(work, kInput, kValue);
  if (along_rows) passes.apply(in_place(transpose, kValue));
  if (within_tiles) passes.apply(in_place(scan_columns, kValue, {combine}));
  passes.take(carries, kCarry, kNotFirst);
  passes.apply(sfpu_step(combine, kValue, {kCarry, kValue}), kNotFirst);
  passes.apply(sfpu_step(within_tiles ? broadcast_row : copy, kCarry, {kValue}, {abi::kTileSide - 1}), kNotLast);
  if (along_rows) passes.apply(in_place(transpose, kValue));
  passes.store_output(work, kValue);
  passes.store(kCarry, carries, kNotLast);
  launch_job(lowering, job, passes.compile(vector_config(lowering.op().compute)));
}

auto always(DataProfile profile) {
  return [profile](const Op&, const InputSpecs&, std::size_t) { return profile; };
}

OpDefinition scan_op(const std::string& name, const Reduction& reduction) {
  const auto infer = [](const Op& op, const InputSpecs& inputs) {
    dim_attribute(op, "dim", inputs[0].shape.size(), std::nullopt);
    return Inferred{inputs[0].shape, inputs[0].dtype};
  };
  const auto lower = [&reduction](Lowering& lowering) {
    if (needs_64_bits(lowering, true)) return lower_scan_on_riscv(lowering);
    const DType work = work_type(lowering);
    const DeviceTensor& input = as_tiles(lowering, lowering.input(0));
    const TileSpace space(input.spec.shape, dims_of(lowering.op(), input.spec.shape));
    lowering.set_engine("vector");
    produce_tiles(lowering, [&](const DeviceTensor& output) {
      launch_scan(lowering, reduction.fold(work).combine, work, {space, {&input}, &output});
    });
  };
  return {.name = name, .attributes = {"dim"}, .infer = infer, .lower = lower, .input_data = always(reduction.data)};
}

}  // namespace

void add_reduction_ops(OpDefinitions& ops) {
  const std::vector<std::string> keys{"dims", "dim", "keep_dim"};
  for (const Reduction& reduction : reductions()) {
    ops.push_back({.name = reduction.name,
                   .attributes = keys,
                   .infer =
                       [](const Op& op, const InputSpecs& inputs) {
                         return Inferred{infer_reduced(op, inputs[0].shape), inputs[0].dtype};
                       },
                   .lower = [&reduction](Lowering& lowering) { lower_reduction(reduction, lowering); },
                   .input_data = always(reduction.data)});
  }
  ops.push_back({.name = "argmax", .attributes = keys, .infer = infer_argmax, .lower = lower_argmax});
  ops.push_back(scan_op("cumsum", reduction_named("sum")));
  ops.push_back(scan_op("cumprod", reduction_named("prod")));
}

}  // namespace tilesim
