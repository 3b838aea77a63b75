#include "sim/check/memory_checker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tilesim {
namespace {

constexpr std::uint32_t kWordBytes = sizeof(std::uint32_t);
constexpr std::uint32_t kLargestFlagBytes = 64;  // the widest DRAM alignment

constexpr std::uint32_t word_around(std::uint64_t address) {
  return static_cast<std::uint32_t>(address / kWordBytes * kWordBytes);
}

// Of the word at `address`, those that the range covers.
std::uint32_t bits_within(ByteRange range, std::uint64_t address) {
  const std::uint64_t first = std::max(range.begin, address) - address,
                      end = std::min(range.end - address, std::uint64_t{kWordBytes});
  return static_cast<std::uint32_t>((std::uint64_t{1} << 8 * end) - (std::uint64_t{1} << 8 * first));
}

}  // namespace

MemoryChecker::MemoryChecker(const LaunchFacts& facts, Ordering& ordering, Findings& findings)
    : bounds(facts, findings),
      undefined(facts, findings),
      facts_(facts),
      ordering_(ordering),
      findings_(findings),
      races_(facts, ordering, findings),
      instructions_(facts),
      cores_(facts.memories()),
      harts_(facts.harts()) {}

std::uint32_t MemoryChecker::value_at(MemoryId core, std::uint32_t address) const {
  std::uint32_t value = 0;
  if (const std::span l1 = cores_[core].l1; std::size_t{address} + kWordBytes <= l1.size())
    std::memcpy(&value, &l1[address], kWordBytes);
  return value;
}

const SignalWord* MemoryChecker::find_word(MemoryId core, std::uint32_t address) const {
  if (address >= cores_[core].words_end) return nullptr;
  const auto found = cores_[core].words.find(word_around(address));
  return found == cores_[core].words.end() ? nullptr : &found->second;
}

SignalWord& MemoryChecker::word(MemoryId core, std::uint32_t address) {
  const auto found = cores_[core].words.find(word_around(address));
  return found == cores_[core].words.end() ? make_word(core, word_around(address)) : found->second;
}

bool MemoryChecker::is_on_its_way(const Access& write) const {
  for (std::size_t i = 0; i < in_flight_.size(); ++i) {
    const Access& flying = in_flight_[i].signal.access;
    if (flying.spot.hart() == write.spot.hart() && flying.epoch == write.epoch) return in_flight_[i].landings == 1;
  }
  return false;
}

// An ordinary word turns out to be a flag only when it is first waited on. The last writes to its bytes then count as
// signals, with all that their writers know by now.
SignalWord& MemoryChecker::make_word(MemoryId core, std::uint32_t address) {
  for (std::uint32_t i = 0; i < abi::kProcessors && !facts_.is_dram(core); ++i)
    settle(hart_on(core, static_cast<Processor>(i)));
  auto writes = races_.last_writes(core, ByteRange::of(address, kWordBytes));
  std::erase_if(writes, [&](const auto& write) { return is_on_its_way(write.second); });
  Core& own = cores_[core];
  const std::uint32_t value = own.l1.empty() ? 1 : value_at(core, address);
  // With another value before them, any wait has to take those signals.
  const std::uint32_t before = writes.empty() ? value : value == 0 ? 1 : 0;
  SignalWord& word =
      own.words.try_emplace(address, SignalWord::Context{facts_, ordering_, findings_}, core, address, before)
          .first->second;
  own.words_end = std::max(own.words_end, std::uint64_t{address} + kWordBytes);
  for (const auto& [part, write] : writes) {
    Signal signal{write, ordering_.clock(write.spot.hart()), part == writes.back().first ? value : before,
                  bits_within(part, address)};
    signal.clock.own(write.spot.hart()) = write.epoch;
    word.receive(signal, true);
  }
  return word;
}

MemoryChecker::Scalars& MemoryChecker::scalars_of(HartId hart) {
  std::unique_ptr<Scalars>& scalars = harts_[hart].scalars;
  if (!scalars) scalars = std::make_unique<Scalars>();
  return *scalars;
}

MemoryChecker::Instruction& MemoryChecker::instruction_at(Spot spot, bool is_store) {
  auto& instructions = scalars_of(spot.hart()).instructions;
  Instruction& instruction = instructions[index_in_code(spot.pc()) % instructions.size()];
  if (instruction.spot != spot) [[unlikely]]
    instruction = {spot, instructions_.role_of(spot, is_store)};
  return instruction;
}

