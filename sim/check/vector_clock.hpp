// How much of each hart's history is certain to lie in the past.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "sim/check/launch_facts.hpp"

namespace tilesim {

// Counts one hart's events, from 1.
using Epoch = std::int32_t;

// Most edges stay within a core, so the entries of other cores are kept apart and shared between copies.
class VectorClock {
 public:
  VectorClock() = default;
  explicit VectorClock(HartId hart) : first_hart_(hart - hart % abi::kProcessors) {}

  Epoch operator[](HartId hart) const {
    if (hart - first_hart_ < abi::kProcessors) return local_[hart - first_hart_];
    return remote_.get() ? remote_.get()->entries[hart] : 0;
  }
  // `hart` is on the clock's own core.
  Epoch& own(HartId hart) { return local_[hart - first_hart_]; }

  // `hart`, one of `harts`, is the one whose present clock this is.
  void join(const VectorClock& other, HartId hart, std::uint32_t harts) {
    if (other.first_hart_ != first_hart_) return join_from_afar(other, hart, harts);
    if (other.remote_.get() != remote_.get()) join_remote(other, hart, harts);
    for (std::size_t i = 0; i < local_.size(); ++i) local_[i] = std::max(local_[i], other.local_[i]);
  }

 private:
  struct Remote {
    std::uint32_t users = 1;
    // Whoever knows of this event knows all the entries, which spares most comparisons.
    HartId maker = 0;
    Epoch made = 0;
    std::vector<Epoch> entries;
  };

  // A shared pointer for one thread: std::shared_ptr's atomic counts would cost more than the rest of a copy.
  class Shared {
   public:
    explicit Shared(Remote* remote = nullptr) : remote_(remote) {}
    Shared(const Shared& other) : remote_(other.remote_) {
      if (remote_) ++remote_->users;
    }
    Shared(Shared&& other) noexcept : remote_(std::exchange(other.remote_, nullptr)) {}
    Shared& operator=(Shared other) noexcept {
      std::swap(remote_, other.remote_);
      return *this;
    }
    ~Shared() {
      if (remote_ && --remote_->users == 0) release(remote_);
    }
    Remote* get() const { return remote_; }

   private:
    static void release(Remote* remote);

    Remote* remote_;
  };

  bool knows(const Remote* remote) const { return !remote || (*this)[remote->maker] >= remote->made; }
  std::vector<Epoch>& raise_remote(const VectorClock& other, HartId hart, std::uint32_t harts);
  void join_remote(const VectorClock& other, HartId hart, std::uint32_t harts);
  void join_from_afar(const VectorClock& other, HartId hart, std::uint32_t harts);

  HartId first_hart_ = 0;
  std::array<Epoch, abi::kProcessors> local_{};
  Shared remote_;  // null while nothing is known of other cores
};

}  // namespace tilesim
