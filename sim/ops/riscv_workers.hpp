// Spreads a kernel that computes by itself over both data-movement cores of every Tensix.
#pragma once

#include <string>

#include "kernels/builtin/args/scalar_math.h"
#include "sim/ops/program_parts.hpp"

namespace tilesim {

inline constexpr int kWorkersPerCore = 2;

// Each worker gets a run of the units, and `buffer_bytes` of L1.
inline KernelProgram on_riscv_workers(const ChipConfig& chip, const std::string& source, std::int64_t units,
                                      std::int64_t buffer_bytes, const Arguments& common_arguments) {
  const WorkShares shares = split_work(chip, units);
  const CoreRanges cores = cores_of(shares);
  KernelProgram program;
  for (std::uint32_t worker = 0; worker < kWorkersPerCore; ++worker) {
    KernelSpec kernel =
        builtin_kernel(source, worker == 0 ? KernelType::Reader : KernelType::Writer, cores, common_arguments);
    for (const WorkShare& share : shares) {
      const std::int64_t half = ceil_div(share.count, kWorkersPerCore);
      kernel.runtime_args[share.core] = {worker, share.first + worker * half, worker == 0 ? half : share.count - half};
    }
    program.kernels.push_back(std::move(kernel));
    program.cbs.push_back(page_buffer(cores, worker, DataFormat::RawUInt32, buffer_bytes, 1));
  }
  return program;
}

}  // namespace tilesim
