// Tells a load that polls a flag from one that reads data, even when the flag is already up at the first look.
#pragma once

#include <cstdint>
#include <span>

namespace tilesim {

// Whether the load at `pc` is, or leads straight into, a short loop that loads the same address again and has no other
// effect.
bool is_spin_load(std::span<const std::uint32_t> code, std::uint32_t pc);

}  // namespace tilesim