bool MemoryChecker::is_flag(MemoryId core, ByteRange range, Polling polling) {
  if (polling == Polling::Idle || kSemaphoreArea.covers(range) || find_word(core, range.begin)) return true;
  // What the core has fetched for itself is data, even where a loop's end depends on it.
  return polling == Polling::Busy && std::ranges::none_of(races_.last_writes(core, range), [](const auto& write) {
           return write.second.act == Act::ReadTarget;
         });
}

void MemoryChecker::scalar_access(Spot spot, const HartView& hart, const L1Access& access) {
  if (access.address >= abi::kArgumentsBase && access.address < abi::kControlEnd)
    return bounds.check_argument(spot, hart, access.address);
  Instruction& instruction = instruction_at(spot, access.is_write);
  if (is_flag(core_of(spot.hart()), extent_of(access), instruction.role.polling)) {
    return access.is_write ? set_word(spot, extent_of(access))
                           : look_at_word(spot, access.address, instruction.role.polling != Polling::No);
  }
  bounds.check_step(spot, instruction.walk, access, hart.time);
  add_to_batch(instruction.role.leader, access);
}

void MemoryChecker::look_at_word(Spot spot, std::uint32_t address, bool polls) {
  const MemoryId core = core_of(spot.hart());
  settle(spot.hart());
  bounds.check_semaphore(spot, core, word_around(address));
  SignalWord& target = word(core, address);
  scalars_of(spot.hart()).last_look = polls ? Look{} : Look{&target, spot.pc(), ordering_.clock(spot.hart())};
  target.look(spot.hart());
}

void MemoryChecker::add_to_batch(Spot spot, const L1Access& access) {
  const MemoryId core = core_of(spot.hart());
  Hart& own = harts_[spot.hart()];
  ScalarBatch::Line& line = own.scalars->batch.line_for(spot, access);
  if (line.bytes == 0) line.is_defined = undefined.is_defined(core, line.range());
  line.add(access);
  if (!line.is_defined)
    access.is_write ? undefined.define(core, extent_of(access)) : undefined.load(spot, core, extent_of(access));
  own.has_batch = true;
  if (own.scalars->batch.is_full()) check_batch(spot.hart());
}

void MemoryChecker::check_batch(HartId hart) {
  harts_[hart].has_batch = false;
  harts_[hart].scalars->batch.drain([&](Spot spot, bool is_write, ByteRange range) {
    races_.check(ordering_.begin(spot, is_write ? Act::Store : Act::Load), core_of(hart), range);
  });
}

void MemoryChecker::unit_access(Spot spot, const L1Access& access) {
  races_.check(ordering_.begin(spot, access.is_write ? Act::Pack : Act::Unpack), core_of(spot.hart()),
               extent_of(access));
}

void MemoryChecker::set_word(Spot spot, ByteRange range) {
  const MemoryId core = core_of(spot.hart());
  const std::uint32_t address = word_around(range.begin), bits = bits_within(range, address);
  settle(spot.hart());
  if (!kSemaphoreArea.contains(address)) bounds.check(spot, core, range, true);
  SignalWord& target = word(core, address);
  const Access access = ordering_.begin(spot, Act::Store);
  if (Scalars* scalars = harts_[spot.hart()].scalars.get(); scalars && scalars->last_look.word == &target) {
    const Look look = std::exchange(scalars->last_look, {});
    if (runs_straight(facts_.code(spot.hart()), look.pc, spot.pc())) target.check_update(access, bits, look.before);
  }
  undefined.define(core, range);
  target.receive({access, ordering_.hand_over(spot), value_at(core, address), bits});
}

bool MemoryChecker::is_signal(MemoryId memory, ByteRange range) const {
  return (!facts_.is_dram(memory) && kSemaphoreArea.covers(range)) ||
         (range.size() <= abi::kL1Alignment && find_word(memory, range.begin));
}

Access MemoryChecker::issue_read(Spot spot, const TransferInfo& transfer, MemoryId source) {
  const MemoryId core = core_of(spot.hart());
  const ByteRange remote = ByteRange::of(transfer.remote_address, transfer.bytes);
  Access access = ordering_.begin(spot, Act::ReadSource, transfer.flags);
  const bool polls = remote.size() <= kLargestFlagBytes && instruction_at(spot, false).role.polling != Polling::No;
  for (std::uint64_t address = remote.begin; polls && address < remote.end; address += kWordBytes)
    word(source, address);
  if (polls || is_signal(source, remote)) {
    expect_landings(transfer, {{access}, false, 1});
  } else {
    races_.check(access, source, remote);
  }
  access.act = Act::ReadTarget;
  races_.check(access, core, ByteRange::of(transfer.local_address, transfer.bytes));
  undefined.copy(spot, source, remote, core, transfer.local_address);
  return access;
}

