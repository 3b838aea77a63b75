// From a kernel program to a launch: checks it against the chip, places its buffers and resolves its symbols.
#pragma once

#include <vector>

#include "sim/program/kernel_program.hpp"
#include "sim/runtime/device_memory.hpp"
#include "sim/runtime/kernel_binary.hpp"

namespace tilesim {

struct BoundLaunch {
  Launch launch;                            // its kernels are in the order of the program's
  std::vector<KernelBinaries> binaries;     // likewise
  std::vector<std::uint32_t> cb_addresses;  // in the order of the program's cbs
};

// `jobs` is for the compiler.
BoundLaunch bind_launch(const KernelProgram& program, const DeviceMemory& memory, const ChipConfig& chip, int jobs);

}  // namespace tilesim
