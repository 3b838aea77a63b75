// Finds out which tensors a launch writes to, since a kernel step does not say.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "models/interface/observer.hpp"
#include "sim/program/device_tensor.hpp"

namespace tilesim {

class WriteTracker : public Observer {
 public:
  WriteTracker(std::vector<const DeviceTensor*> tensors, const ChipConfig& chip)
      : unwritten_(std::move(tensors)), chip_(chip) {}

  const std::set<std::string>& written() const { return written_; }

  void l1_accessed(const HartView& hart, const L1Access& access) override;
  void transfer_issued(const HartView& hart, const TransferInfo& transfer) override;

 private:
  void note_write(bool in_dram, std::int64_t address, std::int64_t bytes);

  std::vector<const DeviceTensor*> unwritten_;
  std::set<std::string> written_;
  const ChipConfig& chip_;
};

}  // namespace tilesim
