// The C++ through which a Metal 2.0 kernel learns the names that its descriptor gives it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/runtime/kernel_binary.hpp"

namespace tilesim {

// The namespaces args, dfb, sem and tensor, each only if it has a name to hold.
std::string binding_declarations(const KernelRequest& request);

// The call of the function that the source marks with TT_KERNEL, if there is one.
std::optional<std::string> named_entry_call(std::string_view source);

}  // namespace tilesim
