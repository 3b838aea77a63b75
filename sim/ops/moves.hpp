// Moves elements between tensors of one dtype, in any layouts and memories, with no change of bits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/ops/lowering.hpp"
#include "sim/program/rearrangement.hpp"

namespace tilesim {

// The spec as the movers handle it, with values of `dtype`: block floats as bf16, which holds each of their values,
// and whole rows as pages.
TensorSpec movable(const TensorSpec& spec, DType dtype);

// Floats of different widths may convert on the way, as typecast does. Throws bad_input for other pairs of types.
void check_moved_dtypes(const Op& op, DType a, DType b);

// Where a tiled tensor's rows are padded: after every so many, or with 0 at the end only.
std::int64_t padded_every(const TensorSpec& spec);

// Whether the same elements, in the same order, lie at the same places in both.
bool same_pages(const TensorSpec& a, const TensorSpec& b);

// The elements in their order. Block floats must have the same rows and columns in each tile.
// A launch that is given no name takes the op's.
void move_in_order(Lowering& lowering, const DeviceTensor& from, const DeviceTensor& to, const std::string& name = "");

struct Piece {
  const DeviceTensor* source;
  DimensionMaps maps;  // the last is from the source's last dimension
};

// Several pieces lie side by side along one dimension, in order. `fill` is the stored bits of what lies outside a
// lone piece, or of everything if there is none. All the tensors are movable().
void move_pieces(Lowering& lowering, std::vector<Piece> pieces, const DeviceTensor& to,
                 std::optional<std::uint64_t> fill = {});

// Output dimension i is the source's dimension permutation[i]. The tensors are as for move_pieces().
void move_permuted(Lowering& lowering, const DeviceTensor& from, const Shape& permutation, const DeviceTensor& to);

}  // namespace tilesim
