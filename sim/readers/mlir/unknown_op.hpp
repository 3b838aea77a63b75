// The answer to an op that has no translation.
#pragma once

#include <string>

#include "models/interface/error.hpp"

namespace tilesim::mlir {

// Not bad input even where it suggests another name, since real ops too lie a letter apart.
Error unknown_op(const std::string& name);

}  // namespace tilesim::mlir
