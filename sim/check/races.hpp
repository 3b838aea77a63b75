// Finds accesses to the same bytes that nothing orders.
#pragma once

#include <deque>
#include <memory>

#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"
#include "sim/check/range_map.hpp"

namespace tilesim {

class Races {
 public:
  Races(const LaunchFacts& facts, const Ordering& ordering, Findings& findings)
      : facts_(facts), ordering_(ordering), findings_(findings), memories_(facts.memories()) {}

  // Its hart must not have learnt anything since the access began.
  void check(Access access, MemoryId memory, ByteRange range);
  // For each part of the range that has been written.
  std::vector<std::pair<ByteRange, Access>> last_writes(MemoryId memory, ByteRange range);

 private:
  // The last write to some bytes, and the reads since.
  struct History {
    Access write;
    Access read;
    std::vector<Access> more_reads;

    // False if it only repeats an earlier read.
    bool add_read(Access access);
  };
  struct Race {
    const Access& earlier;
    const Access& later;
    MemoryId memory;
    ByteRange range;
  };

  // Most allocations are used so simply that their histories need no search. The first access that breaks the pattern
  // moves them to the memory's general map.
  struct Shortcut {
    enum class Use : std::uint8_t { None, Read, Written };
    struct PutOff {
      Access access;
      std::uint32_t address, bytes;
    };

    ByteRange range;
    std::uint32_t page_bytes = 0;
    bool is_tensor = false, is_open = true;
    // A buffer, while it is used in whole pages.
    std::vector<History> pages;
    // A tensor, while no page that is written is touched twice: such accesses cannot race.
    std::vector<Use> uses;
    std::unique_ptr<std::deque<PutOff>> backlog;

    bool put_off(Access access, ByteRange bytes);
  };
  struct Memory {
    std::vector<Shortcut> shortcuts;  // in order of address; made on first use
    RangeMap<History> histories;
  };

  std::vector<Shortcut>& shortcuts_of(MemoryId memory);
  bool record_pages(Access access, MemoryId memory, ByteRange range, Shortcut& buffer);
  void close_shortcuts(MemoryId memory, ByteRange range);
  void record(Access access, MemoryId memory, ByteRange range);
  void read(Access access, MemoryId memory, ByteRange range, History& history) {
    if (history.add_read(access)) compare({history.write, access, memory, range});
  }
  void overwrite(Access access, MemoryId memory, ByteRange range, const History& history);
  void compare(const Race& race) {
    const VectorClock& clock = ordering_.clock(race.later.spot.hart());
    if (race.earlier.epoch != 0 && !ordering_.precedes(race.earlier, race.later, race.memory, clock)) report(race);
  }
  [[gnu::cold]] void report(Race race);
  void report_unfinished_transfer(const Race& race);
  Rule rule_for_unfinished(const Race& race, const std::optional<Ordering::Step>& barrier) const;
  std::string describe_later(const Race& race) const;

  const LaunchFacts& facts_;
  const Ordering& ordering_;
  Findings& findings_;
  std::vector<Memory> memories_;
};

}  // namespace tilesim
