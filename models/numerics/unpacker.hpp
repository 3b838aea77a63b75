// The unpacker: from a tile's bytes in L1 to Src words.
#pragma once

#include "models/numerics/commands.hpp"
#include "models/numerics/tile_buffer.hpp"

namespace tilesim::numerics {

// What an operand's words hold.
enum class OperandKind : std::uint8_t {
  Bf16,     // f32 bits with 7 bits of mantissa
  Tf32,     // the same with 10
  Half,     // the same, within the range of the chip's f16
  Integer,  // a sign in bit 31 and a magnitude
  Raw,      // stored bits, which the matrix unit can only move
};

struct Operand {
  TileBuffer words;
  OperandKind kind = OperandKind::Raw;
};

// Floats bound for Src lose the bits that it cannot hold, and denormals and -0 become +0.
Operand unpack(const Unpack& command, const DatapathMode& mode);

}  // namespace tilesim::numerics
