#include "sim/check/ordering.hpp"

#include <algorithm>

namespace tilesim {
namespace {

using abi::NocCounter;

constexpr std::size_t kCounters = static_cast<std::size_t>(NocCounter::AtomicsAcked) + 1;
// Barriers for each transaction id follow those for all.
constexpr std::size_t kBarrierKinds = 2 * kCounters * (1 + abi::kNocTransactions);

std::size_t barrier_index(NocCounter counter, std::uint32_t flags) {
  const std::size_t id =
      flags & abi::kNocByTransaction ? 1 + (flags >> abi::kNocTransactionShift) % abi::kNocTransactions : 0;
  return (id * kCounters + static_cast<std::size_t>(counter)) * 2 + (flags & abi::kNoc1);
}

// The first of a history from which on `is_late` holds. It is mostly one of the last few.
template <class T, class Test>
auto first_of_recent(const std::vector<T>& history, const Test& is_late) {
  constexpr std::ptrdiff_t kRecent = 8;
  const bool is_recent = std::ssize(history) > kRecent && !is_late(history.end()[-kRecent]);
  return std::partition_point(is_recent ? history.end() - kRecent : history.begin(), history.end(),
                              [&](const T& one) { return !is_late(one); });
}

bool has_epoch_in(const std::vector<Epoch>& rising, Epoch after, Epoch until) {
  if (rising.empty() || rising.back() <= after) return false;
  return rising.back() <= until || *first_of_recent(rising, [&](Epoch epoch) { return epoch > after; }) <= until;
}

}  // namespace

std::optional<Ordering::Step> Ordering::Steps::first_in(Epoch from, Epoch to) const {
  std::optional<Step> first;
  for (const Step& step : ring_) {
    if (step.epoch > from && step.epoch <= to && (!first || step.epoch < first->epoch)) first = step;
  }
  return first;
}

Ordering::Ordering(const LaunchFacts& facts) : hart_count_(facts.harts()), harts_(hart_count_) {
  for (HartId hart = 0; hart < hart_count_; ++hart) harts_[hart].clock = VectorClock(hart);
}

void Ordering::pass_barrier(Spot spot, NocCounter counter, std::uint32_t flags) {
  Hart& hart = harts_[spot.hart()];
  const Epoch now = hart.last_step = ++hart.clock.own(spot.hart());
  if (hart.barriers.empty()) hart.barriers.resize(kBarrierKinds);
  hart.barriers[barrier_index(counter, flags)].push_back(now);
  hart.recent_barriers.add(spot, now, counter);
}

void Ordering::see_landing(HartId hart, const Access& signal, MemoryId memory) {
  std::vector<std::vector<Watcher>>& lanes = harts_[signal.spot.hart()].lanes;
  if (lanes.empty()) lanes.resize(Access::kLanes);
  std::vector<Watcher>& watchers = lanes[signal.lane() % Access::kLanes];
  auto own = std::ranges::lower_bound(watchers, memory, {}, &Watcher::memory);
  while (own != watchers.end() && own->memory == memory && own->hart != hart) ++own;
  if (own == watchers.end() || own->memory != memory) own = watchers.insert(own, {memory, hart});
  if (own->latest.sent >= signal.epoch) return;
  if (own->latest.sent != 0) own->earlier.push_back(own->latest);
  own->latest = {signal.epoch, ++harts_[hart].clock.own(hart)};
}

bool Ordering::passed(NocCounter counter, const Access& transfer, Epoch known) const {
  const std::vector<std::vector<Epoch>>& barriers = harts_[transfer.spot.hart()].barriers;
  return !barriers.empty() && (has_epoch_in(barriers[barrier_index(counter, transfer.noc())], transfer.epoch, known) ||
                               has_epoch_in(barriers[barrier_index(counter, transfer.flags | abi::kNocByTransaction)],
                                            transfer.epoch, known));
}

bool Ordering::Watcher::has_seen(const Access& transfer, const VectorClock& clock) const {
  const Epoch known = clock[hart];
  if (latest.sent < transfer.epoch || latest.seen <= known) return latest.sent >= transfer.epoch;
  const auto first = first_of_recent(earlier, [&](const Sighting& one) { return one.sent >= transfer.epoch; });
  return first != earlier.end() && first->seen <= known;
}

bool Ordering::was_sighted(const Access& transfer, std::optional<MemoryId> memory, const VectorClock& clock) const {
  const std::span<const Watcher> watchers = watchers_of(transfer);
  for (auto at = std::ranges::lower_bound(watchers, memory.value_or(0), {}, &Watcher::memory);
       at != watchers.end() && at->memory == memory.value_or(at->memory); ++at) {
    if (at->has_seen(transfer, clock)) return true;
  }
  return false;
}

bool Ordering::has_witness(const Access& transfer, MemoryId memory, const VectorClock& clock) const {
  const Epoch known = clock[transfer.spot.hart()];
  if (transfer.is_noc_read()) return passed(NocCounter::ReadsReturned, transfer, known);
  const NocCounter acknowledged = transfer.act == Act::Increment ? NocCounter::AtomicsAcked : NocCounter::WritesAcked;
  if (!transfer.is_posted() && passed(acknowledged, transfer, known)) return true;
  if (transfer.is_landing()) return was_sighted(transfer, memory, clock);
  return passed(transfer.is_posted() ? NocCounter::PostedWritesSent : NocCounter::WritesSent, transfer, known) ||
         was_sighted(transfer, std::nullopt, clock);
}

bool Ordering::was_awaited(const Access& transfer) const {
  const auto has_seen_it = [&](const Watcher& one) { return one.latest.sent >= transfer.epoch; };
  return !transfer.is_noc_read() && std::ranges::any_of(watchers_of(transfer), has_seen_it);
}

std::optional<Ordering::Step> Ordering::handover_after(const Access& access, const VectorClock& clock) const {
  return harts_[access.spot.hart()].recent_handovers.first_in(access.epoch, clock[access.spot.hart()]);
}

std::optional<Ordering::Step> Ordering::barrier_after(const Access& access, Epoch until) const {
  return harts_[access.spot.hart()].recent_barriers.first_in(access.epoch, until);
}

}  // namespace tilesim
