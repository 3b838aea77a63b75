// Program descriptors: tensors, and steps that are ops or kernels.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

Program read_descriptor(const std::string& path, const ReadOptions& options);

}  // namespace tilesim
