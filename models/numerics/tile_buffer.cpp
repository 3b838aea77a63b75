#include "models/numerics/tile_buffer.hpp"

#include <cstring>

namespace tilesim::numerics {
namespace {

// It has no destructor, so tiles may come back while the process exits.
struct Pool {
  std::array<TileWords*, 2048> tiles{};
  std::size_t size = 0;
};

constinit thread_local Pool pool;

constexpr std::uint32_t kQuadSide = 4;
using Quad = std::uint32_t __attribute__((vector_size(kQuadSide * sizeof(std::uint32_t))));

void transpose_quads(const std::uint32_t* from, std::uint32_t* to) {
  Quad rows[kQuadSide];
  for (std::uint32_t i = 0; i < kQuadSide; ++i) std::memcpy(&rows[i], from + i * abi::kFaceSide, sizeof(Quad));
  const Quad upper_left = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const Quad upper_right = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const Quad lower_left = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const Quad lower_right = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  const Quad columns[kQuadSide] = {__builtin_shufflevector(upper_left, lower_left, 0, 1, 4, 5),
                                   __builtin_shufflevector(upper_left, lower_left, 2, 3, 6, 7),
                                   __builtin_shufflevector(upper_right, lower_right, 0, 1, 4, 5),
                                   __builtin_shufflevector(upper_right, lower_right, 2, 3, 6, 7)};
  for (std::uint32_t i = 0; i < kQuadSide; ++i) std::memcpy(to + i * abi::kFaceSide, &columns[i], sizeof(Quad));
}

}  // namespace

void ReturnToPool::operator()(TileWords* tile) const {
  if (pool.size == pool.tiles.size()) {
    delete tile;
  } else {
    pool.tiles[pool.size++] = tile;
  }
}

TileBuffer take_tile() { return TileBuffer(pool.size == 0 ? new TileWords : pool.tiles[--pool.size]); }

void empty_tile_pool() {
  while (pool.size != 0) delete pool.tiles[--pool.size];
}

void transpose(const std::uint32_t* tile, std::uint32_t* result) {
  for (std::uint32_t row = 0; row < abi::kTileSide; row += kQuadSide) {
    for (std::uint32_t column = 0; column < abi::kTileSide; column += kQuadSide) {
      transpose_quads(&tile[abi::tile_index(row, column)], &result[abi::tile_index(column, row)]);
    }
  }
}

}  // namespace tilesim::numerics
