// The words that `{accessor: x}` becomes.
#pragma once

#include <cstdint>
#include <vector>

#include "models/config/chip_config.hpp"
#include "sim/program/device_tensor.hpp"

namespace tilesim {

// As TT-Metalium's TensorAccessorArgs lays them out: flags and aligned page size; then, if sharded, rank, number of
// cores, the tensor's and a shard's shape in pages, and the cores' NoC coordinates, two to a word.
std::vector<std::uint32_t> accessor_args(const DeviceTensor& tensor, const ChipConfig& chip);

}  // namespace tilesim
