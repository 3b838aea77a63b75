#include "models/dram/dram_bank.hpp"

#include <algorithm>
#include <cstring>

namespace tilesim {
namespace {

double ticks(double ns) { return ns * static_cast<double>(sc_core::sc_time(1, sc_core::SC_NS).value()); }

}  // namespace

DramBank::DramBank(const sc_core::sc_module_name& name, const DramConfig& config)
    : DramModel(name),
      memory_(config.bank_bytes, SparseMemory::Pages::Huge),
      burst_bytes_(config.burst_bytes),
      burst_ticks_(ticks(burst_bytes_ / config.bank_gbps)),
      sustained_burst_ticks_(burst_ticks_ / config.efficiency),
      read_latency_(static_cast<std::int64_t>(ticks(config.read_latency_ns))),
      write_latency_(static_cast<std::int64_t>(ticks(config.write_latency_ns))),
      turnaround_(static_cast<std::int64_t>(ticks(config.turnaround_ns))) {
  socket_.register_b_transport(this, &DramBank::b_transport);
  socket_.register_get_direct_mem_ptr(this, &DramBank::get_direct_mem_ptr);
}

void DramBank::b_transport(tlm::tlm_generic_payload& request, sc_core::sc_time& delay) {
  const std::uint32_t bytes = request.get_data_length();
  if (request.get_address() + bytes > memory_.bytes().size()) {
    return request.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  const bool writing = request.is_write();
  if (void* stored = &memory_.bytes()[request.get_address()]; stored != request.get_data_ptr()) {
    writing ? std::memcpy(stored, request.get_data_ptr(), bytes) : std::memcpy(request.get_data_ptr(), stored, bytes);
  }

  const auto now = static_cast<std::int64_t>(simcontext()->time_stamp().value());
  const std::int64_t arrival = now + static_cast<std::int64_t>(delay.value());
  const std::int64_t start = std::max(arrival, free_at_ + (writing != was_writing_ ? turnaround_ : 0));
  const double bursts = (bytes + burst_bytes_ - 1) / burst_bytes_;  // NOLINT(bugprone-integer-division): whole bursts
  // A lone request runs at the peak rate; refresh takes its share from those that queue behind it.
  const std::int64_t done = start + static_cast<std::int64_t>(bursts * burst_ticks_);
  free_at_ = start + static_cast<std::int64_t>(bursts * sustained_burst_ticks_);
  was_writing_ = writing;
  delay = sc_core::sc_time::from_value(done + (writing ? write_latency_ : read_latency_) - now);
  request.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool DramBank::get_direct_mem_ptr(tlm::tlm_generic_payload& /*request*/, tlm::tlm_dmi& direct) {
  direct.allow_read_write();
  direct.set_dmi_ptr(reinterpret_cast<unsigned char*>(memory_.bytes().data()));
  direct.set_start_address(0);
  direct.set_end_address(memory_.bytes().size() - 1);
  return true;
}

}  // namespace tilesim
