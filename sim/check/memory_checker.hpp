// Takes every access to L1 and DRAM to the rules that look at it, as data or as a signal.
#pragma once

#include <map>
#include <memory>

#include "sim/check/bounds.hpp"
#include "sim/check/instructions.hpp"
#include "sim/check/races.hpp"
#include "sim/check/scalar_batch.hpp"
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
  void scalar_access(Spot spot, const HartView& hart, const L1Access& access);
  // To be called before the hart's clock is read or changed.
  void settle(HartId hart) {
    if (harts_[hart].has_batch) check_batch(hart);
  }
  void unit_access(Spot spot, const L1Access& access);

  void set_word(Spot spot, ByteRange range);
  SignalWord& word(MemoryId core, std::uint32_t address);
  const SignalWord* find_word(MemoryId core, std::uint32_t address) const;

  // Returns the part of the transfer that its kernel must not leave unfinished.
  Access issue(Spot spot, const TransferInfo& transfer, std::span<const MemoryId> targets);
  void land(const TransferInfo& transfer, MemoryId memory);

 private:
  // A load, a store or a NoC read.
  struct Instruction {
    Spot spot;
    Instructions::Role role;
    Bounds::Walk walk;
  };
  // A load of a signal that was no poll.
  struct Look {
    const SignalWord* word = nullptr;
    std::uint32_t pc = 0;
    VectorClock before;
  };
  struct Scalars {
    ScalarBatch batch;
    std::array<Instruction, 64> instructions;  // the latest, by their address
    Look last_look;
  };
  struct Hart {
    std::unique_ptr<Scalars> scalars;  // made when first needed
    bool has_batch = false;
  };
  struct Core {
    std::span<const std::byte> l1;  // empty for DRAM, and where no kernel runs
    std::map<std::uint32_t, SignalWord> words;
    std::uint64_t words_end = 0;
  };
  struct InFlight {
    Signal signal;
    bool is_data = false;
    std::uint32_t landings = 0;  // still to come
  };

  Scalars& scalars_of(HartId hart);
  Instruction& instruction_at(Spot spot, bool is_store);
  bool is_flag(MemoryId core, ByteRange range, Polling polling);
  void look_at_word(Spot spot, std::uint32_t address, bool polls);
  void add_to_batch(Spot spot, const L1Access& access);
  void check_batch(HartId hart);
  SignalWord& make_word(MemoryId core, std::uint32_t address);
  void expect_landings(const TransferInfo& transfer, InFlight flight);
  bool is_on_its_way(const Access& write) const;
  std::uint32_t value_at(MemoryId core, std::uint32_t address) const;
  bool is_signal(MemoryId memory, ByteRange range) const;
  bool may_hold_flags(MemoryId memory) const { return !facts_.is_dram(memory) || !cores_[memory].words.empty(); }
  Access issue_read(Spot spot, const TransferInfo& transfer, MemoryId source);
  void write_to(MemoryId target, Access landing, const TransferInfo& transfer, bool signals);

  const LaunchFacts& facts_;
  Ordering& ordering_;
  Findings& findings_;
  Races races_;
  Instructions instructions_;
  std::vector<Core> cores_;  // by MemoryId
  std::vector<Hart> harts_;
  Fifo<InFlight> in_flight_;  // what may yet change, or fetch, a word that is waited on; by transfer id
  std::uint64_t first_in_flight_ = 0;
};

}  // namespace tilesim
