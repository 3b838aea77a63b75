// The counts of one circular buffer. Each push and pop carries its time, so the two ends need not run in step.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "models/interface/units.hpp"

namespace tilesim {

class CircularBuffer {
 public:
  // No pages: not configured.
  void reset(std::uint32_t pages) {
    pages_ = pages;
    pushed_ = popped_ = 0;
    waiters = 0;
    mask_ = std::bit_ceil(pages) - 1;
    if (pages != 0) stamps_.assign(mask_ + 1, {});
  }

  std::int64_t pages() const { return pages_; }
  std::int64_t filled() const { return pushed_ - popped_; }

  // When that many pages are there, or free; kNever if that is not known yet.
  Cycle time_of_pages(std::int64_t count) const {
    if (filled() < count) return kNever;
    return count == 0 ? 0 : stamps_[(popped_ + count - 1) & mask_].pushed;
  }
  Cycle time_of_room(std::int64_t count) const {
    const std::int64_t pops_needed = pushed_ + count - pages_;
    if (popped_ < pops_needed) return kNever;
    return pops_needed <= 0 ? 0 : stamps_[(pops_needed - 1) & mask_].popped;
  }

  void push(std::int64_t count, Cycle time) { stamp(pushed_, count, &Stamps::pushed, time); }
  void pop(std::int64_t count, Cycle time) { stamp(popped_, count, &Stamps::popped, time); }

  std::uint32_t waiters = 0;  // a bit for each processor to wake at the next change

 private:
  struct Stamps {
    Cycle pushed = 0;
    Cycle popped = 0;
  };

  void stamp(std::int64_t& counter, std::int64_t count, Cycle Stamps::* which, Cycle time) {
    for (std::int64_t i = 0; i < count && i <= mask_; ++i) stamps_[(counter + i) & mask_].*which = time;
    counter += count;
  }

  std::uint32_t pages_ = 0;
  std::int64_t mask_ = 0;
  std::int64_t pushed_ = 0;
  std::int64_t popped_ = 0;
  std::vector<Stamps> stamps_;
};

}  // namespace tilesim
