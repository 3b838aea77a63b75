// The command line's say in how a workload file is read.
#pragma once

#include <climits>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

// The shape of an op's output. Throws if the op is unknown, or its inputs do not suit it.
using ShapeRule = std::function<Shape(const Op&, const std::vector<TensorSpec>&)>;

struct ReadOptions {
  std::map<std::string, std::string> inputs;     // --input NAME=FILE
  std::map<std::string, Shape> shapes;           // --shape
  std::map<std::string, std::int64_t> bindings;  // --bind
  std::map<std::string, double> densities;       // --density
  std::map<std::string, std::string> overrides;  // a sweep's descriptor fields: "steps.0.compute.math_fidelity"
  std::string function;                          // --function
  int first_line = 1;                            // --lines
  int last_line = INT_MAX;
  ShapeRule shape_rule;  // MLIR files leave sizes open, and readers know no ops
};

}  // namespace tilesim
