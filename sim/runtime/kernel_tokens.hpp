// A rough reading of C++ source, good enough to find names in it.
#pragma once

#include <string_view>
#include <vector>

namespace tilesim {

using Tokens = std::vector<std::string_view>;

// Words and single marks, without comments, directives and quoted texts.
Tokens tokens_of(std::string_view source);

}  // namespace tilesim
