// Chooses the vector unit's steps for an element-wise op on given dtypes.
#pragma once

#include <vector>

#include "sim/ops/elementwise_table.hpp"
#include "sim/program/op.hpp"

namespace tilesim {

// Input i starts in Dst tile i, and the result ends in tile 0, ready to be packed.
// `dtypes` are the inputs', then the output's.
SfpuSteps elementwise_steps(const ElementwiseOp& entry, const Op& op, const std::vector<DType>& dtypes);

}  // namespace tilesim
