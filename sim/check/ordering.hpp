// Happens-before: what is certain to be over, whatever the timing.
//
// Only harts have clocks. A transfer starts at an epoch of its hart and is over at the epoch of a witness: its own
// hart passing a barrier, or any hart seeing a signal that travelled behind it on the same NoC and virtual channel.
#pragma once

#include "sim/check/vector_clock.hpp"

namespace tilesim {

enum class Act : std::uint8_t {
  Load,
  Store,
  Unpack,
  Pack,
  ReadSource,
  ReadTarget,
  WriteSource,
  WriteTarget,
  Increment
};

struct Access {
  static constexpr std::uint32_t kLanes = 16;  // of each hart

  Spot spot;
  Epoch epoch = 0;  // zero for no access at all
  Act act{};
  bool holds_pages = false;  // its hart has waited for pages and not yet popped them
  std::uint16_t flags = 0;   // a transfer's NocFlags

  bool is_transfer() const { return act >= Act::ReadSource; }
  bool is_noc_read() const { return act == Act::ReadSource || act == Act::ReadTarget; }
  bool is_landing() const { return act >= Act::WriteTarget; }
  bool is_posted() const { return flags & abi::kNocPosted; }
  bool writes() const { return act == Act::Store || act == Act::Pack || act == Act::ReadTarget || is_landing(); }
  std::uint32_t noc() const { return flags & abi::kNoc1; }
  std::uint32_t channel() const { return flags >> abi::kNocChannelShift & 7; }
  // Transfers in one lane leave in order, and arrive in order at any one place.
  std::uint32_t lane() const { return spot.hart() * kLanes + channel() * 2 + noc(); }
};

class Ordering {
 public:
  explicit Ordering(const LaunchFacts& facts);

  const VectorClock& clock(HartId hart) const { return harts_[hart].clock; }
  Access begin(Spot spot, Act act, std::uint32_t flags = 0) {
    return {spot, ++harts_[spot.hart()].clock.own(spot.hart()), act, harts_[spot.hart()].held_buffers != 0,
            static_cast<std::uint16_t>(flags)};
  }
  void set_holding(HartId hart, std::uint32_t cb, bool holds) {
    std::uint32_t& held = harts_[hart].held_buffers;
    held = (held & ~(1U << cb)) | static_cast<std::uint32_t>(holds) << cb;
  }
  // The hart lets others go on: by a push, a pop or a signal.
  const VectorClock& hand_over(Spot spot) {
    Hart& hart = harts_[spot.hart()];
    hart.last_step = ++hart.clock.own(spot.hart());
    hart.recent_handovers.add(spot, hart.last_step);
    return hart.clock;
  }
  void acquire(HartId hart, const VectorClock& other) { harts_[hart].clock.join(other, hart, hart_count_); }

  void pass_barrier(Spot spot, abi::NocCounter counter, std::uint32_t flags);
  void see_landing(HartId hart, const Access& signal, MemoryId memory);

  static bool has_begun(const Access& access, const VectorClock& clock) {
    return clock[access.spot.hart()] >= access.epoch;
  }
  bool is_over(const Access& access, MemoryId memory, const VectorClock& clock) const {
    return has_begun(access, clock) && (!access.is_transfer() || has_witness(access, memory, clock));
  }
  // `clock` is that of the later access's hart when it began.
  bool precedes(const Access& earlier, const Access& later, MemoryId memory, const VectorClock& clock) const {
    return is_over(earlier, memory, clock) ||
           (earlier.is_landing() && later.is_landing() && earlier.lane() == later.lane());
  }
  // Whether two NoC reads will be over together, having no barrier or handover between them.
  bool are_in_one_burst(const Access& earlier, const Access& later) const {
    return earlier.spot == later.spot && earlier.act == Act::ReadTarget && later.act == Act::ReadTarget &&
           earlier.flags == later.flags && earlier.epoch > harts_[later.spot.hart()].last_step;
  }
  // Whether any hart has seen the transfer, or one behind it, arrive.
  bool was_awaited(const Access& transfer) const;

  // For explaining a race: the first of these that the access's hart made after it and that `clock` knows of.
  struct Step {
    Spot spot;
    Epoch epoch = 0;
    abi::NocCounter counter{};
  };
  std::optional<Step> handover_after(const Access& access, const VectorClock& clock) const;
  std::optional<Step> barrier_after(const Access& access, Epoch until) const;

 private:
  // The latest few.
  class Steps {
   public:
    void add(Spot spot, Epoch epoch, abi::NocCounter counter = {}) {
      if (added_ < kKept) ring_.emplace_back();
      Step& step = ring_[added_++ % kKept];
      step.spot = spot;
      step.epoch = epoch;
      step.counter = counter;
    }
    std::optional<Step> first_in(Epoch from, Epoch to) const;

   private:
    static constexpr std::size_t kKept = 32;

    std::vector<Step> ring_;
    std::size_t added_ = 0;
  };
  struct Sighting {
    Epoch sent, seen;
  };
  struct Watcher {
    MemoryId memory;
    HartId hart;
    Sighting latest{};
    std::vector<Sighting> earlier;  // both epochs rise

    bool has_seen(const Access& transfer, const VectorClock& clock) const;
  };
  struct Hart {
    VectorClock clock;
    Epoch last_step = 0;                       // handover or barrier
    std::uint32_t held_buffers = 0;            // a bit for each
    std::vector<std::vector<Epoch>> barriers;  // by barrier_index; empty until the first
    std::vector<std::vector<Watcher>> lanes;   // each in order of memory; empty until the first
    Steps recent_handovers, recent_barriers;
  };

  bool has_witness(const Access& transfer, MemoryId memory, const VectorClock& clock) const;
  bool passed(abi::NocCounter counter, const Access& transfer, Epoch known) const;
  bool was_sighted(const Access& transfer, std::optional<MemoryId> memory, const VectorClock& clock) const;

  std::span<const Watcher> watchers_of(const Access& transfer) const {
    const std::vector<std::vector<Watcher>>& lanes = harts_[transfer.spot.hart()].lanes;
    return lanes.empty() ? std::span<const Watcher>{} : lanes[transfer.lane() % Access::kLanes];
  }

  std::uint32_t hart_count_;
  std::vector<Hart> harts_;
};

}  // namespace tilesim
