// tt-torch's op-trace tables: Markdown, one op a row.
#pragma once

#include <string>

#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"

namespace tilesim {

// A program for each row. A row that is empty, broken or not modelled gets a refusal; a file without rows throws.
Workload read_trace_table(const std::string& path, const ReadOptions& options);

}  // namespace tilesim
