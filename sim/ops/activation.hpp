// The functions that an op can apply to its result while that is still in Dst.
#pragma once

#include <string>

#include "kernels/abi/sfpu.h"

namespace tilesim {

// The vector unit's routine, which takes no parameters, for a name such as "gelu". Throws bad_input for any other.
abi::SfpuRoutine activation_routine(const std::string& name);

}  // namespace tilesim
