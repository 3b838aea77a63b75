#include "models/tensix/core_hart.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "models/tensix/core.hpp"
#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

// How far a hart that needs nothing from others runs ahead before it lets them run.
constexpr Cycle kQuantum = Cycle{1} << 18;
// After all that lands in the same cycle.
constexpr std::uint32_t kFirstHartRank = 1U << 30;

Cycle start_cycles(const LaunchConfig& costs, Processor processor) {
  if (processor == Processor::Riscv0) return costs.riscv0_start_cycles;
  return processor == Processor::Riscv1 ? costs.riscv1_start_cycles : costs.compute_start_cycles;
}

}  // namespace

CoreHart::CoreHart(Core& core, LaunchState& launch, Processor processor, std::uint32_t id)
    : core(core), launch(launch), processor(processor), l1_bytes(launch.config.l1.bytes), id(id) {
  costs = &launch.config.riscv;
  rank = kFirstHartRank + id;
  action = [](Event& event) {
    auto& hart = static_cast<CoreHart&>(event);
    hart.turn_ = hart.time;
    hart.core.resume(hart);
  };
}

void CoreHart::start(const HartImage& image, std::span<const Instruction> decoded, std::size_t kernel, Cycle go) {
  const std::int64_t room = is_mover() ? costs->mover_ram_bytes : costs->compute_ram_bytes;
  if (std::ssize(image.data) > room) {
    throw workload_fault("the kernel's constants and globals take {} bytes, but the {} processor has {} of private RAM",
                         image.data.size(), name_of(processor), room);
  }
  constexpr std::uint32_t kDataOffset = abi::kLocalDataBase - abi::kLocalBase;
  ram_.assign(kDataOffset + room, {});
  std::ranges::copy(image.data, ram_.begin() + kDataOffset);
  local_ram = ram_;
  stack_limit = abi::kLocalDataBase + image.data.size();
  registers = {};
  registers[kStackPointer] = abi::kLocalDataBase + room;

  program = decoded;
  upcoming = &decoded[std::min<std::size_t>((image.entry - abi::kCodeBase) / 4, decoded.size() - 1)];
  kernel_ = kernel;
  observed = launch.observers.watch(core.logical());
  profile = observed ? launch.observers.profile_for(site()) : nullptr;
  profiled_until = go;
  traps = &trap_table(processor, observed || !launch.run_ahead);
  l1 = core.memory.data();
  // With worker threads, an access to data must first let them finish.
  direct_end = observed                               ? abi::kArgumentsBase
               : launch.may_poll_l1 || launch.workers ? abi::kControlEnd
                                                      : core.memory.size() & ~3U;

  time = go + start_cycles(launch.config.launch, processor);
  usage = {.ran = true, .start = go - launch.epoch, .end = go - launch.epoch};
  in_trap = false;
  progress = 0;
  wait = {};
  snapshot_ = {};
  for (auto& letters : mail) letters.clear();
  schedule();
}

void CoreHart::schedule() {
  state = State::Scheduled;
  time = std::max(time, launch.calendar.now());
  launch.calendar.schedule(*this, time);
}

void CoreHart::proceed() {
  switch (run(std::min(launch.calendar.now() + kQuantum, launch.deadline))) {
    case Stop::Blocked:
      return;
    case Stop::OutOfTime:
      return run_out_of_time();
    case Stop::Returned:
      return finish();
  }
}

void CoreHart::run_out_of_time() {
  if (time >= launch.deadline) return launch.halt(Ending::OutOfCycles);
  // With no look at anything that others can change, a loop that repeats itself exactly will do so for ever.
  if (std::exchange(has_polled_, false)) snapshot_.at = nullptr;
  if (is_repeating()) {
    block({.cause = Stall::Poll, .object = kNothingPolled});
  } else {
    schedule();
  }
}

