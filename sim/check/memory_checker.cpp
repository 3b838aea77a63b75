#include "sim/check/memory_checker.hpp"

#include <algorithm>
#include <cstring>

#include "sim/check/spin_loops.hpp"

namespace tilesim {
namespace {

constexpr std::uint32_t kWordBytes = sizeof(std::uint32_t);
constexpr std::uint32_t kLargestFlagBytes = 64;  // the widest DRAM alignment

constexpr std::uint32_t word_around(std::uint64_t address) {
  return static_cast<std::uint32_t>(address / kWordBytes * kWordBytes);
}

}  // namespace

MemoryChecker::MemoryChecker(const LaunchFacts& facts, Ordering& ordering, Findings& findings)
    : bounds(facts, findings),
      undefined(facts, findings),
      facts_(facts),
      ordering_(ordering),
      findings_(findings),
      races_(facts, ordering, findings),
      cores_(facts.memories()),
      runs_(facts.harts()) {}

std::uint32_t MemoryChecker::value_at(MemoryId core, std::uint32_t address) const {
  std::uint32_t value = 0;
  if (const std::span l1 = cores_[core].l1; std::size_t{address} + kWordBytes <= l1.size())
    std::memcpy(&value, &l1[address], kWordBytes);
  return value;
}

const SignalWord* MemoryChecker::find_word(MemoryId core, std::uint32_t address) const {
  const auto found = cores_[core].words.find(word_around(address));
  return found == cores_[core].words.end() ? nullptr : &found->second;
}

// An ordinary word turns out to be a flag only when it is first waited on. Its last write then counts as a signal,
// with all that the writer knows by now.
SignalWord& MemoryChecker::word(MemoryId core, std::uint32_t address) {
  address = word_around(address);
  std::map<std::uint32_t, SignalWord>& words = cores_[core].words;
  if (const auto found = words.find(address); found != words.end()) return found->second;
  for (std::uint32_t i = 0; i < abi::kProcessors && !facts_.is_dram(core); ++i)
    settle(hart_on(core, static_cast<Processor>(i)));
  const std::optional<Access> write = races_.last_write(core, address);
  const bool has_landed =
      write && std::ranges::none_of(in_flight_, [&](const auto& entry) {
        const Access& flying = entry.second.signal.access;
        return flying.spot.hart == write->spot.hart && flying.epoch == write->epoch && entry.second.landings == 1;
      });
  const std::uint32_t value = cores_[core].l1.empty() ? 1 : value_at(core, address);
  // With no other value before it, any wait has to take that signal.
  SignalWord& word = words
                         .try_emplace(address, SignalWord::Context{facts_, ordering_, findings_}, core, address,
                                      has_landed ? 0 : value)
                         .first->second;
  if (has_landed) {
    Signal signal{*write, ordering_.clock(write->spot.hart), value};
    signal.clock.own(write->spot.hart) = write->epoch;
    word.receive(signal, true);
  }
  return word;
}

bool MemoryChecker::is_spin(const Spot& spot) {
  const std::vector<std::uint32_t>& code =
      facts_.kernel(spot.hart).images[static_cast<std::size_t>(processor_of(spot.hart))]->code;
  const auto [entry, is_new] = spin_loads_.try_emplace(&code[(spot.pc - abi::kCodeBase) / kWordBytes]);
  if (is_new) entry->second = is_spin_load(code, spot.pc) || is_polling_read(code, spot.pc);
  return entry->second;
}

void MemoryChecker::scalar_access(const Spot& spot, const HartView& hart, const L1Access& access) {
  const MemoryId core = core_of(spot.hart);
  const ByteRange range = extent_of(access);
  if (access.address >= abi::kArgumentsBase && access.address < abi::kControlEnd)
    return bounds.check_argument(spot, hart, access.address);
  const bool is_flag = kSemaphoreArea.contains(access.address) || find_word(core, access.address);
  if (access.is_write) return is_flag ? set_word(spot, access.address) : add_to_run(spot, Act::Store, range);
  if (!is_flag && !is_spin(spot)) return add_to_run(spot, Act::Load, range);
  settle(spot.hart);
  bounds.check_semaphore(spot, core, word_around(access.address));
  word(core, access.address).look(spot.hart);
}

void MemoryChecker::add_to_run(const Spot& spot, Act act, ByteRange range) {
  constexpr std::size_t kMostRuns = 8;
  std::vector<Run>& runs = runs_[spot.hart];
  const auto run = std::ranges::find(runs, spot.pc, [](const Run& one) { return one.access.spot.pc; });
  if (run != runs.end() && range.begin >= run->range.begin && range.begin <= run->range.end) {
    run->access = ordering_.begin(spot, act);
    run->range.end = std::max(run->range.end, range.end);
    return;
  }
  if (run != runs.end() || runs.size() == kMostRuns) check_runs(spot.hart);
  runs.push_back({ordering_.begin(spot, act), range});
}

void MemoryChecker::check_runs(HartId hart) {
  const MemoryId core = core_of(hart);
  for (const auto& [access, range] : runs_[hart]) {
    bounds.check(access.spot, core, range, access.writes());
    races_.check(access, core, range);
    access.writes() ? undefined.define(core, range) : undefined.load(access.spot, core, range);
  }
  runs_[hart].clear();
}

void MemoryChecker::unit_access(const Spot& spot, const L1Access& access) {
  races_.check(ordering_.begin(spot, access.is_write ? Act::Pack : Act::Unpack), core_of(spot.hart), extent_of(access));
}

void MemoryChecker::set_word(const Spot& spot, std::uint32_t address) {
  const MemoryId core = core_of(spot.hart);
  settle(spot.hart);
  SignalWord& target = word(core, address);
  const Access access = ordering_.begin(spot, Act::Store);
  undefined.define(core, ByteRange::of(word_around(address), kWordBytes));
  target.receive({access, ordering_.hand_over(spot), value_at(core, word_around(address))});
}

bool MemoryChecker::is_signal(MemoryId memory, ByteRange range) const {
  return (!facts_.is_dram(memory) && kSemaphoreArea.covers(range)) ||
         (range.size() <= abi::kL1Alignment && find_word(memory, range.begin));
}

Access MemoryChecker::issue_read(const Spot& spot, const TransferInfo& transfer, MemoryId source) {
  const MemoryId core = core_of(spot.hart);
  const ByteRange remote = ByteRange::of(transfer.remote_address, transfer.bytes);
  Access access = ordering_.begin(spot, Act::ReadSource, transfer.flags);
  const bool polls = remote.size() <= kLargestFlagBytes && is_spin(spot);
  for (std::uint64_t address = remote.begin; polls && address < remote.end; address += kWordBytes)
    word(source, address);
  if (polls || is_signal(source, remote)) {
    in_flight_[transfer.id] = {{access}, false, 1};
  } else {
    races_.check(access, source, remote);
  }
  access.act = Act::ReadTarget;
  races_.check(access, core, ByteRange::of(transfer.local_address, transfer.bytes));
  undefined.copy(spot, source, remote, core, transfer.local_address);
  return access;
}

Access MemoryChecker::issue(const Spot& spot, const TransferInfo& transfer, std::span<const MemoryId> targets) {
  if (transfer.kind == TransferKind::Read) return issue_read(spot, transfer, facts_.memory_at(transfer.remote).value());
  const MemoryId core = core_of(spot.hart);
  const ByteRange local = ByteRange::of(transfer.local_address, transfer.bytes),
                  remote = ByteRange::of(transfer.remote_address, transfer.bytes);
  const bool carries_word = transfer.kind == TransferKind::WriteWord || transfer.kind == TransferKind::Increment;
  const bool signals = carries_word || transfer.flags & abi::kNocSemaphore || kSemaphoreArea.covers(remote);
  // A signal is the step that lets its receiver go on; the transfer itself comes after it in its hart's history.
  if (signals) ordering_.hand_over(spot);
  const Access source = ordering_.begin(
      spot, transfer.kind == TransferKind::Increment ? Act::Increment : Act::WriteSource, transfer.flags);
  Access landing = source;
  if (source.act != Act::Increment) landing.act = Act::WriteTarget;

  if (!carries_word)
    is_signal(core, local) ? word(core, transfer.local_address).be_source_of(source)
                           : races_.check(source, core, local);
  for (const MemoryId target : targets) {
    const bool is_onto_itself = !carries_word && target == core && local.begin == remote.begin;
    if (signals && !facts_.is_dram(target)) {
      word(target, transfer.remote_address);
      undefined.define(target, remote);
    } else if (!is_onto_itself) {
      races_.check(landing, target, remote);
      undefined.copy(spot, core, local, target, remote.begin);
    }
  }
  if (targets.empty() || !may_hold_flags(targets[0])) return source;
  const bool to_dram = facts_.is_dram(targets[0]);
  in_flight_[transfer.id] = {{landing, ordering_.clock(spot.hart)}, !signals || to_dram, targets.size()};
  // The model's DRAM shows a write's bytes from when they leave, so a poll may see them ahead of the landing.
  if (to_dram) land(transfer, targets[0]);
  return source;
}

void MemoryChecker::land(const TransferInfo& transfer, MemoryId memory) {
  const auto found = may_hold_flags(memory) ? in_flight_.find(transfer.id) : in_flight_.end();
  if (found == in_flight_.end()) return;
  InFlight& flight = found->second;
  const HartId sender = flight.signal.access.spot.hart;
  std::map<std::uint32_t, SignalWord>& words = cores_[memory].words;
  const auto end = words.lower_bound(transfer.remote_address + transfer.bytes);
  for (auto at = words.lower_bound(word_around(transfer.remote_address)); at != end; ++at) {
    if (transfer.kind == TransferKind::Read) {
      settle(sender);
      at->second.look(sender);
    } else {
      // Where the bytes cannot be seen, each write counts as a new value.
      flight.signal.value = cores_[memory].l1.empty() ? at->second.signals() + 2 : value_at(memory, at->first);
      at->second.receive(flight.signal, flight.is_data);
    }
  }
  if (--flight.landings == 0) in_flight_.erase(found);
}

}  // namespace tilesim
