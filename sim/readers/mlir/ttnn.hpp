// The TTIR and TTNN ops that are one op of ours. ttnn_ops.cpp renames them; here they meet the graph's folds.
#pragma once

#include "sim/readers/mlir/translation.hpp"
#include "sim/readers/ttnn_ops.hpp"

namespace tilesim::mlir {

// The operands, less a device or a destination.
Values ttnn_inputs(const Site& site);
TtnnCall ttnn_call(const Site& site);

// For any op of those dialects that has no translator of its own.
Value translate_ttnn(const Site& site);

}  // namespace tilesim::mlir
