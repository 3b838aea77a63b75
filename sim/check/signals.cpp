#include "sim/check/signals.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tilesim {
namespace {

std::uint32_t lane_of(const Access& access) { return access.lane(); }
std::uint32_t lane_of(const Signal& signal) { return signal.access.lane(); }

// Keeps one for each lane, in order.
template <class T>
void keep_latest(std::vector<T>& all, T latest) {
  const auto like = std::ranges::lower_bound(all, lane_of(latest), {}, [](const T& one) { return lane_of(one); });
  if (like != all.end() && lane_of(*like) == lane_of(latest)) {
    *like = std::move(latest);
  } else {
    all.insert(like, std::move(latest));
  }
}

bool is_increment(const Signal& signal) { return signal.access.act == Act::Increment; }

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
                     context_.facts.name_of_hart(access.spot.hart()));
}

void SignalWord::receive(const Signal& signal, bool is_data) {
  if (!is_data) check_erasure(signal);
  if (signal.value != value_) check_change(signal);
  if (is_increment(signal)) {
    keep_latest(increments_, signal.access);
  } else {
    std::erase_if(sets_, [&](const Set& set) { return (set.bits & ~signal.bits) == 0; });
    sets_.push_back({signal.access, signal.value, signal.bits});
    increments_.clear();
  }
  keep_latest(senders_, signal.access);
  enqueue(signal);
  value_ = signal.value;
  ++signals_;
}

void SignalWord::enqueue(const Signal& signal) {
  constexpr std::size_t kMostUnseen = 256;
  if (unseen_.size() >= kMostUnseen + 2 * senders_.size()) condense_oldest();
  unseen_.emplace_back() = signal;
  const std::uint32_t change = signal.value - value_;
  if (!is_increment(signal) || static_cast<std::int32_t>(change) >= 0) return;
  // With the least luck, a count is taken down before the increments that nobody has seen yet.
  for (std::size_t at = unseen_.size() - 1; at > 0 && is_increment(unseen_[at - 1]); --at) {
    const std::uint32_t lowered = (at == 1 ? seen_value_ : unseen_[at - 2].value) + change;
    if (static_cast<std::int32_t>(lowered) < 0) return;
    std::swap(unseen_[at - 1], unseen_[at]);
    unseen_[at].value += change;
    unseen_[at - 1].value = lowered;
  }
}

// Of the older half, only each lane's last signal stays, and a wait that needs one of those takes them all.
void SignalWord::condense_oldest() {
  const std::size_t half = unseen_.size() / 2;
  std::set<std::uint32_t> lanes;
  std::size_t first_kept = half;
  for (std::size_t at = half; at-- > 0;) {
    if (!lanes.insert(unseen_[at].access.lane()).second) continue;
    if (at != half - 1) unseen_[at].value = seen_value_;
    std::swap(unseen_[--first_kept], unseen_[at]);
  }
  while (first_kept-- > 0) unseen_.pop_front();
}

void SignalWord::be_source_of(const Access& transfer) { keep_latest(sources_, transfer); }

// Increments commute with each other, and sets of one value do; any other pair must have a fixed order.
void SignalWord::check_erasure(const Signal& signal) {
  const bool adds = is_increment(signal);
  const auto compare = [&](const Access& earlier, std::uint32_t earlier_value) {
    if (context_.ordering.precedes(earlier, signal.access, core_, signal.clock)) return;
    const bool blames_earlier = adds || (earlier.act == Act::Store && signal.access.act != Act::Store);
    const Access &set = blames_earlier ? earlier : signal.access, &other = blames_earlier ? signal.access : earlier;
    context_.findings.report(Rule::SemaphoreRace, set.spot,
                             [&] {
                               return fmt::format(
                                   "{} sets {} to {}, and {} {} it; nothing orders the two, so one can be lost",
                                   context_.facts.name_of_spot(set.spot), name(),
                                   blames_earlier ? earlier_value : signal.value, name_of(other),
                                   other.act == Act::Increment ? "increments" : "also sets");
                             },
                             {other.spot});
  };
  for (const Set& set : sets_) {
    if (adds || (signal.value ^ set.value) & signal.bits & set.bits) compare(set.access, set.value);
  }
  if (adds) return;
  for (const Access& increment : increments_) compare(increment, 0);
}

// That the load saw another's write was luck, unless something else ordered the two.
void SignalWord::check_update(const Access& store, std::uint32_t bits, const VectorClock& before) {
  const auto compare = [&](const Access& other) {
    if (context_.ordering.is_over(other, core_, before)) return;
    context_.findings.report(Rule::SemaphoreRace, store.spot,
                             [&] {
                               return fmt::format(
                                   "{} loads and then sets {}, which is not atomic, so what {} does to it can be lost",
                                   context_.facts.name_of_spot(store.spot), name(), name_of(other));
                             },
                             {other.spot});
  };
  for (const Set& set : sets_) {
    if (set.bits & bits) compare(set.access);
  }
  std::ranges::for_each(increments_, compare);
}

void SignalWord::check_change(const Signal& signal) {
  const LaunchFacts& facts = context_.facts;
  Spot spot = signal.access.spot;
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

void SignalWord::end_wait(Spot spot, std::uint32_t wanted, bool at_least) {
  acquire(spot.hart(), wanted, at_least);
  if (at_least) return;
  std::erase_if(waits_, [&](const EqualityWait& wait) { return wait.access.spot.hart() == spot.hart(); });
  waits_.push_back({context_.ordering.begin(spot, Act::Load), wanted});
}

void SignalWord::acquire(HartId hart, std::uint32_t wanted, bool at_least) {
  const auto is_enough = [&](std::uint32_t value) { return at_least ? value >= wanted : value == wanted; };
  std::size_t end = unseen_.size();
  while (end > 0 && is_enough(end == 1 ? seen_value_ : unseen_[end - 2].value)) --end;
  // A set of the whole word wipes out what came before it.
  std::size_t first = end;
  bool is_wiped = false;
  while (first > 0 && !is_wiped) {
    const Signal& signal = unseen_[--first];
    is_wiped = !is_increment(signal) && signal.bits == ~0U;
  }

  if (is_wiped) seen_.clear();
  if (std::exchange(seer_, hart) != hart) {
    for (const Signal& signal : seen_) learn(hart, signal);
  }
  if (end != 0) seen_value_ = unseen_[end - 1].value;
  for (std::size_t at = 0; at < end; ++at, unseen_.pop_front()) {
    if (at < first) continue;
    learn(hart, unseen_.front());
    keep_latest(seen_, std::move(unseen_.front()));
  }
}

void SignalWord::learn(HartId hart, const Signal& signal) {
  context_.ordering.acquire(hart, signal.clock);
  if (signal.access.is_landing()) context_.ordering.see_landing(hart, signal.access, core_);
}

}  // namespace tilesim
