// What a failed compilation means.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/program/kernel_program.hpp"

namespace tilesim {

// Whether the kernel may be relying on standard headers that the vendor's API happens to include.
bool lacks_standard_headers(std::string_view messages);

// not_modelled if the kernel uses a part of the vendor's stack that lies below or beside the modelled API; otherwise
// bad_input with the compiler's messages as they are. `preprocess` gives the kernel with all that it includes.
Error compile_error(const KernelSpec& spec, std::string_view messages, const std::function<std::string()>& preprocess);

}  // namespace tilesim
