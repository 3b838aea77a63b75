// MLIR files: func, arith, tensor, memref, linalg, TOSA, TTIR and TTNN.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

namespace mlir {
struct File;
}

// A program for each public function, or for the one that the options name. A function that is broken or not
// modelled gets a refusal; a file with nothing to run throws.
Workload read_mlir(const std::string& path, const ReadOptions& options);
// The same for a file that is parsed already. The bindings must have their canonical names.
Workload translate_mlir(const mlir::File& file, const ReadOptions& options);

}  // namespace tilesim
