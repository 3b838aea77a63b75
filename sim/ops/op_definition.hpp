// What the simulator knows about an op: its keys, its shape rule and its lowering to kernels.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/program/op.hpp"
#include "sim/program/seeded_data.hpp"

namespace tilesim {

class Lowering;

using InputSpecs = std::vector<TensorSpec>;

struct Inferred {
  Shape shape;
  DType dtype;  // unless the output is declared with another
};

struct OpDefinition {
  std::string name;
  std::size_t fewest_inputs = 1;
  std::size_t most_inputs = 1;
  std::vector<std::string> attributes;  // any other key is an error
  // Checks the inputs and attributes, throwing bad_input or not_modelled.
  std::function<Inferred(const Op&, const InputSpecs&)> infer;
  std::function<void(Lowering&)> lower;
  // Optional: the seeded data that suits input number `index`.
  std::function<DataProfile(const Op&, const InputSpecs&, std::size_t index)> input_data;
  // Optional: the multiply-adds of the op's definition, for the roofline.
  std::function<double(const Op&, const InputSpecs&, const Shape& output)> multiply_adds;
  // Optional: the output is the first input's very bytes, so it shares their memory and nothing is lowered.
  std::function<bool(const Op&, const TensorSpec& input, const TensorSpec& output)> is_view;
  // The op only moves values about, so its inputs take the seeded data that suits its output's reader.
  bool keeps_values = false;
};

using OpDefinitions = std::vector<OpDefinition>;

// Throws for an unknown name: not_modelled, or bad_input if it looks like a misspelling.
const OpDefinition& find_op(const std::string& name);
const OpDefinitions& all_ops();

// Checks the number of inputs and the keys, then applies the shape rule.
Inferred infer_output(const Op& op, const InputSpecs& inputs);

}  // namespace tilesim
