// Lets the ops on NHWC images take them flattened, as ttnn does, and give their result likewise.
#include "sim/ops/conform.hpp"
#include "sim/ops/input_lists.hpp"
#include "sim/program/flattened_images.hpp"

namespace tilesim {
namespace {

InputSpecs unflattened(const Op& op, InputSpecs inputs) {
  if (has_flattened_images(op)) inputs[0] = unflattened_images(op, inputs[0]);
  return inputs;
}

void lower_unflattened(Lowering& lowering, const OpDefinition& plain) {
  Op op = lowering.op();
  TensorRefs inputs = lowering.inputs();
  inputs[0] = &as_spec(lowering, *inputs[0], unflattened_images(op, inputs[0]->spec));
  for (const char* key : kImageKeys) op.attributes.erase(key);
  produce_as(lowering, regrouped(lowering.output().spec, plain.infer(op, specs_of(inputs)).shape),
             [&](const DeviceTensor& images) { lowering.run(op, inputs, images); });
}

void accept_flattened(OpDefinition& definition) {
  const OpDefinition plain = definition;
  definition.attributes.insert(definition.attributes.end(), kImageKeys.begin(), kImageKeys.end());
  definition.infer = [plain](const Op& op, const InputSpecs& inputs) {
    Inferred output = plain.infer(op, unflattened(op, inputs));
    if (has_flattened_images(op)) output.shape = {1, 1, TensorSpec{output.shape}.rows(), output.shape.back()};
    return output;
  };
  definition.lower = [plain](Lowering& lowering) {
    has_flattened_images(lowering.op()) ? lower_unflattened(lowering, plain) : plain.lower(lowering);
  };
  if (plain.input_data) {
    definition.input_data = [plain](const Op& op, const InputSpecs& inputs, std::size_t index) {
      return plain.input_data(op, unflattened(op, inputs), index);
    };
  }
  if (plain.multiply_adds) {
    definition.multiply_adds = [plain](const Op& op, const InputSpecs& inputs, const Shape& output) {
      return plain.multiply_adds(op, unflattened(op, inputs), output);
    };
  }
}

}  // namespace

void accept_flattened_images(OpDefinitions& ops) {
  for (OpDefinition& op : ops) {
    if (op.name == "conv2d" || op.name.ends_with("_pool2d")) accept_flattened(op);
  }
}

}  // namespace tilesim
