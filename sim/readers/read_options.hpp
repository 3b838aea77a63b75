// The command line's say in how a workload file is read.
#pragma once

#include <climits>
#include <cstdint>
#include <map>
#include <string>

#include "sim/program/tensor_spec.hpp"

namespace tilesim {

struct ReadOptions {
  std::map<std::string, std::string> inputs;     // --input NAME=FILE
  std::map<std::string, Shape> shapes;           // --shape
  std::map<std::string, std::int64_t> bindings;  // --bind
  std::map<std::string, std::string> overrides;  // a sweep's descriptor fields: "steps.0.compute.math_fidelity"
  std::string function;                          // --function
  int first_line = 1;                            // --lines
  int last_line = INT_MAX;
};

}  // namespace tilesim
