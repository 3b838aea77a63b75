// MLIR files: func, arith, tensor, memref, linalg, TOSA, TTIR and TTNN.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

// A program for each public function, or for the one that the options name. A function that is broken or not
// modelled gets a refusal; a file with nothing to run throws.
Workload read_mlir(const std::string& path, const ReadOptions& options);

}  // namespace tilesim
