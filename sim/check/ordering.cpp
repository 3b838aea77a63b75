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

bool has_epoch_in(const std::vector<Epoch>& rising, Epoch after, Epoch until) {
  constexpr std::ptrdiff_t kRecent = 8;  // most accesses that are still remembered are
  const bool is_recent = std::ssize(rising) > kRecent && rising.end()[-kRecent] < after;
  const auto first = std::upper_bound(is_recent ? rising.end() - kRecent : rising.begin(), rising.end(), after);
  return first != rising.end() && *first <= until;
}

}  // namespace

void Ordering::Steps::add(const Step& step) {
  constexpr std::size_t kKept = 32;
  if (ring_.size() < kKept) ring_.emplace_back();
  ring_[added_++ % kKept] = step;
}

std::optional<Ordering::Step> Ordering::Steps::first_in(Epoch from, Epoch to) const {
  std::optional<Step> first;
  for (const Step& step : ring_) {
    if (step.epoch > from && step.epoch <= to && (!first || step.epoch < first->epoch)) first = step;
  }
  return first;
}

Ordering::Ordering(const LaunchFacts& facts) : harts_(facts.harts()) {
  for (HartId hart = 0; hart < harts_.size(); ++hart) harts_[hart].clock = {core_of(hart), facts.harts()};
}

const VectorClock& Ordering::hand_over(const Spot& spot) {
  Hart& hart = harts_[spot.hart];
  hart.recent_handovers.add({spot, ++hart.clock.own(spot.hart)});
  return hart.clock;
}

void Ordering::pass_barrier(const Spot& spot, NocCounter counter, std::uint32_t flags) {
  Hart& hart = harts_[spot.hart];
  const Epoch now = ++hart.clock.own(spot.hart);
  hart.barriers.resize(kBarrierKinds);
  hart.barriers[barrier_index(counter, flags)].push_back(now);
  hart.recent_barriers.add({spot, now, counter});
}

void Ordering::see_landing(HartId hart, const Access& signal, MemoryId memory) {
  std::vector<Watcher>& watchers = lanes_[signal.lane()];
  auto own =
      std::ranges::find_if(watchers, [&](const Watcher& one) { return one.hart == hart && one.memory == memory; });
  if (own == watchers.end()) own = watchers.insert(own, {hart, memory});
  if (!own->sightings.empty() && own->sightings.back().sent >= signal.epoch) return;
  own->sightings.push_back({signal.epoch, ++harts_[hart].clock.own(hart)});
}

bool Ordering::passed(NocCounter counter, const Access& transfer, Epoch known) const {
  const std::vector<std::vector<Epoch>>& barriers = harts_[transfer.spot.hart].barriers;
  return !barriers.empty() && (has_epoch_in(barriers[barrier_index(counter, transfer.noc())], transfer.epoch, known) ||
                               has_epoch_in(barriers[barrier_index(counter, transfer.flags | abi::kNocByTransaction)],
                                            transfer.epoch, known));
}

bool Ordering::was_sighted(const Access& transfer, std::optional<MemoryId> memory, const VectorClock& clock) const {
  const auto lane = lanes_.find(transfer.lane());
  return lane != lanes_.end() && std::ranges::any_of(lane->second, [&](const Watcher& watcher) {
           if (memory && watcher.memory != *memory) return false;
           // The latest one usually settles it.
           const Sighting& latest = watcher.sightings.back();
           if (latest.sent < transfer.epoch || latest.seen <= clock[watcher.hart]) return latest.sent >= transfer.epoch;
           const auto first = std::ranges::lower_bound(watcher.sightings, transfer.epoch, {}, &Sighting::sent);
           return first != watcher.sightings.end() && first->seen <= clock[watcher.hart];
         });
}

bool Ordering::has_witness(const Access& transfer, MemoryId memory, const VectorClock& clock) const {
  const Epoch known = clock[transfer.spot.hart];
  if (transfer.is_noc_read()) return passed(NocCounter::ReadsReturned, transfer, known);
  const NocCounter acknowledged = transfer.act == Act::Increment ? NocCounter::AtomicsAcked : NocCounter::WritesAcked;
  if (!transfer.is_posted() && passed(acknowledged, transfer, known)) return true;
  if (transfer.is_landing()) return was_sighted(transfer, memory, clock);
  return passed(transfer.is_posted() ? NocCounter::PostedWritesSent : NocCounter::WritesSent, transfer, known) ||
         was_sighted(transfer, std::nullopt, clock);
}

bool Ordering::was_awaited(const Access& transfer) const {
  const auto lane = lanes_.find(transfer.lane());
  return !transfer.is_noc_read() && lane != lanes_.end() && std::ranges::any_of(lane->second, [&](const Watcher& one) {
    return one.sightings.back().sent >= transfer.epoch;
  });
}

std::optional<Ordering::Step> Ordering::handover_after(const Access& access, const VectorClock& clock) const {
  return harts_[access.spot.hart].recent_handovers.first_in(access.epoch, clock[access.spot.hart]);
}

std::optional<Ordering::Step> Ordering::barrier_after(const Access& access, Epoch until) const {
  return harts_[access.spot.hart].recent_barriers.first_in(access.epoch, until);
}

}  // namespace tilesim
