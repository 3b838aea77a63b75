// The fuzzer's targets. Each takes any bytes, and may throw an Error; anything else that it does wrong is a finding.
#pragma once

#include <string_view>

#include "models/chip/chip.hpp"
#include "sim/program/program.hpp"

namespace tilesim::fuzz {

// Four cores and two banks, kept from input to input as it is from row to row of a table.
Chip& small_chip();
// Writes a file in the working directory, and returns its name.
std::string saved_as(const std::string& name, std::string_view bytes);
// Plans each program, and times those that are small.
void run_if_quick(const Workload& workload, Chip& chip);

void descriptor(std::string_view bytes);
void config(std::string_view bytes);
void table(std::string_view bytes);
void mlir_text(std::string_view bytes);
void npy(std::string_view bytes);
void mtx(std::string_view bytes);
void noc_trace(std::string_view bytes);
void sweep(std::string_view bytes);
void report(std::string_view bytes);
void cores(std::string_view bytes);

}  // namespace tilesim::fuzz
