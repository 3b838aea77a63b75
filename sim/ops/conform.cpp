#include "sim/ops/conform.hpp"

#include "sim/ops/moves.hpp"

namespace tilesim {
namespace {

void convert(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to) {
  const TensorSpec& spec = from.spec;
  if (spec.shape == to.spec.shape) {
    return lowering.run({spec.dtype == to.spec.dtype ? "to_layout" : "typecast"}, {&from}, to);
  }
  const DeviceTensor& cast = spec.dtype == to.spec.dtype ? from : as_spec(lowering, from, {spec.shape, to.spec.dtype});
  lowering.run({.name = "reshape", .attributes = {{"shape", to.spec.shape}}}, {&cast}, to);
}

// Tiles as the hardware pads them: in the tensor's own memory if it has them already, or else in DRAM.
TensorSpec tiled(const TensorSpec& spec, bool allow_collapsed) {
  TensorSpec padded = spec;
  padded.collapsed = spec.collapsed && allow_collapsed;
  return spec.layout == Layout::Tile && same_pages(spec, padded) ? padded : TensorSpec{spec.shape, spec.dtype};
}

}  // namespace

const DeviceTensor& as_tiles(Lowering& lowering, const DeviceTensor& tensor, bool allow_collapsed) {
  return as_spec(lowering, tensor, tiled(tensor.spec, allow_collapsed));
}

const DeviceTensor& as_spec(Lowering& lowering, const DeviceTensor& tensor, const TensorSpec& spec) {
  if (tensor.spec == spec) return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter)
  if (same_pages(tensor.spec, spec)) return lowering.view(tensor, spec);
  const DeviceTensor& converted = lowering.temporary("converted", spec);
  convert(lowering, tensor, converted);
  return converted;
}

void produce_tiles(Lowering& lowering, const Producer& produce, bool allow_collapsed) {
  produce_as(lowering, tiled(lowering.output().spec, allow_collapsed), produce);
}

void produce_as(Lowering& lowering, const TensorSpec& spec, const Producer& produce) {
  const DeviceTensor& output = lowering.output();
  if (same_pages(output.spec, spec)) return produce(as_spec(lowering, output, spec));
  const DeviceTensor& produced = lowering.temporary("result", spec);
  produce(produced);
  convert(lowering, produced, output);
}

}  // namespace tilesim
