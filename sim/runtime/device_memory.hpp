// Gives tensors their places in a chip's DRAM and L1. As in TT-Metalium, a tensor has one address in all its banks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/chip/chip.hpp"
#include "sim/program/device_tensor.hpp"
#include "sim/runtime/allocator.hpp"

namespace tilesim {

// The memory is freed when the last handle to it, or to a view of it, goes. None may outlive the DeviceMemory.
using TensorHandle = std::shared_ptr<const DeviceTensor>;

// Of every buffer: the strictest alignment that any transfer needs.
inline constexpr std::int64_t kBufferAlignment = 64;

class DeviceMemory {
 public:
  explicit DeviceMemory(Chip& chip);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  // Throws, with both sizes, if it does not fit.
  TensorHandle allocate(const std::string& name, const TensorSpec& spec, std::optional<std::int64_t> at = {});
  // The same bytes under another name and spec.
  TensorHandle view(const DeviceTensor& tensor, const std::string& name, const TensorSpec& spec);

  // Gives a tensor and its views contents that are made as they are read.
  void defer(const DeviceTensor& tensor, const std::shared_ptr<DeferredTiles>& tiles);

  // Views included.
  const DeviceTensor& find(const std::string& name) const;
  std::vector<const DeviceTensor*> live_tensors() const;

  // Circular buffers lie between these two.
  std::int64_t buffers_begin() const { return chip_.config().l1.reserved_bytes; }
  std::int64_t buffers_end() const { return l1_.lowest_used(); }

  // Told of each new tensor and, if it is a view, of the one whose memory it shares.
  std::function<void(const DeviceTensor& tensor, const DeviceTensor* base)> on_placed;

 private:
  struct Block;
  struct Entry;
  TensorHandle place(DeviceTensor tensor, std::shared_ptr<Block> block, const DeviceTensor* base = nullptr);

  Chip& chip_;
  Allocator dram_;
  Allocator l1_;
  std::int64_t dram_high_water_ = 0;
  std::vector<Entry*> live_;  // oldest first
};

}  // namespace tilesim
