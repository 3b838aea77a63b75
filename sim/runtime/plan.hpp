// All that can be known of a program before it runs: shapes, lifetimes, and the data that suits each input.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/ops/op_definition.hpp"
#include "sim/program/program.hpp"

namespace tilesim {

struct PlannedTensor {
  TensorDeclaration declaration;  // with the shape and dtype of its first value
  DataProfile profile;
  std::size_t last_step = 0;
};

struct PlannedStep {
  std::vector<std::string> uses;  // an op's inputs, or every tensor that a kernel step names
  InputSpecs inputs;              // an op's
  TensorSpec output;              // an op's
  bool is_view = false;
  std::vector<std::string> last_uses;  // tensors that are done with after this step
};

struct Plan {
  std::map<std::string, PlannedTensor> tensors;
  std::vector<PlannedStep> steps;
};

// An error in one step of a program.
struct StepError : Error {
  StepError(const Error& error, std::size_t step) : Error(error), step(step) {}
  std::size_t step;
};

// Throws StepError.
Plan plan_program(const Program& program);

}  // namespace tilesim
