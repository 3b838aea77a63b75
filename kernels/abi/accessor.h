// The first word of a TensorAccessorArgs, with the vendor's bits.
#pragma once

#include <stdint.h>

namespace tilesim::abi {

inline constexpr uint32_t kAccessorSharded = 1;
inline constexpr uint32_t kAccessorInDram = 2;

}  // namespace tilesim::abi
