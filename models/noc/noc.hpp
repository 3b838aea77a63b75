// One NoC as its users see it: reads, writes, multicasts and atomics between nodes, over a Network.
#pragma once

#include <systemc>

#include "models/noc/transfers.hpp"

namespace tilesim {

class Noc : public sc_core::sc_module, public Transfers {
 public:
  Noc(const sc_core::sc_module_name& name, const ChipConfig& config, int index, Calendar& calendar)
      : sc_module(name), Transfers(config, index, calendar) {}
};

}  // namespace tilesim
