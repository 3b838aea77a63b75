// The tiles of an interleaved DRAM tensor, made as the chip or the host reads them. Any thread may call it.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "models/interface/deferred_dram.hpp"
#include "sim/program/device_tensor.hpp"

namespace tilesim {

class DeferredTiles final : public DeferredDram {
 public:
  using MakeTile = std::function<void(std::int64_t page, std::byte* target)>;

  DeferredTiles(DeviceTensor tensor, MakeTile make_tile);

  bool lacks(std::uint32_t address, std::size_t bytes) const override;
  bool supply(int bank, std::uint32_t address, std::span<std::byte> target) override;
  void store() override;

  // The same for the host, which may see the bytes through a view with another layout.
  bool supply(const PageLayout& layout, std::int64_t page, std::byte* target);

 private:
  bool make(std::int64_t page, std::size_t bytes, std::byte* target);

  DeviceTensor tensor_;
  std::int64_t end_;  // in each bank
  MakeTile make_tile_;
  std::atomic<std::int64_t> tiles_made_ = 0;
  std::atomic<bool> is_stored_ = false;
  std::once_flag storing_;
};

}  // namespace tilesim
