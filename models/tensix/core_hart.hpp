// A hart as part of a core: how it waits, takes its turn in time, and reaches shared L1.
//
// A hart runs ahead of the chip's clock for as long as all that it takes from others comes with a time stamp.
// Anything else, such as a look at a semaphore, must wait until the chip's clock has caught up.
#pragma once

#include <vector>

#include "models/tensix/hart.hpp"
#include "models/tensix/launch_state.hpp"

namespace tilesim {

class Core;

class CoreHart final : public Hart, public Event {
 public:
  enum class State : std::uint8_t { Idle, Running, Scheduled, Waiting };

  // What a waiting hart waits for.
  struct Wait {
    Stall cause{};
    std::uint32_t object = 0;
    std::int64_t wanted = 0;
    bool at_least = false;
    bool granted = false;  // a semaphore had the value, if only for a moment

    bool is_met_by(std::uint32_t value) const { return at_least ? value >= wanted : value == wanted; }
  };

  // The object of a loop that waits for nothing.
  static constexpr std::uint32_t kNothingPolled = ~0U;
  // And of one that polls through a trap.
  static constexpr std::uint32_t kCounterPolled = ~1U;

  struct Letter {
    std::uint32_t word;
    Cycle time;
  };

  CoreHart(Core& core, LaunchState& launch, Processor processor, std::uint32_t id);

  void start(const HartImage& image, std::span<const Instruction> decoded, std::size_t kernel, Cycle go);
  // Runs until it stops, and arranges for it to go on.
  void proceed();
  void finish();

  // These three return false, to stop the hart, unless they say otherwise.
  bool block(const Wait& what) {
    wait = what;
    state = State::Waiting;
    return false;
  }
  // True if the chip's clock has caught up.
  bool take_turn();
  // After a look at `object` that another could change. True unless the hart has come round to the same look in the
  // same state; then it sleeps until something changes.
  bool keep_polling(std::uint32_t object);

  void wait_until(Cycle moment, Stall cause) {
    if (moment <= time) return;
    usage.stalled[cause] += moment - time;
    if (observed) report_stall(moment, cause);
    time = moment;
  }
  // Waits for a time-stamped token; false if it has not come yet.
  bool await(Cycle token, const Wait& what) {
    if (token == kNever) return block(what);
    wait_until(token, what.cause);
    return true;
  }

  // False, having stopped the launch, if the kernel is about to use a value that a timing-only run does not have.
  bool may_use_l1(std::uint32_t address);
  void check_l1_range(const L1Access& access) const {
    const std::uint64_t end = access.address + std::uint64_t{access.rows - 1} * access.row_bytes + access.bytes;
    if (end > l1_bytes) {
      fault("wild-access", "{} L1 from {:#x} to {:#x}, but L1 ends at {:#x}; check the address, size and index",
            access.is_write ? "writes" : "reads", access.address, end, l1_bytes);
    }
  }
  // The bytes that the hart's unit reads or writes, checked and reported.
  std::byte* l1_range(const L1Access& access) const {
    check_l1_range(access);
    if (observed) launch.observers.tell(&Observer::l1_accessed, view(), access);
    return l1 + access.address;
  }

  abi::Firmware& firmware() const { return *reinterpret_cast<abi::Firmware*>(local_ram.data()); }
  std::uint32_t bit() const { return 1U << static_cast<int>(processor); }
  bool is_mover() const { return processor <= Processor::Riscv1; }
  // The bytes that a circular buffer's addresses and sizes count in.
  std::uint32_t cb_unit() const { return is_mover() ? 1 : abi::kL1Alignment; }
  Site site() const;
  HartView view() const;
  // The text at an address of the hart's own, cut short where the memory ends.
  std::string text_at(std::uint32_t address) const;

  Core& core;
  LaunchState& launch;
  const Processor processor;
  State state = State::Idle;
  bool observed = false;
  bool in_trap = false;        // its call has been reported, and its return has not
  std::uint32_t progress = 0;  // bytes of a long transfer that are already issued
  std::uint32_t l1_bytes;
  Wait wait;
  HartUsage usage;
  const std::uint32_t id;                 // from 1, unique in the chip
  ByProcessor<std::vector<Letter>> mail;  // by sender

 private:
  bool load(std::uint32_t address, std::uint32_t bytes, void* value) override;
  bool store(std::uint32_t address, std::uint32_t bytes, const void* value) override;
  bool reach(std::uint32_t address, std::uint32_t bytes, bool is_write);
  bool is_repeating();
  void run_out_of_time();
  void schedule();
  void report_stall(Cycle until, Stall cause) const;

  Cycle turn_ = -1;  // the cycle in which its own event last ran
  std::size_t kernel_ = 0;
  std::uint64_t changes_seen_ = 0;
  bool has_polled_ = false;
  std::vector<std::byte> ram_;
  struct Snapshot {
    const Instruction* at = nullptr;
    std::uint32_t effects = 0;
    std::uint32_t age = 0;
    decltype(Hart::registers) registers{};
  } snapshot_;
};

}  // namespace tilesim
