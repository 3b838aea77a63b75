// Orders every hart and packet of a chip in time, and keeps SystemC's clock in step.
// A SystemC event for each would cost several times as much as the work that it starts.
#pragma once

#include <cmath>
#include <cstdint>
#include <exception>
#include <systemc>

#include "models/scheduler/calendar.hpp"

namespace tilesim {

class Scheduler : public sc_core::sc_module {
 public:
  Scheduler(const sc_core::sc_module_name& name, double clock_mhz);

  Calendar& calendar() { return calendar_; }
  // Runs SystemC until no event is left. What an event throws comes out here.
  void run();

  // Between cycles and TLM's delays, which count from SystemC's own time.
  sc_core::sc_time delay_until(Cycle time) const {
    return sc_core::sc_time::from_value(
        static_cast<std::int64_t>(static_cast<double>(time - synced_) * ticks_per_cycle_));
  }
  Cycle time_after(const sc_core::sc_time& delay) const {
    return synced_ + std::llrint(static_cast<double>(static_cast<std::int64_t>(delay.value())) * cycles_per_tick_);
  }

  // Moves on to a fresh stretch of time, in which a launch runs as it would on an idle chip.
  Cycle begin_epoch();

 private:
  void advance();

  Calendar calendar_;
  double ticks_per_cycle_;
  double cycles_per_tick_;
  Cycle synced_ = 0;  // the cycle at which SystemC's clock stands
  sc_core::sc_event started_;
  std::exception_ptr failure_;
};

// SystemC elaborates a context only once, so each chip is built inside one of these. It must outlive the modules.
class SimulationContext {
 public:
  SimulationContext();
  ~SimulationContext();
  SimulationContext(const SimulationContext&) = delete;
  SimulationContext& operator=(const SimulationContext&) = delete;

 private:
  sc_core::sc_simcontext* outer_;
  sc_core::sc_simcontext* own_;
};

}  // namespace tilesim
