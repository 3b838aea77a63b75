// Runs one program on a chip: data in, step after step, verification, results out.
#pragma once

#include "models/chip/chip.hpp"
#include "sim/program/program.hpp"
#include "sim/report/report.hpp"
#include "sim/runtime/run_options.hpp"

namespace tilesim {

// What goes wrong ends up in the report.
ProgramReport run_program(const Program& program, Chip& chip, const RunOptions& options);

// The report of a program that does not run at all, because of its step number `step`.
ProgramReport refuse_program(const Program& program, const Error& error, std::size_t step = 0);

}  // namespace tilesim
