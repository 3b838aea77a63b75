// Tells code that polls a flag from code that reads data, even when the flag is already up at the first look.
#pragma once

#include "sim/check/code_paths.hpp"

namespace tilesim {

// Whether a loop only looks, or does other work as well.
enum class Polling : std::uint8_t { No, Idle, Busy };

// Whether the load or NoC read at `pc` is in, or leads straight into, a loop that looks at the same bytes until they
// change.
Polling polling_at(Code code, std::uint32_t pc, std::uint32_t return_address);

}  // namespace tilesim
