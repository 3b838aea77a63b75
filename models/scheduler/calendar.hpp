// The queue of events: a wheel with a slot for each of the coming cycles, and a heap for the far future.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/interface/units.hpp"
#include "models/scheduler/prefetcher.hpp"

namespace tilesim {

struct Event {
  Event* next = nullptr;
  void (*action)(Event&) = nullptr;
  // Within a cycle, lower ranks go first. What a hart schedules has a rank of its own, because how far it ran ahead
  // must not decide its turn; the network's events, which are scheduled in order of time, all have rank 0.
  std::uint32_t rank = 0;
};

class Calendar {
 public:
  Cycle now() const { return now_; }
  // Once halted, harts stay where they are, and only traffic in flight runs out.
  bool halted() const { return halted_; }
  void halt() { halted_ = true; }

  // `time` is now or later.
  void schedule(Event& event, Cycle time) {
    if (time - now_ >= kSlots) [[unlikely]] {
      return schedule_far(event, time);
    }
    const auto slot = static_cast<std::size_t>(time) % kSlots;
    Event** place = &slots_[slot];
    if (event.rank != 0) {
      while (*place && (*place)->rank < event.rank) place = &(*place)->next;
    }
    event.next = *place;
    *place = &event;
    occupied_[slot / 64] |= std::uint64_t{1} << slot % 64;
  }

  // Runs the events before `limit`. Returns false when none is left; otherwise now() is the next one's time.
  bool run_until(Cycle limit);
  // Only when empty.
  void skip_to(Cycle time);

  Prefetcher prefetcher;

 private:
  static constexpr Cycle kSlots = 4096;
  struct Far {
    Cycle time;
    std::uint64_t order;
    Event* event;
    auto operator<=>(const Far&) const = default;
  };

  void schedule_far(Event& event, Cycle time);
  bool step();

  Cycle now_ = 0;
  Cycle next_far_ = kNever;
  bool halted_ = false;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::array<Event*, kSlots> slots_{};
  std::vector<Far> far_;
  std::uint64_t far_count_ = 0;
};

}  // namespace tilesim
