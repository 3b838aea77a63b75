#include "models/scheduler/scheduler.hpp"

#include <cstdlib>
#include <utility>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

// Cycles that the models may run ahead of SystemC's clock.
constexpr Cycle kQuantum = 4096;
// Longer than any link or bank stays busy after the last event.
constexpr Cycle kIdleCycles = Cycle{1} << 20;
// SystemC's clock counts femtoseconds in 64 bits. The rest of its range is for the transfers that are under way.
constexpr double kTicksInAnHour = 3600e15;

}  // namespace

Scheduler::Scheduler(const sc_core::sc_module_name& name, double clock_mhz)
    : sc_module(name),
      ticks_per_cycle_(static_cast<double>(sc_core::sc_time(1, sc_core::SC_US).value()) / clock_mhz),
      cycles_per_tick_(1 / ticks_per_cycle_) {
  using SC_CURRENT_USER_MODULE = Scheduler;
  SC_METHOD(advance);
  sensitive << started_;
  dont_initialize();
}

Cycle Scheduler::begin_epoch() {
  calendar_.skip_to(calendar_.now() + kIdleCycles);
  return calendar_.now();
}

void Scheduler::run() {
  started_.notify(delay_until(calendar_.now()));
  synced_ = calendar_.now();
  sc_core::sc_start();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Scheduler::advance() {
  try {
    if (!calendar_.run_until(synced_ + kQuantum)) return sc_core::sc_pause();
    if (static_cast<double>(calendar_.now()) * ticks_per_cycle_ > kTicksInAnHour) {
      throw not_modelled("the chip's own time passes the limit of one hour; check the config's rates and clock");
    }
  } catch (...) {
    // SystemC would turn it into a report. The events that are left still run, so that the models come to rest.
    if (!failure_) failure_ = std::current_exception();
    calendar_.halt();
  }
  next_trigger(delay_until(calendar_.now()));
  synced_ = calendar_.now();
}

SimulationContext::SimulationContext() : outer_(sc_core::sc_curr_simcontext), own_(new sc_core::sc_simcontext) {
  sc_core::sc_curr_simcontext = own_;
  // Standard output may be a JSON report, which SystemC's banner would spoil.
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
  // Fine enough that a cycle of any clock is a whole number of ticks, to a part in a million.
  sc_core::sc_set_time_resolution(1, sc_core::SC_FS);
}

SimulationContext::~SimulationContext() {
  delete own_;
  sc_core::sc_curr_simcontext = outer_;
}

}  // namespace tilesim

// SystemC's library refers to sc_main even when a program has a main() of its own and never calls it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 0; }
