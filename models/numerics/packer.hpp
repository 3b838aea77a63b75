// The packer: from Dst words to a tile's bytes in L1.
#pragma once

#include "models/numerics/commands.hpp"
#include "models/numerics/tile_buffer.hpp"

namespace tilesim::numerics {

void pack(const Pack& command, const TileWords& tile, const DatapathMode& mode);

}  // namespace tilesim::numerics
