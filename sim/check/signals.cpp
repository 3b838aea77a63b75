#include "sim/check/signals.hpp"

#include <algorithm>

namespace tilesim {
namespace {

// Keeps one access for each lane.
void keep_latest(std::vector<Access>& accesses, const Access& access) {
  const auto like = std::ranges::find(accesses, access.lane(), &Access::lane);
  (like == accesses.end() ? accesses.emplace_back() : *like) = access;
}

}  // namespace

std::string name_of_word(std::uint32_t address) {
  if (!kSemaphoreArea.contains(address)) return fmt::format("the word at {:#x}", address);
  return fmt::format("semaphore {}", (address - abi::kSemaphoreBase) / abi::kL1Alignment);
}

std::string SignalWord::name() const {
  return fmt::format("{} of {}", name_of_word(address_), context_.facts.name_of_memory(core_));
}

std::string SignalWord::name_of(const Access& access) const {
  return fmt::format("{} on {}", context_.facts.name_of_spot(access.spot),
                     context_.facts.name_of_hart(access.spot.hart));
}

void SignalWord::receive(const Signal& signal, bool is_data) {
  constexpr std::size_t kMostUnseen = 1 << 14;
  if (!is_data) check_erasure(signal);
  if (signal.value != value_) check_change(signal);
  if (signal.access.act == Act::Increment) {
    keep_latest(increments_, signal.access);
  } else {
    last_set_ = signal.access;
    last_set_value_ = signal.value;
    increments_.clear();
  }
  keep_latest(senders_, signal.access);
  value_ = signal.value;
  ++signals_;
  if (unseen_.size() == kMostUnseen) unseen_.pop_front();
  unseen_.push_back(signal);
}

void SignalWord::be_source_of(const Access& transfer) { keep_latest(sources_, transfer); }

// Increments commute with each other, and sets of one value do; any other pair must have a fixed order.
void SignalWord::check_erasure(const Signal& signal) {
  const bool adds = signal.access.act == Act::Increment;
  const auto compare = [&](const Access& earlier) {
    if (earlier.epoch == 0 || context_.ordering.precedes(earlier, signal.access, core_, signal.clock)) return;
    const bool blames_earlier = adds || (earlier.act == Act::Store && signal.access.act != Act::Store);
    const Access &set = blames_earlier ? earlier : signal.access, &other = blames_earlier ? signal.access : earlier;
    context_.findings.report(Rule::SemaphoreRace, set.spot,
                             [&] {
                               return fmt::format(
                                   "{} sets {} to {}, and {} {} it; nothing orders the two, so one can be lost",
                                   context_.facts.name_of_spot(set.spot), name(),
                                   blames_earlier ? last_set_value_ : signal.value, name_of(other),
                                   other.act == Act::Increment ? "increments" : "also sets");
                             },
                             {other.spot});
  };
  if (adds || signal.value != last_set_value_) compare(last_set_);
  if (!adds) std::ranges::for_each(increments_, compare);
}

void SignalWord::check_change(const Signal& signal) {
  const LaunchFacts& facts = context_.facts;
  const Spot& spot = signal.access.spot;
  for (const Access& transfer : sources_) {
    if (context_.ordering.is_over(transfer, core_, signal.clock)) continue;
    context_.findings.report(Rule::SemaphoreSource, spot,
                             [&] {
                               return fmt::format("{} changes {} from {} to {}, but {} may not have read it yet",
                                                  facts.name_of_spot(spot), name(), value_, signal.value,
                                                  name_of(transfer));
                             },
                             {transfer.spot});
  }
  for (const EqualityWait& wait : waits_) {
    if (Ordering::has_begun(wait.access, signal.clock)) continue;
    context_.findings.report(Rule::SemaphoreOvershoot, wait.access.spot,
                             [&] {
                               return fmt::format(
                                   "{} needs {} to equal {}, but {} makes it {} without waiting for that to be seen",
                                   facts.name_of_spot(wait.access.spot), name(), wait.value, name_of(signal.access),
                                   signal.value);
                             },
                             {spot});
  }
  sources_.clear();
  waits_.clear();
}

void SignalWord::end_wait(const Spot& spot, std::uint32_t wanted, bool at_least) {
  acquire(spot.hart, wanted, at_least);
  if (at_least) return;
  std::erase_if(waits_, [&](const EqualityWait& wait) { return wait.access.spot.hart == spot.hart; });
  waits_.push_back({context_.ordering.begin(spot, Act::Load), wanted});
}

void SignalWord::acquire(HartId hart, std::uint32_t wanted, bool at_least) {
  const auto is_enough = [&](std::uint32_t value) { return at_least ? value >= wanted : value == wanted; };
  auto end = unseen_.end();
  while (end != unseen_.begin() && is_enough(end - 1 == unseen_.begin() ? seen_value_ : end[-2].value)) --end;
  // A set wipes out what came before it.
  auto first = end;
  bool is_wiped = false;
  while (first != unseen_.begin() && !is_wiped) is_wiped = (--first)->access.act != Act::Increment;

  Ordering& ordering = context_.ordering;
  if (seen_ && !is_wiped) ordering.acquire(hart, *seen_);
  if (first == end) return;
  for (; first != end; ++first) {
    ordering.acquire(hart, first->clock);
    if (first->access.is_landing()) ordering.see_landing(hart, first->access, core_);
  }
  seen_ = ordering.clock(hart);
  seen_value_ = end[-1].value;
  unseen_.erase(unseen_.begin(), end);
}

}  // namespace tilesim
