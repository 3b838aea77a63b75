// How fast this host does the simulator's two inner jobs when nothing is simulated. tools/bench divides by these.
//   stream_ns:  a tile of f32 values, from main memory, rounded to bf16 and stored
//   product_ns: a 32x32x32 product of f32 values that are in the cache
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <span>

#include "kernels/abi/formats.h"
#include "models/interface/sparse_memory.hpp"

namespace tilesim {
namespace {

using abi::kTileSide;
using abi::kTileValues;

template <class Job>
double fastest_ns(const Job& job) {
  using Clock = std::chrono::steady_clock;
  Clock::duration fastest = Clock::duration::max();
  for (int attempt = 0; attempt < 6; ++attempt) {
    const Clock::time_point start = Clock::now();
    job();
    fastest = std::min(fastest, Clock::now() - start);
  }
  return std::chrono::duration<double, std::nano>(fastest).count();
}

double stream_ns() {
  constexpr std::size_t kTiles = 1 << 17, kValues = kTiles * kTileValues;
  const SparseMemory wide(4 * kValues, SparseMemory::Pages::Huge), narrow(2 * kValues, SparseMemory::Pages::Huge);
  const std::span from(reinterpret_cast<std::uint32_t*>(wide.bytes().data()), kValues);
  auto* to = reinterpret_cast<std::uint16_t*>(narrow.bytes().data());
  std::iota(from.begin(), from.end(), 0);
  const auto to_even = [](std::uint32_t bits) { return (bits + (bits >> 16 & 1) + 0x7fff) >> 16; };
  return fastest_ns([&] { std::ranges::transform(from, to, to_even); }) / kTiles;
}

// A tile as half rows, each of which fills the widest register that any host has.
using Half = float __attribute__((vector_size(64)));
using Tile = std::array<Half, 2 * kTileSide>;

// Four rows at a time give enough independent sums to fill the multipliers.
[[gnu::noinline]] void add_product(const std::array<float, kTileValues>& left, const Tile& right, Tile& sums) {
  for (std::size_t top = 0; top < kTileSide; top += 4) {
    std::array<Half, 8> band{};
    for (std::size_t k = 0; k < kTileSide; ++k) {
      for (std::size_t row = 0; row < 4; ++row) {
        const float factor = left[(top + row) * kTileSide + k];
        band[2 * row] += factor * right[2 * k];
        band[2 * row + 1] += factor * right[2 * k + 1];
      }
    }
    for (std::size_t half = 0; half < band.size(); ++half) sums[2 * top + half] += band[half];
  }
  asm volatile("" : : "r"(&sums) : "memory");
}

double product_ns() {
  constexpr int kProducts = 50000;
  static std::array<float, kTileValues> left;
  static Tile right, sums;
  left.fill(0.5F);
  right.fill(Half{} + 0.125F);
  return fastest_ns([] {
           for (int i = 0; i < kProducts; ++i) add_product(left, right, sums);
         }) /
         kProducts;
}

}  // namespace
}  // namespace tilesim

int main() {
  fmt::print("{{\"stream_ns\": {:.0f}, \"product_ns\": {:.0f}}}\n", tilesim::stream_ns(), tilesim::product_ns());
}
