#include "models/scheduler/calendar.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace tilesim {

void Calendar::schedule_far(Event& event, Cycle time) {
  far_.push_back({time, far_count_++, &event});
  std::ranges::push_heap(far_, std::greater{});
  next_far_ = far_.front().time;
}

// Moves to the next cycle that has an event.
inline bool Calendar::step() {
  const auto slot = static_cast<std::size_t>(now_) % kSlots;
  occupied_[slot / 64] &= ~(std::uint64_t{1} << slot % 64);
  Cycle next = kNever;
  if (const std::uint64_t rest = occupied_[slot / 64] >> slot % 64) {
    next = now_ + std::countr_zero(rest);
  } else {
    for (std::size_t ahead = 1; ahead <= occupied_.size(); ++ahead) {
      if (const std::uint64_t word = occupied_[(slot / 64 + ahead) % occupied_.size()]) {
        next = now_ + static_cast<Cycle>(ahead * 64 - slot % 64) + std::countr_zero(word);
        break;
      }
    }
  }
  next = std::min(next, next_far_);
  if (next == kNever) return false;
  now_ = next;
  while (next_far_ == now_) {
    std::ranges::pop_heap(far_, std::greater{});
    schedule(*far_.back().event, now_);
    far_.pop_back();
    next_far_ = far_.empty() ? kNever : far_.front().time;
  }
  return true;
}

bool Calendar::run_until(Cycle limit) {
  while (now_ < limit) {
    Event*& first = slots_[static_cast<std::size_t>(now_) % kSlots];
    while (Event* event = first) {
      first = event->next;
      prefetcher.step();
      event->action(*event);
    }
    if (!step()) return false;
  }
  return true;
}

void Calendar::skip_to(Cycle time) {
  now_ = time;
  halted_ = false;
}

}  // namespace tilesim