void CoreHart::finish() {
  wait_until(core.compute.idle_time(processor), Stall::Unit);
  if (profile) charge(upcoming, time);
  usage.end = time - launch.epoch;
  state = State::Idle;
  if (observed) launch.observers.tell(&Observer::hart_ended, view());
}

bool CoreHart::take_turn() {
  // A compute hart may lag behind the clock: it queues its calls while its unit waits.
  if (turn_ == time || time < launch.calendar.now()) return true;
  schedule();
  return false;
}

bool CoreHart::is_repeating() {
  // A loop may look at several things, so a snapshot is kept for a few looks before a newer one replaces it.
  constexpr std::uint32_t kOldest = 16;
  const bool comparable = snapshot_.at && snapshot_.effects == effects;
  if (comparable && snapshot_.at == upcoming && snapshot_.registers == registers) return true;
  if (!comparable || snapshot_.at == upcoming || ++snapshot_.age > kOldest)
    snapshot_ = {upcoming, effects, 0, registers};
  return false;
}

bool CoreHart::keep_polling(std::uint32_t object) {
  has_polled_ = true;
  // What it saw on the way round is only still true if nothing has changed since.
  if (std::exchange(changes_seen_, core.changes()) != core.changes()) snapshot_.at = nullptr;
  if (!is_repeating()) return true;
  snapshot_.at = nullptr;
  core.watch(*this);
  return block({.cause = Stall::Poll, .object = object});
}

bool CoreHart::may_use_l1(std::uint32_t address) {
  if (launch.move_data || !launch.may_poll_l1 || address < abi::kControlEnd) return true;
  launch.halt(Ending::NeedsData);
  return false;
}

bool CoreHart::reach(std::uint32_t address, std::uint32_t bytes, bool is_write) {
  const char* verb = is_write ? "stores" : "loads";
  if (address % bytes != 0) {
    fault("misaligned-access",
          "{} {} bytes at {:#x}, which is not a multiple of {}; the hardware would round the "
          "address down",
          verb, bytes, address, bytes);
  }
  if (std::uint64_t{address} + bytes > core.memory.size()) {
    fault("wild-access", "{} {} bytes at {:#x}, outside L1 (which ends at {:#x}) and private RAM; check the pointer",
          verb, bytes, address, core.memory.size());
  }
  const bool is_data = address >= abi::kControlEnd;
  const bool is_shared = is_data ? launch.may_poll_l1 : address < abi::kArgumentsBase;
  if (!is_write && !may_use_l1(address)) return false;
  if (is_shared && !(take_turn() && (is_write || keep_polling(address)))) return false;
  if (is_data) core.settle();
  return true;
}

bool CoreHart::load(std::uint32_t address, std::uint32_t bytes, void* value) {
  if (!reach(address, bytes, false)) return false;
  std::memcpy(value, l1 + address, bytes);
  if (observed) launch.observers.tell(&Observer::l1_accessed, view(), L1Access{Accessor::Hart, false, address, bytes});
  return true;
}

bool CoreHart::store(std::uint32_t address, std::uint32_t bytes, const void* value) {
  if (!reach(address, bytes, true)) return false;
  std::memcpy(l1 + address, value, bytes);
  if (observed) launch.observers.tell(&Observer::l1_accessed, view(), L1Access{Accessor::Hart, true, address, bytes});
  core.changed();
  return true;
}

Site CoreHart::site() const { return {core.logical(), processor, kernel_, pc()}; }

HartView CoreHart::view() const { return {site(), time - launch.epoch, registers, local_ram, core.memory}; }

std::string CoreHart::text_at(std::uint32_t address) const {
  const std::size_t offset = std::min<std::size_t>(address - abi::kLocalBase, local_ram.size());
  const auto* text = reinterpret_cast<const char*>(local_ram.data()) + offset;
  return {text, strnlen(text, local_ram.size() - offset)};
}

void CoreHart::report_stall(Cycle until, Stall cause) const {
  launch.observers.tell(&Observer::stalled, site(), cause, time - launch.epoch, until - launch.epoch);
}

}  // namespace tilesim
