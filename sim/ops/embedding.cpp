// embedding: a row of the table for each index.
#include <algorithm>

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

// A row of a tile comes in pieces of 16 values, each a packet. Where enough is gathered, it is quicker to move whole
// rows, and to let the compute units untilize the table and tilize the result.
bool gathers_whole_rows(const Lowering& lowering) {
  const TensorSpec &table = lowering.input(1).spec, &output = lowering.output().spec;
  const std::int64_t copied_rows = output.rows() + (table.layout == Layout::Tile ? table.rows() : 0);
  const std::int64_t copied_bytes = copied_rows * table.columns() * std::max(2, value_bits(table.dtype) / 8);
  const DramConfig& dram = lowering.chip().dram;
  return value_bits(table.dtype) <= 32 && table.columns() >= 2 * abi::kTileSide &&
         element_count(output.shape) >= 2 * lowering.chip().cores() * std::int64_t{abi::kTileValues} &&
         copied_rows <= 3 * output.rows() && copied_bytes <= dram.banks * dram.bank_bytes / 4;
}

void lower(Lowering& lowering) {
  check_moved_dtypes(lowering.op(), lowering.input(1).spec.dtype, lowering.output().spec.dtype);
  const DeviceTensor& indices = index_row(lowering);
  const bool by_rows = gathers_whole_rows(lowering);
  const auto as_moved = [&](const TensorSpec& given) {
    const TensorSpec spec = movable(given, lowering.input(1).spec.dtype);
    return by_rows && spec.layout == Layout::Tile ? TensorSpec{spec.shape, spec.dtype, Layout::RowMajor} : spec;
  };
  const DeviceTensor& table = as_spec(lowering, lowering.input(1), as_moved(lowering.input(1).spec));
  produce_as(lowering, as_moved(lowering.output().spec), [&](const DeviceTensor& to) {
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
