// Finds accesses to the same bytes that nothing orders.
#pragma once

#include <deque>

#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"
#include "sim/check/range_map.hpp"

namespace tilesim {

class Races {
 public:
  Races(const LaunchFacts& facts, const Ordering& ordering, Findings& findings)
      : facts_(facts),
        ordering_(ordering),
        findings_(findings),
        memories_(facts.memories()),
        unwritten_(facts.allocations(facts.cores()).size(), std::deque<Read>{}) {}

  // Its hart must not have learnt anything since the access began.
  void check(const Access& access, MemoryId memory, ByteRange range);
  std::optional<Access> last_write(MemoryId memory, std::uint64_t address) const;

 private:
  // The last write to some bytes, and the reads since.
  struct History {
    Access write;
    Access read;
    std::vector<Access> more_reads;

    void add_read(const Access& access);
  };
  struct Race {
    const Access& earlier;
    const Access& later;
    MemoryId memory;
    ByteRange range;
  };

  struct Read {
    Access access;
    MemoryId bank;
    ByteRange range;
  };

  bool put_off(const Access& access, MemoryId bank, ByteRange range);
  void record(const Access& access, MemoryId memory, ByteRange range);
  void record_in(RangeMap<History>& histories, const Access& access, MemoryId memory, ByteRange range);
  void report(const Race& race);
  void report_unfinished_transfer(const Race& race);
  Rule rule_for_unfinished(const Race& race, const std::optional<Ordering::Step>& barrier) const;
  std::string describe_later(const Race& race) const;

  const LaunchFacts& facts_;
  const Ordering& ordering_;
  Findings& findings_;
  std::vector<std::vector<RangeMap<History>>> memories_;    // in blocks, which keep the trees shallow
  std::vector<std::optional<std::deque<Read>>> unwritten_;  // for each DRAM tensor, its reads until it is first written
};

}  // namespace tilesim
