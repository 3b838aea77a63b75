// Runs another program to its end.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

struct ProcessResult {
  bool succeeded = false;
  std::string output;
  std::string errors;  // its standard error, and the signal if one ended it
};

// No shell is involved, and the first word is looked up in PATH. Throws bad_input if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace tilesim
