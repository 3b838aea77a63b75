// The Semaphore class. As on silicon, only the remote up() is atomic.
#pragma once

#include "tilesim/dataflow/noc_object.h"
#include "tilesim/tokens.h"

template <ProgrammableCoreType kCore = ProgrammableCoreType::TENSIX, SemScope kScope = SemScope::LOCAL_NONATOMIC>
class Semaphore {
 public:
  TILESIM_API explicit Semaphore(uint32_t id) : address_(get_semaphore<kCore>(id)) {
    TILESIM_REFUSE_IF(kScope != SemScope::LOCAL_NONATOMIC, "a Semaphore of another SemScope than LOCAL_NONATOMIC");
  }

  TILESIM_API uint32_t value() const { return *word(); }
  TILESIM_API void set(uint32_t value) const { noc_semaphore_set(word(), value); }
  TILESIM_API void wait(uint32_t value) const { noc_semaphore_wait(word(), value); }
  TILESIM_API void wait_min(uint32_t value) const { noc_semaphore_wait_min(word(), value); }
  TILESIM_API void up(uint32_t amount) const { set(value() + amount); }
  TILESIM_API void down(uint32_t amount) const {
    wait_min(amount);
    set(value() - amount);
  }

  TILESIM_API void up(const Noc& noc, uint32_t x, uint32_t y, uint32_t amount,
                      uint8_t channel = NOC_UNICAST_WRITE_VC) const {
    noc_semaphore_inc(get_noc_addr(x, y, address_), amount, noc.get_noc_id(), channel);
  }

  TILESIM_API void relay_unicast(const Noc& noc, const Semaphore& target, uint32_t x, uint32_t y) const {
    noc_semaphore_set_remote(address_, get_noc_addr(x, y, target.address_), noc.get_noc_id());
  }

  template <NocOptions kOptions = NocOptions::DEFAULT>
  TILESIM_API void relay_multicast(const Noc& noc, const Semaphore& target, uint32_t x_start, uint32_t y_start,
                                   uint32_t x_end, uint32_t y_end, uint32_t num_dests, bool linked = false) const {
    using namespace tilesim::abi;
    tilesim::noc_multicast(address_, get_noc_multicast_addr(x_start, y_start, x_end, y_end, target.address_), 4,
                           num_dests, linked, noc.get_noc_id(),
                           kNocSemaphore | (has_flag(kOptions, NocOptions::MCAST_INCL_SRC) ? kNocLoopback : 0));
  }

  template <NocOptions kOptions = NocOptions::DEFAULT>
  TILESIM_API void set_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t num_dests, bool linked = false) const {
    relay_multicast<kOptions>(noc, *this, x_start, y_start, x_end, y_end, num_dests, linked);
  }

  TILESIM_API void inc_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t amount, uint32_t num_dests) const {
    noc_semaphore_inc_multicast(get_noc_multicast_addr(x_start, y_start, x_end, y_end, address_), amount, num_dests,
                                noc.get_noc_id());
  }

 private:
  TILESIM_API volatile uint32_t* word() const { return reinterpret_cast<volatile uint32_t*>(address_); }

  uint32_t address_;
};

namespace experimental {
using ::Semaphore;
}
