// Joins a DRAM bank's TLM socket to a router of both NoCs.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <systemc>
#include <tlm>
#include <utility>
#include <vector>

#include "models/config/chip_config.hpp"
#include "models/interface/deferred_dram.hpp"
#include "models/interface/outcome.hpp"
#include "models/noc/node.hpp"
#include "models/scheduler/scheduler.hpp"

namespace tilesim {

class DramPort final : public sc_core::sc_module, public NocNode {
 public:
  DramPort(const sc_core::sc_module_name& name, const ChipConfig& config, const Scheduler& scheduler, int bank,
           const std::vector<DeferredDram*>& deferred);

  // Asks the bank for its direct memory pointer; only after elaboration.
  void map_memory();
  BankUsage take_usage() { return std::exchange(usage_, {}); }

  Supply time_read(std::uint32_t address, std::uint32_t bytes, Cycle request) override;
  Intake time_write(std::uint32_t address, std::uint32_t bytes, Cycle head, Cycle tail) override;
  void settle(std::uint32_t address, std::uint32_t bytes) override;
  void fetch(std::uint32_t address, std::span<std::byte> target) override;
  bool holds(std::uint32_t address) const override { return !lacking(address, 1); }

  tlm_utils::simple_initiator_socket<DramPort> socket{"socket"};

 private:
  Cycle transport(tlm::tlm_command command, std::uint32_t address, std::uint32_t bytes, Cycle time);
  DeferredDram* lacking(std::uint32_t address, std::size_t bytes) const;

  const Scheduler& scheduler_;
  int bank_;
  const std::vector<DeferredDram*>& deferred_;
  std::int64_t bank_bytes_;
  double cycles_per_byte_;
  Cycle write_latency_;
  Cycle buffered_cycles_;
  tlm::tlm_generic_payload payload_;
  BankUsage usage_;
};

}  // namespace tilesim
