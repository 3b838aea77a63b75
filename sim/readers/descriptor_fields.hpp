// The parts of a descriptor that its tensors, op steps and kernel steps share.
#pragma once

#include <string>

#include "models/config/document.hpp"
#include "sim/program/kernel_program.hpp"

namespace tilesim {

Coord read_core(const Field& field);
// A list of [x0, y0, x1, y1] or [x, y], or just one of them.
CoreRanges read_core_ranges(const Field& field);
DType read_dtype(const Field& field);
Fidelity read_fidelity(const Field& field);
// Relative to the descriptor's own folder.
std::string read_path(const Field& field);

KernelProgram read_kernel_step(const Field& step);

}  // namespace tilesim
