// Brings a tile product with huge values, such as the NaNs in padding, within the fast path's range. The matrix unit's
// roundings do not depend on scale, so each row and column can be scaled by a power of two of its own.
#pragma once

#include "models/numerics/tile_buffer.hpp"

namespace tilesim::numerics {

struct ScaledProduct {
  TileWords left;
  TileWords right;
  TileWords dst;
  TileWords limits;  // the magnitude that infinity has become, for each word of Dst
};

// False if a value would underflow.
bool scale_down(const TileWords& left, const TileWords& right, const TileWords& dst, int highest_exponent,
                ScaledProduct& scaled);
void scale_up(const ScaledProduct& scaled, TileWords& dst);

}  // namespace tilesim::numerics
