// The first operand of Trap::Print. Kernels hand over values, and the host turns them into text.
#pragma once

#include <stdint.h>

namespace tilesim::abi {

enum class PrintItem : uint8_t {
  Text,  // an address
  Character,
  Signed,    // low and high word
  Unsigned,  // low and high word
  Float,     // f32 bits
  Boolean,
  Format,  // the address of a text whose {} the items up to FormatEnd fill
  FormatEnd,
  Base,       // of the integers that follow
  Width,      // of the next value
  Precision,  // of the floats that follow
  Fixed,      // 1 for fixed-point floats, 0 for the shortest form
};

}  // namespace tilesim::abi
