// What one processor or unit did over time, at a resolution that can be lowered to bound its size.
#pragma once

#include <cstdint>
#include <vector>

#include "models/interface/outcome.hpp"

namespace tilesim {

// A stretch of work or a wait, or several short ones merged.
struct Slice {
  Cycle from = 0;
  Cycle to = 0;
  Cycle busy = 0;
  Cycle lead = 0;            // by which the wait below outweighs the others; zero if nothing waited
  std::uint32_t kernel = 0;  // these two are numbers of the recorder's texts
  std::uint32_t place = 0;   // of the wait
  Stall cause{};

  Cycle span() const { return to - from; }
};

struct Track {
  Coord core;
  const char* name = "";
  std::vector<Slice> slices;  // in order of time, and never overlapping

  // Merges the slice into the last one if together they span no more than `resolution`.
  void add(Slice slice, Cycle resolution);
  void coarsen(Cycle resolution);
};

}  // namespace tilesim
