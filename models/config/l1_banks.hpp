// Which core is which bank of interleaved L1.
#pragma once

#include <random>
#include <utility>
#include <vector>

#include "models/interface/units.hpp"

namespace tilesim {

// The compute grid's cores in a fixed scattered order. TT-Metalium scatters them too, so that consecutive pages do
// not share links. The shuffle is spelt out because std::shuffle differs between libraries.
inline std::vector<Coord> l1_bank_cores(Coord compute_grid) {
  std::vector<Coord> cores;
  std::minstd_rand random;
  for (int i = 0; i < compute_grid.x * compute_grid.y; ++i) {
    cores.push_back({i % compute_grid.x, i / compute_grid.x});
    std::swap(cores.back(), cores[random() % cores.size()]);
  }
  return cores;
}

}  // namespace tilesim
