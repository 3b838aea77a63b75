// What all cores share while a launch runs.
#pragma once

#include <array>
#include <vector>

#include "models/config/chip_config.hpp"
#include "models/interface/observer.hpp"
#include "models/noc/transfers.hpp"
#include "models/numerics/datapath.hpp"
#include "models/scheduler/calendar.hpp"

namespace tilesim {

struct LaunchState {
  const ChipConfig& config;
  Calendar& calendar;
  std::array<Transfers*, 2> nocs;
  // The nodes of the banks that interleaved pages go round: L1's, then DRAM's.
  std::array<std::vector<std::uint32_t>, 2> bank_nodes;

  bool move_data = true;
  bool may_poll_l1 = false;
  bool run_ahead = true;
  Cycle epoch = 0;
  Cycle deadline = kNever;
  Observers observers;
  numerics::DatapathWorkers* workers = nullptr;
  std::uint64_t transfers_issued = 0;
  std::uint64_t items_printed = 0;

  Ending ending = Ending::Finished;
  Fault fault;

  // The first call decides.
  void halt(Ending why) {
    if (!calendar.halted()) ending = why;
    calendar.halt();
  }
};

}  // namespace tilesim
