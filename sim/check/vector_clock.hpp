// How much of each hart's history is certain to lie in the past.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/check/launch_facts.hpp"

namespace tilesim {

// Counts one hart's events, from 1.
using Epoch = std::int32_t;

// Most edges stay within a core, so the entries of other cores are kept apart and shared between copies.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(MemoryId core, std::uint32_t harts) : core_(core), harts_(harts) {}

  Epoch operator[](HartId hart) const {
    if (core_of(hart) == core_) return local_[hart % abi::kProcessors];
    return remote_ ? (*remote_)[hart] : 0;
  }
  // `hart` is on the clock's own core.
  Epoch& own(HartId hart) { return local_[hart % abi::kProcessors]; }

  void join(const VectorClock& other) {
    if (other.core_ != core_) return join_from_afar(other);
    for (std::size_t i = 0; i < local_.size(); ++i) local_[i] = std::max(local_[i], other.local_[i]);
    if (other.remote_ && other.remote_ != remote_) join_remote(other.remote_);
  }

 private:
  using Entries = std::shared_ptr<std::vector<Epoch>>;

  std::vector<Epoch>& unshared_remote();
  void join_remote(const Entries& other);
  void join_from_afar(const VectorClock& other);

  MemoryId core_ = 0;
  std::uint32_t harts_ = 0;
  std::array<Epoch, abi::kProcessors> local_{};
  Entries remote_;  // null while nothing is known of other cores
};

}  // namespace tilesim
