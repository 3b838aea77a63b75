// Small things that the renderings of a report do with JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/report/json_report.hpp"

namespace tilesim {

// Nested objects as one, with keys spelt as on the command line: "dram.bank_gbps".
Json flatten_keys(const Json& object);
// A string without its quotes, null as nothing, and anything else as JSON.
std::string plain_text(const Json& value);
std::string json_string(std::string_view text);
// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_line(const Json& cells);

// Throws bad_input unless the file holds a report of a version that this program knows. Its steps come without
// the `unwanted` keys.
Json read_report(const std::string& path, const std::vector<std::string>& unwanted = {});

}  // namespace tilesim
