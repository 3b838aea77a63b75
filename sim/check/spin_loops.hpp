// Tells a load that polls a flag from one that reads data, even when the flag is already up at the first look.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tilesim {

// Whether the load at `pc` is, or leads straight into, a short loop that loads the same address again and has no other
// effect.
bool is_spin_load(std::span<const std::uint32_t> code, std::uint32_t pc);

// Whether the NoC read at `pc` belongs to a loop that does nothing but fetch the same bytes and look at them.
bool is_polling_read(std::span<const std::uint32_t> code, std::uint32_t pc);

// The jumps from the kernel's own code to the library function that holds `pc`.
std::vector<std::uint32_t> tail_calls_to(std::span<const std::uint32_t> code, std::uint32_t pc,
                                         const std::function<bool(std::uint32_t)>& is_own);

}  // namespace tilesim
