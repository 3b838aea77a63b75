// A program of kernel steps as a descriptor: the reverse of read_descriptor.
#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace tilesim {

// Paths are written as they are, so they must be relative to the descriptor's folder.
std::string descriptor_text(const Program& program);

}  // namespace tilesim
