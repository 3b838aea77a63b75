#include "sim/runtime/write_tracker.hpp"

#include <algorithm>

namespace tilesim {

void WriteTracker::note_write(bool in_dram, std::int64_t address, std::int64_t bytes) {
  std::erase_if(unwritten_, [&](const DeviceTensor* tensor) {
    const bool hit = (tensor->spec.memory == Memory::Dram) == in_dram && address + bytes > tensor->address &&
                     address < tensor->address + tensor->layout.bank_bytes();
    if (hit) written_.insert(tensor->name);
    return hit;
  });
}

void WriteTracker::l1_accessed(const HartView& /*hart*/, const L1Access& access) {
  if (access.is_write) note_write(false, access.address, access.bytes);
}

void WriteTracker::transfer_issued(const HartView& /*hart*/, const TransferInfo& transfer) {
  if (transfer.kind == TransferKind::Read) return note_write(false, transfer.local_address, transfer.bytes);
  const bool to_dram =
      transfer.kind == TransferKind::Write && std::ranges::count(chip_.floorplan.dram_banks, transfer.remote) > 0;
  note_write(to_dram, transfer.remote_address, transfer.bytes);
}

}  // namespace tilesim
