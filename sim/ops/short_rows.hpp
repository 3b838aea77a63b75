// Rearranges the columns of row-major tensors whose rows are too short to be worth a transfer each.
#pragma once

#include "sim/ops/moves.hpp"

namespace tilesim {

// As move_pieces(). Returns false, having launched nothing, unless each row stays where it is, in a tensor of many
// short rows that is interleaved over the same banks.
bool move_short_rows(Lowering& lowering, const std::vector<Piece>& pieces, const DeviceTensor& to,
                     std::optional<std::uint64_t> fill);

}  // namespace tilesim
