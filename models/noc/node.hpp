// The two ends of a NoC transfer, as the NoC sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "models/interface/units.hpp"

namespace tilesim {

// A memory at a router: a core's L1 or a DRAM bank.
class NocNode {
 public:
  struct Supply {
    Cycle first;   // when the first flit can leave
    Cycle cycles;  // the least time from the first to the last
  };
  struct Intake {
    Cycle drained;  // when the last flit is off the network
    Cycle stored;   // when the acknowledgement can leave
  };

  virtual ~NocNode() = default;
  virtual Supply time_read(std::uint32_t address, std::uint32_t bytes, Cycle request) = 0;
  virtual Intake time_write(std::uint32_t address, std::uint32_t bytes, Cycle head, Cycle tail) = 0;
  // Called before the NoC touches the memory, and after it has changed some of it.
  virtual void settle(std::uint32_t /*address*/, std::uint32_t /*bytes*/) {}
  virtual void changed() {}
  // Copies out the bytes of a read.
  virtual void fetch(std::uint32_t address, std::span<std::byte> target) {
    settle(address, target.size());
    std::memmove(target.data(), &memory[address], target.size());
  }
  // False where fetch() would not look at the memory.
  virtual bool holds(std::uint32_t /*address*/) const { return true; }

  std::span<std::byte> memory;
  Coord router;
  bool is_core = false;
};

}  // namespace tilesim
