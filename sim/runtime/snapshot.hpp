// A tensor's contents at one moment, kept on the host.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "sim/program/host_tensor.hpp"

namespace tilesim {

class Snapshot : public DeviceTensor {
 public:
  // Not of a sparse tensor.
  explicit Snapshot(const DeviceTensor& original)
      : DeviceTensor(original), bytes_(std::make_unique_for_overwrite<std::byte[]>(bytes_of(original))) {
    store_deferred(original);
    deferred = nullptr;
    std::byte* next = bytes_.get();
    for (std::byte*& bank : host) bank = std::exchange(next, std::copy_n(bank, layout.bank_bytes(), next));
  }

  static std::int64_t bytes_of(const DeviceTensor& tensor) {
    return tensor.sparse ? 0 : tensor.layout.banks * tensor.layout.bank_bytes();
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace tilesim
