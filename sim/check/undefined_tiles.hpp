// Follows undefined values through one core's unpacker, Dst and packer.
#pragma once

#include <vector>

#include "sim/check/fifo.hpp"
#include "sim/check/undefined_memory.hpp"

namespace tilesim {

class UndefinedTiles {
 public:
  UndefinedTiles(const LaunchFacts& facts, UndefinedMemory& memory, Findings& findings)
      : facts_(facts), memory_(memory), findings_(findings) {}

  // Each tile that `call` reads or writes, in order.
  void unpack(Spot spot, const TrapCall& call, const L1Access& access, DataFormat format);
  void pack(Spot spot, const TrapCall& call, const L1Access& access, DataFormat format);
  // For the compute traps.
  void returned(Spot spot, const TrapCall& call);

 private:
  // Only those with undefined values, by their index.
  class Tiles {
   public:
    bool empty() const { return tiles_.empty(); }
    const UndefinedTile* find(std::uint32_t index) const;
    // A tile that is there already keeps its origin.
    void add(std::uint32_t index, const UndefinedTile& tile);
    void erase(std::uint32_t index);

   private:
    std::vector<std::pair<std::uint32_t, UndefinedTile>> tiles_;
  };
  struct Operands {
    Tiles tiles;
    std::optional<std::uint32_t> reused;  // the operand that comes from Dst
  };
  struct Dst {
    Tiles tiles;
    std::uint64_t written = 0;  // a bit for each tile
  };

  void compute(const TrapCall& call, const Operands& operands);
  void binary(const TrapCall& call, const Operands& operands);
  void sfpu(Spot spot, const TrapCall& call);
  // Adds to what is undefined in a Dst tile what `carry` makes of one of `tiles`, if that has anything undefined.
  template <class Carry>
  void spread(std::uint32_t dst, const Tiles& tiles, std::uint32_t index, const Carry& carry);

  const LaunchFacts& facts_;
  UndefinedMemory& memory_;
  Findings& findings_;
  Tiles unpacking_;
  std::uint32_t unpacked_ = 0;
  Fifo<Operands> operands_;
  Dst dst_;
  Fifo<Dst> committed_;
  bool accumulates_ = false;
};

}  // namespace tilesim
