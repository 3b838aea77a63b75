// A DRAM bank that keeps one row open, and takes longer for each other row that a request touches.
#pragma once

#include <algorithm>

#include "models/dram/dram_bank.hpp"

class RowBufferDram : public tilesim::DramModel {
 public:
  RowBufferDram(const sc_core::sc_module_name& name, const tilesim::DramConfig& config, double row_miss_ns)
      : DramModel(name),
        memory_(config.bank_bytes, tilesim::SparseMemory::Pages::Huge),
        byte_time_(1 / config.bank_gbps, sc_core::SC_NS),
        latency_(config.read_latency_ns, sc_core::SC_NS),
        row_miss_(row_miss_ns, sc_core::SC_NS) {
    socket_.register_b_transport(this, &RowBufferDram::b_transport);
    socket_.register_get_direct_mem_ptr(this, &RowBufferDram::get_direct_mem_ptr);
  }

  tlm::tlm_target_socket<>& target() override { return socket_; }

 private:
  static constexpr std::uint64_t kRowBytes = 8192;

  // Only time passes here, and only by adding to `delay`: a model must never call wait().
  void b_transport(tlm::tlm_generic_payload& request, sc_core::sc_time& delay) {
    const sc_core::sc_time& now = sc_core::sc_time_stamp();
    const std::uint64_t first_row = request.get_address() / kRowBytes;
    const std::uint64_t last_row = (request.get_address() + request.get_data_length() - 1) / kRowBytes;
    const auto misses = static_cast<double>(last_row - first_row + (first_row == open_row_ ? 0 : 1));
    open_row_ = last_row;
    free_at_ = std::max(free_at_, now + delay) + misses * row_miss_ + request.get_data_length() * byte_time_;
    delay = free_at_ + latency_ - now;
    request.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  // The bytes themselves move through this pointer.
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*request*/, tlm::tlm_dmi& direct) {
    direct.allow_read_write();
    direct.set_dmi_ptr(reinterpret_cast<unsigned char*>(memory_.bytes().data()));
    direct.set_start_address(0);
    direct.set_end_address(memory_.bytes().size() - 1);
    return true;
  }

  tlm_utils::simple_target_socket<RowBufferDram> socket_{"socket"};
  tilesim::SparseMemory memory_;
  sc_core::sc_time byte_time_;
  sc_core::sc_time latency_;
  sc_core::sc_time row_miss_;
  sc_core::sc_time free_at_;
  std::uint64_t open_row_ = UINT64_MAX;
};
