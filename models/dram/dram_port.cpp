#include "models/dram/dram_port.hpp"

#include <algorithm>
#include <cmath>

namespace tilesim {

DramPort::DramPort(const sc_core::sc_module_name& name, const ChipConfig& config, const Scheduler& scheduler, int bank,
                   const std::vector<DeferredDram*>& deferred)
    : sc_module(name),
      scheduler_(scheduler),
      bank_(bank),
      deferred_(deferred),
      bank_bytes_(config.dram.bank_bytes),
      cycles_per_byte_(config.to_cycles(1 / config.dram.bank_gbps)),
      write_latency_(std::llround(config.to_cycles(config.dram.write_latency_ns))),
      buffered_cycles_(std::llround(static_cast<double>(config.dram.write_buffer_bytes) * cycles_per_byte_)) {
  router = config.floorplan.dram_banks[bank];
}

void DramPort::map_memory() {
  tlm::tlm_dmi direct;
  payload_.set_address(0);
  if (!socket->get_direct_mem_ptr(payload_, direct) || !direct.is_read_write_allowed() ||
      direct.get_start_address() != 0 || direct.get_end_address() < static_cast<std::uint64_t>(bank_bytes_ - 1)) {
    throw bad_input("the DRAM model behind {} must grant direct access to all of dram.bank_bytes", name());
  }
  memory = {reinterpret_cast<std::byte*>(direct.get_dmi_ptr()), static_cast<std::size_t>(bank_bytes_)};
}

Cycle DramPort::transport(tlm::tlm_command command, std::uint32_t address, std::uint32_t bytes, Cycle time) {
  payload_.set_command(command);
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&memory[address]));
  payload_.set_data_length(bytes);
  payload_.set_streaming_width(bytes);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sc_core::sc_time delay = scheduler_.delay_until(time);
  socket->b_transport(payload_, delay);
  if (!payload_.is_response_ok()) {
    throw workload_fault("the DRAM model behind {} answered {}", name(), payload_.get_response_string());
  }
  return std::max(time, scheduler_.time_after(delay));
}

NocNode::Supply DramPort::time_read(std::uint32_t address, std::uint32_t bytes, Cycle request) {
  usage_.bytes_read += bytes;
  const Cycle done = transport(tlm::TLM_READ_COMMAND, address, bytes, request);
  // The data streams out as the bank delivers it.
  const Cycle cycles = std::min(done - request, static_cast<Cycle>(bytes * cycles_per_byte_));
  return {done - cycles, cycles};
}

NocNode::Intake DramPort::time_write(std::uint32_t address, std::uint32_t bytes, Cycle head, Cycle tail) {
  usage_.bytes_written += bytes;
  const Cycle stored = std::max(transport(tlm::TLM_WRITE_COMMAND, address, bytes, head), tail + write_latency_);
  return {std::max(tail, stored - write_latency_ - buffered_cycles_), stored};
}

DeferredDram* DramPort::lacking(std::uint32_t address, std::size_t bytes) const {
  const auto found =
      std::ranges::find_if(deferred_, [&](const DeferredDram* range) { return range->lacks(address, bytes); });
  return found == deferred_.end() ? nullptr : *found;
}

void DramPort::settle(std::uint32_t address, std::uint32_t bytes) {
  while (DeferredDram* range = lacking(address, bytes)) range->store();
}

void DramPort::fetch(std::uint32_t address, std::span<std::byte> target) {
  DeferredDram* range = lacking(address, target.size());
  if (!range || !range->supply(bank_, address, target)) NocNode::fetch(address, target);
}

}  // namespace tilesim
