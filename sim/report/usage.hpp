// How busy each part of the chip was over one or more launches, and which of them set the pace.
#pragma once

#include <array>
#include <vector>

#include "models/config/chip_config.hpp"
#include "models/interface/outcome.hpp"

namespace tilesim {

struct Usage {
  struct Hart {
    int cores = 0;  // on which it ran, in the launch with the most
    Cycle busy = 0;
    ByEnum<Stall, Cycle> stalled{};
  };
  struct Core {
    ByProcessor<Cycle> harts{};  // busy
    ByEnum<Unit, Cycle> units{};
  };
  // A resource, and the share of the cycles in which its busiest instance worked.
  struct Load {
    const char* name;
    double share;
  };

  void add(const LaunchOutcome& launch, const ChipConfig& chip);

  // Of dram, noc, unpack, math, sfpu, pack and riscv.
  std::array<Load, 7> loads(const ChipConfig& chip) const;
  // The most loaded of those, or "latency" if all of them mostly wait.
  const char* bound(const ChipConfig& chip) const;

  LinkUsage busiest_link(const ChipConfig& chip) const;
  std::int64_t dram_bytes() const;

  Cycle cycles = 0;
  int cores_used = 0;                                     // in the launch with the most
  ByProcessor<Hart> harts{};                              // summed over the cores
  std::vector<Core> cores;                                // of the compute grid, row by row
  std::array<ByEnum<Port, std::vector<Cycle>>, 2> links;  // busy, by NoC and port, then router row by row
  std::vector<BankUsage> banks;
};

}  // namespace tilesim