void MemoryChecker::write_to(MemoryId target, Access landing, const TransferInfo& transfer, bool signals) {
  const MemoryId core = core_of(landing.spot.hart());
  const ByteRange local = ByteRange::of(transfer.local_address, transfer.bytes),
                  remote = ByteRange::of(transfer.remote_address, transfer.bytes);
  if (signals && !facts_.is_dram(target)) {
    word(target, transfer.remote_address);
    undefined.define(target, remote);
    // An inline write may just as well be data.
    if (transfer.kind == TransferKind::WriteWord && !kSemaphoreArea.covers(remote))
      races_.check(landing, target, remote);
  } else if (target != core || local != remote) {
    races_.check(landing, target, remote);
    undefined.copy(landing.spot, core, local, target, remote.begin);
  }
}

Access MemoryChecker::issue(Spot spot, const TransferInfo& transfer, std::span<const MemoryId> targets) {
  if (transfer.kind == TransferKind::Read) return issue_read(spot, transfer, targets[0]);
  const MemoryId core = core_of(spot.hart());
  const ByteRange local = ByteRange::of(transfer.local_address, transfer.bytes),
                  remote = ByteRange::of(transfer.remote_address, transfer.bytes);
  const bool carries_word = transfer.kind == TransferKind::WriteWord || transfer.kind == TransferKind::Increment;
  const bool signals = carries_word || transfer.flags & abi::kNocSemaphore || kSemaphoreArea.covers(remote);
  // A signal is the step that lets its receiver go on; the transfer itself comes after it in its hart's history.
  if (signals) ordering_.hand_over(spot);
  const Access source =
      ordering_.begin(spot, transfer.kind == TransferKind::Increment ? Act::Increment : Act::WriteSource,
                      transfer.flags | (carries_word ? abi::kNocSemaphore : 0));
  Access landing = source;
  if (source.act != Act::Increment) landing.act = Act::WriteTarget;

  if (!carries_word)
    is_signal(core, local) ? word(core, transfer.local_address).be_source_of(source)
                           : races_.check(source, core, local);
  for (const MemoryId target : targets) write_to(target, landing, transfer, signals);
  if (targets.empty() || !may_hold_flags(targets[0])) return source;
  const bool to_dram = facts_.is_dram(targets[0]);
  expect_landings(
      transfer,
      {{landing, ordering_.clock(spot.hart())}, !signals || to_dram, static_cast<std::uint32_t>(targets.size())});
  // The model's DRAM shows a write's bytes from when they leave, so a poll may see them ahead of the landing.
  if (to_dram) land(transfer, targets[0]);
  return source;
}

void MemoryChecker::expect_landings(const TransferInfo& transfer, InFlight flight) {
  if (in_flight_.empty()) first_in_flight_ = transfer.id;
  while (first_in_flight_ + in_flight_.size() < transfer.id) in_flight_.emplace_back();
  in_flight_.emplace_back() = std::move(flight);
}

void MemoryChecker::land(const TransferInfo& transfer, MemoryId memory) {
  if (transfer.id - first_in_flight_ >= in_flight_.size()) return;
  InFlight& flight = in_flight_[transfer.id - first_in_flight_];
  if (flight.landings == 0) return;
  Core& core = cores_[memory];
  const HartId sender = flight.signal.access.spot.hart();
  const ByteRange range = ByteRange::of(transfer.remote_address, transfer.bytes);
  for (auto at = range.begin < core.words_end ? core.words.lower_bound(word_around(range.begin)) : core.words.end();
       at != core.words.end() && at->first < range.end; ++at) {
    if (transfer.kind == TransferKind::Read) {
      settle(sender);
      at->second.look(sender);
    } else {
      // Where the bytes cannot be seen, each write counts as a new value.
      flight.signal.value = core.l1.empty() ? at->second.signals() + 2 : value_at(memory, at->first);
      flight.signal.bits = bits_within(range, at->first);
      at->second.receive(flight.signal, flight.is_data);
    }
  }
  --flight.landings;
  for (; !in_flight_.empty() && in_flight_.front().landings == 0; ++first_in_flight_) in_flight_.pop_front();
}

}  // namespace tilesim
