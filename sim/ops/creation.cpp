// The ops that make a tensor from nothing: full and arange.
#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/gather.hpp"
#include "sim/ops/moves.hpp"
#include "sim/ops/op_definition.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/program/sequence.hpp"

namespace tilesim {
namespace {

Inferred infer_full(const Op& op, const InputSpecs&) {
  fill_value(op);
  return {op.attributes.integers("shape"), DType::Bf16};
}

void lower_full(Lowering& lowering) {
  const TensorSpec& output = lowering.output().spec;
  produce_as(lowering, movable(output, output.dtype), [&](const DeviceTensor& to) {
    move_pieces(lowering, {}, to, stored_bits(fill_value(lowering.op()), to.spec.dtype));
  });
  lowering.set_engine("data movement");
}

Inferred infer_arange(const Op& op, const InputSpecs&) {
  const Sequence sequence = sequence_of(op);
  return {sequence.shape, sequence.is_whole() ? DType::I32 : DType::F32};
}

// `row` has one row of integers.
void count_into(Lowering& lowering, std::int64_t start, std::int64_t step, const DeviceTensor& row) {
  const auto words = std::bit_cast<args::IotaArgs>(std::array{start, step});
  Gather(lowering, row, {}, {}, sizeof words / 4).launch("dataflow/iota.cpp", words_of(words));
}

// Integers are counted out in the output's own type. Floats are cast from them, and scaled if they have fractions.
void write_sequence(Lowering& lowering, const Sequence& sequence, const DeviceTensor& row) {
  const DType dtype = row.spec.dtype;
  const bool whole = sequence.is_whole();
  const std::int64_t start = whole ? std::get<std::int64_t>(sequence.start) : 0;
  const std::int64_t step = whole ? std::get<std::int64_t>(sequence.step) : 1;
  const std::int64_t last = start + (sequence.count - 1) * step;
  if (!is_float(dtype)) {
    if (!whole) throw bad_input("'start' and 'step' must be whole numbers for an output of {}", name_of(dtype));
    check_values_fit(std::vector{start, last}, dtype);
    return count_into(lowering, start, step, row);
  }
  const bool fits_i32 = std::max(std::abs(start), std::abs(last)) <= INT32_MAX;
  const DeviceTensor* values = &lowering.temporary("counted", {row.spec.shape, fits_i32 ? DType::I32 : DType::I64});
  count_into(lowering, start, step, *values);
  if (!whole) {
    const TensorSpec wide{row.spec.shape, dtype == DType::F64 ? dtype : DType::F32};
    values = &as_spec(lowering, *values, wide);
    for (const auto& [name, scalar] : {std::pair{"multiply", sequence.step}, {"add", sequence.start}}) {
      const DeviceTensor& result = lowering.temporary(name, wide);
      lowering.run({.name = name, .attributes = {{"scalar", std::get<double>(scalar)}}}, {values}, result);
      values = &result;
    }
  }
  lowering.run({"typecast"}, {values}, row);
}

void lower_arange(Lowering& lowering) {
  const Sequence sequence = sequence_of(lowering.op());
  const DeviceTensor& output = lowering.output();
  TensorSpec line = movable(output.spec, output.spec.dtype);
  if (output.spec.rows() == 1 && output.spec.columns() == sequence.count) {
    produce_as(lowering, line, [&](const DeviceTensor& row) { write_sequence(lowering, sequence, row); });
  } else {
    line = {{sequence.count}, line.dtype};
    const DeviceTensor& row = lowering.temporary("sequence", line);
    write_sequence(lowering, sequence, row);
    line.shape.resize(sequence.shape.size() - sequence.dimension, 1);
    lowering.run({.name = "broadcast_to", .attributes = {{"shape", sequence.shape}}}, {&as_spec(lowering, row, line)},
                 output);
  }
  lowering.set_engine("riscv");
}

}  // namespace

void add_creation_ops(OpDefinitions& ops) {
  ops.push_back({"full", 0, 0, {"shape", "value"}, infer_full, lower_full});
  ops.push_back({"arange", 0, 0, {"start", "end", "step", "shape", "dim"}, infer_arange, lower_arange});
}

}  // namespace tilesim
