// One DRAM bank: a TLM-2.0 target with latency, bandwidth and a first-come, first-served queue.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>

#include "models/config/chip_config.hpp"
#include "models/interface/sparse_memory.hpp"

namespace tilesim {

// What a chip needs of a bank. b_transport adds the request's time to the delay and never waits; the bytes themselves
// move through the direct memory pointer, which must cover the whole bank, so b_transport need not copy them.
class DramModel : public sc_core::sc_module {
 public:
  using sc_module::sc_module;
  virtual tlm::tlm_target_socket<>& target() = 0;
};

class DramBank : public DramModel {
 public:
  DramBank(const sc_core::sc_module_name& name, const DramConfig& config);
  tlm::tlm_target_socket<>& target() override { return socket_; }

 private:
  void b_transport(tlm::tlm_generic_payload& request, sc_core::sc_time& delay);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& request, tlm::tlm_dmi& direct);

  tlm_utils::simple_target_socket<DramBank> socket_{"socket"};
  SparseMemory memory_;
  std::uint32_t burst_bytes_;
  // In ticks of SystemC's clock.
  double burst_ticks_;
  double sustained_burst_ticks_;
  std::int64_t read_latency_;
  std::int64_t write_latency_;
  std::int64_t turnaround_;
  std::int64_t free_at_ = 0;
  bool was_writing_ = false;
};

}  // namespace tilesim
