// Takes every access to L1 and DRAM to the rules that look at it, as data or as a signal.
#pragma once

#include <unordered_map>

#include "sim/check/bounds.hpp"
#include "sim/check/races.hpp"
#include "sim/check/signals.hpp"
#include "sim/check/undefined_memory.hpp"

namespace tilesim {

class MemoryChecker {
 public:
  MemoryChecker(const LaunchFacts& facts, Ordering& ordering, Findings& findings);

  Bounds bounds;
  UndefinedMemory undefined;

  void start(const HartView& hart) { cores_[facts_.core_at(hart.site.core)].l1 = hart.l1; }
  // A load, or a store that has been made.
  void scalar_access(const Spot& spot, const HartView& hart, const L1Access& access);
  // To be called before the hart's clock is read or changed.
  void settle(HartId hart) {
    if (!runs_[hart].empty()) check_runs(hart);
  }
  void unit_access(const Spot& spot, const L1Access& access);

  void set_word(const Spot& spot, std::uint32_t address);
  SignalWord& word(MemoryId core, std::uint32_t address);
  const SignalWord* find_word(MemoryId core, std::uint32_t address) const;

  // Returns the part of the transfer that its kernel must not leave unfinished.
  Access issue(const Spot& spot, const TransferInfo& transfer, std::span<const MemoryId> targets);
  void land(const TransferInfo& transfer, MemoryId memory);

 private:
  // Loads or stores of one instruction that move through memory without a gap. They are checked as one access.
  struct Run {
    Access access;
    ByteRange range;
  };
  struct Core {
    std::span<const std::byte> l1;  // empty for DRAM, and where no kernel runs
    std::map<std::uint32_t, SignalWord> words;
  };
  struct InFlight {
    Signal signal;
    bool is_data;
    std::size_t landings;
  };

  void check_runs(HartId hart);
  void add_to_run(const Spot& spot, Act act, ByteRange range);
  bool is_spin(const Spot& spot);
  std::uint32_t value_at(MemoryId core, std::uint32_t address) const;
  bool is_signal(MemoryId memory, ByteRange range) const;
  bool may_hold_flags(MemoryId memory) const { return !facts_.is_dram(memory) || !cores_[memory].words.empty(); }
  Access issue_read(const Spot& spot, const TransferInfo& transfer, MemoryId source);

  const LaunchFacts& facts_;
  Ordering& ordering_;
  Findings& findings_;
  Races races_;
  std::vector<Core> cores_;                                    // by MemoryId
  std::vector<std::vector<Run>> runs_;                         // by hart, oldest first
  std::unordered_map<const std::uint32_t*, bool> spin_loads_;  // by instruction
  std::unordered_map<std::uint64_t, InFlight> in_flight_;  // what may yet change, or fetch, a word that is waited on
};

}  // namespace tilesim
