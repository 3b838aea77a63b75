// What the host has to offer this process.
#pragma once

#include <cstdint>

namespace tilesim {

int host_cores();
// What it may still take without swapping or passing its control group's limit.
std::int64_t available_host_bytes();

}  // namespace tilesim
