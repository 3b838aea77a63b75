#include "sim/runtime/allocator.hpp"

#include <algorithm>

#include "models/interface/units.hpp"

namespace tilesim {

Allocator::Allocator(std::int64_t begin, std::int64_t end, std::int64_t alignment, From from)
    : begin_(round_up(begin, alignment)), end_(end / alignment * alignment), alignment_(alignment), from_(from) {
  if (begin_ < end_) free_[begin_] = end_;
}

std::optional<std::int64_t> Allocator::allocate(std::int64_t bytes) {
  bytes = round_up(bytes, alignment_);
  auto found = free_.end();
  for (auto gap = free_.begin(); gap != free_.end(); ++gap) {
    if (gap->second - gap->first < bytes) continue;
    found = gap;
    if (from_ == From::Bottom) break;
  }
  if (found == free_.end()) return std::nullopt;
  const auto [start, end] = *found;
  const std::int64_t address = from_ == From::Bottom ? start : end - bytes;
  allocate_at(address, bytes);
  return address;
}

bool Allocator::allocate_at(std::int64_t address, std::int64_t bytes) {
  bytes = round_up(bytes, alignment_);
  const auto after = free_.upper_bound(address);
  if (address % alignment_ != 0 || after == free_.begin() || std::prev(after)->second < address + bytes) return false;
  const auto [start, end] = *std::prev(after);
  free_.erase(start);
  if (start < address) free_[start] = address;
  if (address + bytes < end) free_[address + bytes] = end;
  return true;
}

void Allocator::free(std::int64_t address, std::int64_t bytes) {
  std::int64_t end = address + round_up(bytes, alignment_);
  if (const auto after = free_.extract(end)) end = after.mapped();
  const auto next = free_.lower_bound(address);
  const bool joins = next != free_.begin() && std::prev(next)->second == address;
  free_[joins ? std::prev(next)->first : address] = end;
}

std::int64_t Allocator::largest_free() const {
  std::int64_t largest = 0;
  for (const auto& [start, end] : free_) largest = std::max(largest, end - start);
  return largest;
}

std::int64_t Allocator::lowest_used() const { return free_.contains(begin_) ? free_.begin()->second : begin_; }

}  // namespace tilesim
