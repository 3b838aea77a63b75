// A core as a SystemC module. Its behaviour is Core's, whose many files then compile without SystemC's headers.
#pragma once

#include <systemc>

#include "models/tensix/core.hpp"

namespace tilesim {

class TensixCore : public sc_core::sc_module, public Core {
 public:
  TensixCore(const sc_core::sc_module_name& name, LaunchState& launch, Coord logical)
      : sc_module(name), Core(launch, logical) {}
};

}  // namespace tilesim
