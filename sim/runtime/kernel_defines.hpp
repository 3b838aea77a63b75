// The macros through which a user's kernel learns of its arguments, its buffers and the chip.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sim/runtime/kernel_binary.hpp"

namespace tilesim {

// Defined if the kernel has no kernel_main of its own, and is to be followed by tilesim/named_entry.h.
inline constexpr const char* kEntryCallMacro = "TILESIM_ENTRY_CALL";

// `source` is the text of the kernel's file.
std::map<std::string, std::string> kernel_defines(const KernelRequest& request, std::string_view source,
                                                  Processor processor, const ChipConfig& chip);

}  // namespace tilesim
