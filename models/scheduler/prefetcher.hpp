// Asks the host for memory that events will soon want, a few cache lines between one event and the next.
// All at once, the requests would stall the host about as long as the misses that they save.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace tilesim {

class Prefetcher {
 public:
  // With too many waiting, the oldest is dropped.
  void add(std::span<const std::byte> bytes) {
    waiting_[added_++ % waiting_.size()] = bytes;
    done_ += added_ - done_ > waiting_.size();
  }

  void step() {
    if (done_ == added_) return;
    std::span<const std::byte>& bytes = waiting_[done_ % waiting_.size()];
    const std::size_t count = std::min(bytes.size(), kBytesAtOnce);
    for (std::size_t offset = 0; offset < count; offset += kLine) __builtin_prefetch(&bytes[offset], 0, 2);
    bytes = bytes.subspan(count);
    done_ += bytes.empty();
  }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr std::size_t kBytesAtOnce = 12 * kLine;

  std::size_t added_ = 0;
  std::size_t done_ = 0;
  std::array<std::span<const std::byte>, 64> waiting_;
};

}  // namespace tilesim
