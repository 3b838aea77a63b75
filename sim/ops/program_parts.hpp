// What every lowering needs to put a KernelProgram together.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "models/config/chip_config.hpp"
#include "sim/program/device_tensor.hpp"
#include "sim/program/kernel_program.hpp"
#include "sim/program/op.hpp"

namespace tilesim {

// A core's run of tiles, rows or other units of work.
struct WorkShare {
  Coord core;
  std::int64_t first = 0;
  std::int64_t count = 0;
};
using WorkShares = std::vector<WorkShare>;

enum class CoreOrder { DownColumns, AlongRows };

// As ttnn's split_work_to_cores: as many cores as there are units, the first of them taking one more than the rest.
WorkShares split_work(const ChipConfig& chip, std::int64_t units, CoreOrder order = CoreOrder::DownColumns);
CoreRanges cores_of(const WorkShares& shares);

inline std::uint32_t word(std::int64_t value) { return static_cast<std::uint32_t>(value); }
inline void append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

// Appends a struct of 32-bit fields, which the kernel reads back as the same struct.
template <class Struct>
void append_words(Arguments& arguments, const Struct& fields) {
  for (const std::uint32_t word : std::bit_cast<std::array<std::uint32_t, sizeof(Struct) / 4>>(fields)) {
    arguments.emplace_back(word);
  }
}

template <class Struct>
Arguments words_of(const Struct& fields) {
  Arguments arguments;
  append_words(arguments, fields);
  return arguments;
}

// What the kernels' AnyTensor reads.
inline Argument pages_of(const DeviceTensor& tensor) { return {Argument::Kind::Pages, tensor.name}; }

// `source` is a path under kernels/builtin.
KernelSpec builtin_kernel(std::string source, KernelType type, CoreRanges cores, Arguments common_arguments = {});

// A reader, a writer and a compute kernel, in that order and without buffers. Each core's own arguments are its share's
// first and count; the movers' common ones end with the pages of `input` and of `output`.
KernelProgram streaming_program(const std::array<std::string, 3>& sources, const WorkShares& shares,
                                const Arguments& common_arguments, const DeviceTensor& input,
                                const DeviceTensor& output);

CbSpec page_buffer(CoreRanges cores, std::uint32_t index, DataFormat format, std::int64_t page_bytes,
                   std::int64_t pages);
// Tiles in the dtype's carrier format.
CbSpec tile_buffer(CoreRanges cores, std::uint32_t index, DType dtype, std::int64_t tiles);
// A buffer that is each core's own shard of `tensor`.
CbSpec shard_buffer(CoreRanges cores, std::uint32_t index, const DeviceTensor& tensor);

// As unsigned words, in a Dst that is as wide as they need, no bit of a type changes on its way through the compute
// units.
DataFormat unsigned_format(DType dtype);
inline bool needs_wide_dst(DType dtype) { return value_bits(dtype) != 16; }

// The user's settings, and for each that is left out the most accurate one.
ComputeConfig compute_config(const ComputeOptions& options);

}  // namespace tilesim
