// Carries out an op's lowering on the chip.
#pragma once

#include "sim/ops/lowering.hpp"
#include "sim/runtime/launcher.hpp"

namespace tilesim {

void lower_op(const Op& op, const TensorRefs& inputs, const DeviceTensor& output, bool with_data, Launcher& launcher,
              StepReport& step);

}  // namespace tilesim
