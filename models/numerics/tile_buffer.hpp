// Tiles of Src and Dst words. They are pooled, so that every core works in the few that the host's cache holds.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "kernels/abi/formats.h"

namespace tilesim::numerics {

// In face order.
struct alignas(64) TileWords : std::array<std::uint32_t, abi::kTileValues> {};

struct ReturnToPool {
  void operator()(TileWords* tile) const;
};

using TileBuffer = std::unique_ptr<TileWords, ReturnToPool>;

// The tile that this thread gave back last, holding whatever it held.
TileBuffer take_tile();

// Frees the tiles that this thread's pool holds.
void empty_tile_pool();

// From one tile's words to another's.
void transpose(const std::uint32_t* tile, std::uint32_t* result);

}  // namespace tilesim::numerics
