// One property of each of an op's inputs.
#pragma once

#include <vector>

#include "sim/ops/lowering.hpp"
#include "sim/ops/op_definition.hpp"

namespace tilesim {

inline InputSpecs specs_of(const TensorRefs& inputs) {
  InputSpecs specs;
  for (const DeviceTensor* input : inputs) specs.push_back(input->spec);
  return specs;
}

inline std::vector<Shape> shapes_of(const InputSpecs& inputs) {
  std::vector<Shape> shapes;
  for (const TensorSpec& input : inputs) shapes.push_back(input.shape);
  return shapes;
}
inline std::vector<Shape> shapes_of(const TensorRefs& inputs) { return shapes_of(specs_of(inputs)); }

// The inputs', then the output's.
inline std::vector<DType> dtypes_of(const TensorRefs& inputs, DType output) {
  std::vector<DType> dtypes;
  for (const DeviceTensor* input : inputs) dtypes.push_back(input->spec.dtype);
  dtypes.push_back(output);
  return dtypes;
}

}  // namespace tilesim
