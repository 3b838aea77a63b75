// Follows bytes that nothing has written. They are harmless as padding, and a fault once they are a tensor's values.
#pragma once

#include "sim/check/findings.hpp"
#include "sim/check/range_map.hpp"
#include "sim/check/tile_mask.hpp"

namespace tilesim {

// Where undefined values were first picked up.
struct Origin {
  Spot spot;
  MemoryId memory = 0;
  ByteRange range;  // empty if they came from Dst
};

struct UndefinedTile {
  TileMask mask;
  Origin origin;
};

class UndefinedMemory {
 public:
  UndefinedMemory(const LaunchFacts& facts, Findings& findings);

  bool is_defined(MemoryId memory, ByteRange range) { return defined_[memory].covers(range) || look_up(memory, range); }
  void define(MemoryId memory, ByteRange range) {
    if (!is_defined(memory, range)) memories_[memory].erase(range);
  }
  void load(Spot spot, MemoryId core, ByteRange range);
  void copy(Spot spot, MemoryId from, ByteRange source, MemoryId to, std::uint64_t target);
  // Of a tile that is not wholly defined.
  UndefinedTile unpack(Spot spot, const L1Access& access, DataFormat format) const;
  // Adds to what is undefined there.
  void pack(MemoryId core, const L1Access& access, DataFormat format, const UndefinedTile& tile);

  void end_launch();

 private:
  bool look_up(MemoryId memory, ByteRange range);
  void undefine(MemoryId memory, ByteRange range, const Origin& origin);
  void check_tensor(MemoryId memory, const Allocation& allocation);

  const LaunchFacts& facts_;
  Findings& findings_;
  std::vector<RangeMap<std::optional<Origin>>> memories_;  // no origin where nothing has touched them yet
  std::vector<ByteRange> defined_;                         // of each memory, the stretch that was last found to be
};

}  // namespace tilesim
