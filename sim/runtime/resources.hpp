// The files that are not linked into the program: the device API's headers and the built-in kernels' sources.
#pragma once

#include <string>

namespace tilesim {

// share/tilesim, whose kernels/ is the repository's. Throws bad_input if it is missing.
const std::string& resource_folder();

}  // namespace tilesim
