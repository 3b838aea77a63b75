#include "sim/ops/program_parts.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {

WorkShares split_work(const ChipConfig& chip, std::int64_t units, CoreOrder order) {
  const Coord grid = chip.compute_grid;
  const std::int64_t cores = std::min<std::int64_t>(chip.cores(), units);
  WorkShares shares;
  shares.reserve(cores);
  std::int64_t first = 0;
  for (int i = 0; i < cores; ++i) {
    const Coord core = order == CoreOrder::AlongRows ? Coord{i % grid.x, i / grid.x} : Coord{i / grid.y, i % grid.y};
    shares.push_back({core, first, units / cores + (i < units % cores ? 1 : 0)});
    first += shares.back().count;
  }
  return shares;
}

CoreRanges cores_of(const WorkShares& shares) {
  std::vector<Coord> cores;
  cores.reserve(shares.size());
  for (const WorkShare& share : shares) cores.push_back(share.core);
  return ranges_of(cores);
}

KernelSpec builtin_kernel(std::string source, KernelType type, CoreRanges cores, Arguments common_arguments) {
  KernelSpec kernel{.source = std::move(source), .builtin = true, .type = type, .cores = std::move(cores)};
  kernel.common_runtime_args = std::move(common_arguments);
  return kernel;
}

KernelProgram streaming_program(const std::array<std::string, 3>& sources, const WorkShares& shares,
                                const Arguments& common_arguments, const DeviceTensor& input,
                                const DeviceTensor& output) {
  KernelProgram program;
  for (const KernelType type : {KernelType::Reader, KernelType::Writer, KernelType::Compute}) {
    KernelSpec kernel = builtin_kernel(sources[program.kernels.size()], type, cores_of(shares), common_arguments);
    if (type != KernelType::Compute)
      kernel.common_runtime_args.push_back(pages_of(type == KernelType::Reader ? input : output));
    for (const auto& [core, first, count] : shares) kernel.runtime_args[core] = {first, count};
    program.kernels.push_back(std::move(kernel));
  }
  return program;
}

CbSpec page_buffer(CoreRanges cores, std::uint32_t index, DataFormat format, std::int64_t page_bytes,
                   std::int64_t pages) {
  return {.total_size = page_bytes * pages, .cores = std::move(cores), .formats = {{index, format, page_bytes}}};
}

CbSpec tile_buffer(CoreRanges cores, std::uint32_t index, DType dtype, std::int64_t tiles) {
  return page_buffer(std::move(cores), index, carrier_format(dtype), tile_bytes(dtype), tiles);
}

CbSpec shard_buffer(CoreRanges cores, std::uint32_t index, const DeviceTensor& tensor) {
  const PageLayout& layout = tensor.layout;
  CbSpec buffer = page_buffer(std::move(cores), index, carrier_format(tensor.spec.dtype), layout.page_stride,
                              layout.shard_rows * layout.shard_columns);
  buffer.buffer = tensor.name;
  return buffer;
}

DataFormat unsigned_format(DType dtype) {
  const int bits = value_bits(dtype);
  return bits == 8 ? DataFormat::UInt8 : bits == 16 ? DataFormat::UInt16 : DataFormat::UInt32;
}

ComputeConfig compute_config(const ComputeOptions& options) {
  return {.math_fidelity = options.math_fidelity.value_or(Fidelity::HiFi4),
          .fp32_dest_acc_en = options.fp32_dest_acc_en.value_or(true),
          .bfp8_pack_precise = options.bfp8_pack_precise.value_or(true),
          .math_approx_mode = options.math_approx_mode.value_or(false)};
}

}  // namespace tilesim
