#include "models/interface/outcome.hpp"

#include <numeric>

namespace tilesim {

const char* name_of(Processor processor) {
  constexpr ByProcessor<const char*> kNames{{"riscv0", "riscv1", "unpack", "math", "pack"}};
  return kNames[processor];
}

const char* name_of(Stall stall) {
  constexpr ByEnum<Stall, const char*> kNames{{"cb_room", "cb_pages", "noc_issue", "noc_read", "noc_write", "semaphore",
                                               "poll", "dst", "src", "unit", "mailbox"}};
  return kNames[stall];
}

const char* name_of(Unit unit) {
  constexpr ByEnum<Unit, const char*> kNames{{"unpack", "math", "sfpu", "pack"}};
  return kNames[unit];
}

const char* name_of(Port port) {
  constexpr ByEnum<Port, const char*> kNames{{"east", "west", "south", "north", "inject", "eject"}};
  return kNames[port];
}

Cycle HartUsage::busy() const { return end - start - std::accumulate(stalled.begin(), stalled.end(), Cycle{0}); }

}  // namespace tilesim
