// Semaphores, and any other L1 word that a kernel waits on: the order that they give, and the ways to lose a signal.
#pragma once

#include "sim/check/fifo.hpp"
#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"

namespace tilesim {

struct Signal {
  Access access;
  VectorClock clock;         // of its sender
  std::uint32_t value = 0;   // that it leaves in the word
  std::uint32_t bits = ~0U;  // of the word that it writes
};

// One word of one core.
class SignalWord {
 public:
  struct Context {
    const LaunchFacts& facts;
    Ordering& ordering;
    Findings& findings;
  };

  SignalWord(const Context& context, MemoryId core, std::uint32_t address, std::uint32_t value)
      : context_(context), core_(core), address_(address), value_(value), seen_value_(value) {}

  // `is_data` if it is part of a larger write, whose races are found elsewhere.
  void receive(const Signal& signal, bool is_data = false);
  // The signal that is about to come was worked out from a load, before which its hart's clock was `before`.
  void check_update(const Access& store, std::uint32_t bits, const VectorClock& before);
  void be_source_of(const Access& transfer);

  // The hart has seen the present value, or its wait is over. It learns only what it would have with the least luck:
  // of the signals up to the first that was enough.
  void look(HartId hart) { acquire(hart, value_, false); }
  void end_wait(Spot spot, std::uint32_t wanted, bool at_least);

  // The latest signal of each hart that has sent one.
  const std::vector<Access>& senders() const { return senders_; }
  std::int64_t signals() const { return signals_; }

 private:
  struct EqualityWait {
    Access access;
    std::uint32_t value;
  };
  struct Set {
    Access access;
    std::uint32_t value, bits;
  };

  void enqueue(const Signal& signal);
  void condense_oldest();
  void acquire(HartId hart, std::uint32_t wanted, bool at_least);
  void learn(HartId hart, const Signal& signal);
  void check_erasure(const Signal& signal);
  void check_change(const Signal& signal);
  std::string name() const;
  std::string name_of(const Access& access) const;

  Context context_;
  MemoryId core_;
  std::uint32_t address_;
  std::uint32_t value_;
  std::int64_t signals_ = 0;

  Fifo<Signal> unseen_;
  std::vector<Signal> seen_;    // by some hart: each lane's latest since the last set
  std::optional<HartId> seer_;  // that knows them all
  std::uint32_t seen_value_;

  std::vector<Set> sets_;           // the last of each byte
  std::vector<Access> increments_;  // since then
  std::vector<Access> senders_;
  std::vector<Access> sources_;  // transfers that send the present value
  std::vector<EqualityWait> waits_;
};

// "semaphore 2", or "the word at 0x1a000"
std::string name_of_word(std::uint32_t address);

}  // namespace tilesim
