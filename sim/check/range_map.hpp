// Values for ranges of bytes that do not overlap.
#pragma once

#include <algorithm>
#include <map>

#include "sim/check/launch_facts.hpp"

namespace tilesim {

template <class T>
class RangeMap {
 public:
  bool empty() const { return pieces_.empty(); }

  // Calls visit(part of the range, value) for each piece that overlaps it.
  template <class Visit>
  void each(ByteRange range, const Visit& visit) const {
    for (auto at = pieces_.upper_bound(range.begin); at != pieces_.end() && at->second.begin < range.end; ++at) {
      visit(ByteRange{std::max(at->second.begin, range.begin), std::min(at->first, range.end)}, at->second.value);
    }
  }

  // The same, having cut the pieces at the range's ends and filled its gaps with new values. Returns their number.
  template <class Visit>
  std::size_t edit(ByteRange range, const Visit& visit) {
    std::size_t count = 0;
    auto at = cut(range.begin);
    for (std::uint64_t next = range.begin; next < range.end; next = (at++)->first, ++count) {
      if (at == pieces_.end() || at->second.begin > next) {
        at = pieces_.emplace_hint(at, at == pieces_.end() ? range.end : std::min(range.end, at->second.begin),
                                  Piece{next});
      } else if (at->first > range.end) {
        at = split(at, range.end);
      }
      visit(ByteRange{next, at->first}, at->second.value);
      if (at->first == range.end) return count + 1;
    }
    return count;
  }

  void erase(ByteRange range) {
    auto at = pieces_.upper_bound(range.begin);
    if (range.size() == 0 || at == pieces_.end() || at->second.begin >= range.end) return;
    if (at->second.begin < range.begin) split(at, range.begin);
    while (at != pieces_.end() && at->first <= range.end) at = pieces_.erase(at);
    if (at != pieces_.end()) at->second.begin = std::max(at->second.begin, range.end);
  }

  void assign(ByteRange range, T value) {
    if (range.size() == 0) return;
    erase(range);
    pieces_.emplace(range.end, Piece{range.begin, std::move(value)});
  }

 private:
  struct Piece {
    std::uint64_t begin;
    T value{};
  };
  using Pieces = std::map<std::uint64_t, Piece>;  // by their ends

  // Returns the lower part; `piece` stays the upper one.
  typename Pieces::iterator split(typename Pieces::iterator piece, std::uint64_t address) {
    const auto lower = pieces_.emplace_hint(piece, address, piece->second);
    piece->second.begin = address;
    return lower;
  }

  // The first piece at or above the address.
  typename Pieces::iterator cut(std::uint64_t address) {
    const auto at = pieces_.upper_bound(address);
    if (at != pieces_.end() && at->second.begin < address) split(at, address);
    return at;
  }

  Pieces pieces_;
};

}  // namespace tilesim
