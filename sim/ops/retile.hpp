// Moves values across the edges of tiles with the unpacker and the packer, a tile at a time, where a data-movement
// hart would copy a word at a time.
//
// Each function returns false, having launched nothing, if the tensors do not suit it or the harts would be quicker.
#pragma once

#include "sim/ops/moves.hpp"

namespace tilesim {

// As move_in_order(): between tiles and rows, or between tiled tensors whose widths are whole tiles.
bool retile_in_order(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to, const std::string& name);

// As move_pieces(), for pieces whose matrices are only shifted, cropped or mirrored. Each takes a launch.
bool retile_pieces(Lowering& lowering, const std::vector<Piece>& pieces, const DeviceTensor& to,
                   std::optional<std::uint64_t> fill);

}  // namespace tilesim
