// Standard output, which holds a command's results and nothing else.
#pragma once

#include <string_view>

namespace tilesim {

// At once, so that it comes before what goes to standard error next. Throws bad_input if it cannot be written.
void print_result(std::string_view text);

}  // namespace tilesim
