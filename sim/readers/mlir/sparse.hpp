// Tensors with a #sparse_tensor.encoding. The host encodes arguments and constants as it loads them; all that the chip
// computes is dense.
#pragma once

#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

bool is_sparse(const Type& type);

// `shape` is what the command line or the type gives.
Value sparse_argument(Graph& graph, const std::string& name, const Type& type, const Shape& shape);

// The value as one of a sparse type. Throws not_modelled unless it is loaded from the host.
Value encoded(Value value, const Type& type);

Value to_dense(Value value);

}  // namespace tilesim::mlir
