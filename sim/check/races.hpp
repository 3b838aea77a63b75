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
  void check(const Access& access, MemoryId memory, ByteRange range) {
    if (!facts_.may_reach_tensor(memory, range) || !put_off(access, memory, range)) record(access, memory, range);
  }
  // For each part of the range that has been written.
  std::vector<std::pair<ByteRange, Access>> last_writes(MemoryId memory, ByteRange range);

 private:
  // The last write to some bytes, and the reads since.
  struct History {
    Access write;
    Access read;
    std::vector<Access> more_reads;

    // False if it only repeats an earlier read.
    bool add_read(const Access& access);
  };
  struct Race {
    const Access& earlier;
    const Access& later;
    MemoryId memory;
    ByteRange range;
  };

  // The accesses to one memory's part of a tensor, for as long as no page that is written is touched twice. Those
  // cannot race, and most launches make no others.
  struct Backlog {
    enum class Page : std::uint8_t { Untouched, Read, Written };
    struct Entry {
      Access access;
      std::uint32_t address, bytes;
    };
    std::vector<Page> pages;
    std::deque<Entry> entries;
    bool is_closed = false;

    bool admit(const Access& access, ByteRange range, const Allocation& tensor);
  };
  struct Memory {
    RangeMap<History> histories;
    std::vector<std::unique_ptr<Backlog>> backlogs;  // by allocation
  };

  Backlog& backlog_of(MemoryId memory, const Allocation& tensor);
  bool put_off(const Access& access, MemoryId memory, ByteRange range);
  void close_backlogs(MemoryId memory, ByteRange range);
  void record(const Access& access, MemoryId memory, ByteRange range);
  void report(const Race& race);
  void report_unfinished_transfer(const Race& race);
  Rule rule_for_unfinished(const Race& race, const std::optional<Ordering::Step>& barrier) const;
  std::string describe_later(const Race& race) const;

  const LaunchFacts& facts_;
  const Ordering& ordering_;
  Findings& findings_;
  std::vector<Memory> memories_;
};

}  // namespace tilesim
