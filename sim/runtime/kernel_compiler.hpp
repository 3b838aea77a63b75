// Compiles a user's kernel for one hart.
#pragma once

#include <string>

#include "sim/runtime/kernel_binary.hpp"

namespace tilesim {

// The ELF file, from the cache if it is there. May be called from several threads.
std::string compile_kernel(const KernelRequest& request, Processor processor, const ChipConfig& chip);

}  // namespace tilesim
