// From a function's graph to a Program's tensors and steps.
#pragma once

#include "sim/program/program.hpp"
#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

// Only what the results need is emitted. They are named result0, result1, ..., and other tensors after their lines.
void emit_program(const Values& results, const ReadOptions& options, Program& program);

}  // namespace tilesim::mlir
