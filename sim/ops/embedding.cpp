// embedding: a row of the table for each index.
#include "sim/ops/conform.hpp"
#include "sim/ops/gather.hpp"
#include "sim/ops/moves.hpp"
#include "sim/ops/op_definition.hpp"
#include "sim/ops/program_parts.hpp"

namespace tilesim {
namespace {

Inferred infer(const Op&, const InputSpecs& inputs) {
  const TensorSpec& table = inputs[1];
  if (table.shape.size() < 2 || table.rows() != table.shape[table.shape.size() - 2]) {
    throw bad_input("the table, which is the second input, must be [rows, width], not {}", to_string(table.shape));
  }
  Shape shape = inputs[0].shape;
  shape.push_back(table.columns());
  return {shape, table.dtype};
}

// One row-major row of i32 or u32.
const DeviceTensor& index_row(Lowering& lowering) {
  const DeviceTensor& indices = lowering.input(0);
  TensorSpec row{{element_count(indices.spec.shape)}, indices.spec.dtype, Layout::RowMajor};
  if (row.dtype != DType::U32) row.dtype = DType::I32;
  return as_spec(lowering, indices, row);
}

void lower(Lowering& lowering) {
  const TensorSpec& output = lowering.output().spec;
  check_moved_dtypes(lowering.op(), lowering.input(1).spec.dtype, output.dtype);
  const DeviceTensor& indices = index_row(lowering);
  const TensorSpec& given = lowering.input(1).spec;
  const DeviceTensor& table = as_spec(lowering, lowering.input(1), movable(given, given.dtype));
  produce_as(lowering, movable(output, table.spec.dtype), [&](const DeviceTensor& to) {
    Gather gather(lowering, to, {&table}, {Sharing::Kind::None}, sizeof(args::IndexedArgs) / 4,
                  args::kIndexScratchBytes);
    const args::IndexedArgs arguments{gather.source(0), gather.add_pages(indices), indices.spec.dtype == DType::I32};
    gather.launch("dataflow/gather_indexed.cpp", words_of(arguments), "", true);
  });
  lowering.set_engine("data movement");
}

DataProfile input_data(const Op&, const InputSpecs& inputs, std::size_t index) {
  if (index == 1) return {};
  return {DataProfile::Kind::Uniform, 0, static_cast<double>(inputs[1].rows() - 1)};
}

}  // namespace

void add_embedding_ops(OpDefinitions& ops) { ops.push_back({"embedding", 2, 2, {}, infer, lower, input_data}); }

}  // namespace tilesim
