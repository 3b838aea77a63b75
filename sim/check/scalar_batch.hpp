// The bytes that one hart has loaded and stored since it last met another. Its clock has not changed in that time, so
// each instruction's bytes can be checked together, in whatever order it touched them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "sim/check/launch_facts.hpp"

namespace tilesim {

class ScalarBatch {
 public:
  static constexpr std::uint32_t kLineBytes = 64;

  struct Line {
    Spot spot;
    std::uint32_t address = 0;
    bool is_write = false;
    bool is_defined = false;  // for the caller to remember
    std::uint64_t bytes = 0;  // a bit for each

    ByteRange range() const { return ByteRange::of(address, kLineBytes); }
    void add(const L1Access& access) {
      bytes |= ((std::uint64_t{1} << access.bytes) - 1) << access.address % kLineBytes;
    }
  };

  bool empty() const { return lines_.empty(); }
  bool is_full() const { return lines_.size() == kMostLines; }

  // The line that holds the access, which is aligned. One that is new has no bytes yet.
  Line& line_for(Spot spot, const L1Access& access) {
    const std::uint32_t number = access.address / kLineBytes;
    std::uint16_t& hint = hints_[(number + spot.pc() * 11) % hints_.size()];
    if (hint >= lines_.size() || lines_[hint].address != number * kLineBytes || lines_[hint].spot != spot) {
      hint = lines_.size();
      lines_.push_back({spot, number * kLineBytes, access.is_write});
    }
    return lines_[hint];
  }

  // Calls visit(spot, is_write, range) for each run of bytes of each instruction, and forgets them.
  template <class Visit>
  void drain(const Visit& visit) {
    std::ranges::sort(lines_, {}, [](const Line& line) { return std::pair(line.spot, line.address); });
    const Line* owner = nullptr;
    ByteRange run;
    for (const Line& line : lines_) {
      for (std::uint64_t left = line.bytes; left != 0; left &= left + (left & -left)) {
        const int first = std::countr_zero(left);
        const ByteRange next = ByteRange::of(line.address + first, std::countr_one(left >> first));
        if (owner && owner->spot == line.spot && run.begin <= next.begin && next.begin <= run.end) {
          run.end = std::max(run.end, next.end);
          continue;
        }
        if (owner) visit(owner->spot, owner->is_write, run);
        owner = &line;
        run = next;
      }
    }
    if (owner) visit(owner->spot, owner->is_write, run);
    lines_.clear();
  }

 private:
  static constexpr std::size_t kMostLines = 2048;

  std::vector<Line> lines_;
  std::array<std::uint16_t, 256> hints_{};  // a wrong one only costs a second entry for a line
};

}  // namespace tilesim
