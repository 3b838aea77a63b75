// Constants: from MLIR's bytes to values.
#pragma once

#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

Integers decode_integers(const Elements& elements);

Scalar scalar_of(const Attribute& number);

// A number as a tensor of `type`, or `dense`, `dense_resource` or `sparse` elements as one of their own type. Values
// are decoded only if used.
Value constant(Graph& graph, const Attribute& attribute, const Type& type);

// The values of a small tensor that says how to slice, pad or reshape, which must be known before the function runs.
Integers known_integers(Value value);

}  // namespace tilesim::mlir
