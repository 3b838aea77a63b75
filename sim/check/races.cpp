#include "sim/check/races.hpp"

#include <utility>

namespace tilesim {
namespace {

const char* verb_of(const Access& access) { return access.writes() ? "writes" : "reads"; }

bool is_remote(const Access& access) { return access.act == Act::ReadSource || access.is_landing(); }

// A barrier that someone might have taken for the right one, unlike a write barrier that happens to follow a read.
bool looks_like_its_barrier(abi::NocCounter counter, const Access& transfer) {
  return transfer.is_noc_read() == (counter == abi::NocCounter::ReadsReturned);
}

}  // namespace

// A later read of the same kind is never over before an earlier one, so it takes that one's place.
bool Races::History::add_read(const Access& access) {
  const auto is_like = [&](const Access& other) {
    return other.spot.hart == access.spot.hart && other.act == access.act && other.flags == access.flags;
  };
  Access* place = &read;
  if (read.epoch != 0 && !is_like(read)) {
    const auto like = std::ranges::find_if(more_reads, is_like);
    place = like == more_reads.end() ? &more_reads.emplace_back() : &*like;
  }
  return std::exchange(*place, access).spot != access.spot;
}

bool Races::Backlog::admit(const Access& access, ByteRange range, const Allocation& tensor) {
  // Histories take less room than reads that keep coming back.
  constexpr std::size_t kMostRepeats = 1 << 16;
  if (entries.size() > 2 * pages.size() + kMostRepeats) return false;
  const auto stride = static_cast<std::uint32_t>(tensor.tensor->layout.page_stride);
  const Page use = access.writes() ? Page::Written : Page::Read;
  for (std::uint64_t page = static_cast<std::uint32_t>(range.begin - tensor.range.begin) / stride;
       tensor.range.begin + page * stride < range.end; ++page) {
    const Page before = std::exchange(pages[page], use);
    if (before != Page::Untouched && std::max(before, use) == Page::Written) return false;
  }
  entries.push_back({access, static_cast<std::uint32_t>(range.begin), static_cast<std::uint32_t>(range.size())});
  return true;
}

Races::Backlog& Races::backlog_of(MemoryId memory, const Allocation& tensor) {
  const std::vector<Allocation>& all = facts_.allocations(memory);
  std::vector<std::unique_ptr<Backlog>>& backlogs = memories_[memory].backlogs;
  if (backlogs.empty()) backlogs.resize(all.size());
  std::unique_ptr<Backlog>& backlog = backlogs[&tensor - all.data()];
  if (!backlog) {
    backlog = std::make_unique<Backlog>();
    backlog->pages.resize(tensor.range.size() / tensor.tensor->layout.page_stride);
  }
  return *backlog;
}

bool Races::put_off(const Access& access, MemoryId memory, ByteRange range) {
  if (const Allocation* owner = facts_.allocation_at(memory, range.begin); owner && owner->range.covers(range)) {
    if (!owner->tensor) return false;
    Backlog& backlog = backlog_of(memory, *owner);
    if (backlog.is_closed) return false;
    if (backlog.admit(access, range, *owner)) return true;
  }
  close_backlogs(memory, range);
  return false;
}

void Races::close_backlogs(MemoryId memory, ByteRange range) {
  for (const Allocation& allocation : facts_.allocations(memory)) {
    if (!allocation.tensor || !allocation.range.overlaps(range)) continue;
    Backlog& backlog = backlog_of(memory, allocation);
    for (const Backlog::Entry& entry : backlog.entries)
      record(entry.access, memory, ByteRange::of(entry.address, entry.bytes));
    backlog = {.is_closed = true};
  }
}

void Races::record(const Access& access, MemoryId memory, ByteRange range) {
  RangeMap<History>& histories = memories_[memory].histories;
  const VectorClock& clock = ordering_.clock(access.spot.hart);
  const auto compare = [&](const Access& earlier, ByteRange part) {
    if (earlier.epoch != 0 && !ordering_.precedes(earlier, access, memory, clock))
      report({earlier, access, memory, part});
  };
  const auto read = [&](ByteRange part, History& history) {
    if (history.add_read(access)) compare(history.write, part);
  };
  const auto overwrite = [&](ByteRange part, const History& history) {
    compare(history.write, part);
    compare(history.read, part);
    for (const Access& earlier : history.more_reads) compare(earlier, part);
  };
  History* const same = histories.find(range);
  if (!access.writes()) return same ? read(range, *same) : histories.edit(range, read);
  if (same) {
    overwrite(range, *same);
    same->write = access;
    same->read = {};
    same->more_reads.clear();
  } else if (range.size() != 0) {
    histories.each(range, overwrite);
    histories.assign(range, {access});
  }
}

std::vector<std::pair<ByteRange, Access>> Races::last_writes(MemoryId memory, ByteRange range) {
  close_backlogs(memory, range);
  std::vector<std::pair<ByteRange, Access>> found;
  memories_[memory].histories.each(range, [&](ByteRange part, const History& history) {
    if (history.write.epoch != 0) found.emplace_back(part, history.write);
  });
  return found;
}

std::string Races::describe_later(const Race& race) const {
  const Spot& spot = race.later.spot;
  return fmt::format("{} on {} {} them", facts_.name_of_spot(spot), facts_.name_of_hart(spot.hart),
                     verb_of(race.later));
}

void Races::report(const Race& race) {
  const auto& [earlier, later, memory, range] = race;
  // A transfer may overlap itself, as a loopback multicast onto its own source does.
  if (earlier.spot.hart == later.spot.hart && earlier.epoch == later.epoch) return;
  if (Ordering::has_begun(earlier, ordering_.clock(later.spot.hart))) return report_unfinished_transfer(race);

  const Allocation* owner = facts_.allocation_at(memory, range.begin);
  const bool is_window =
      owner && !owner->tensor && !is_remote(earlier) && !is_remote(later) && earlier.writes() != later.writes();
  // The same two lines race both ways round, so the finding stands at the writer's, unless the reader has no pages.
  const bool blames_reader = is_window && !(later.writes() ? earlier : later).holds_pages;
  const bool later_is_writer = later.writes() && (!earlier.writes() || later.spot.pc >= earlier.spot.pc);
  const bool blames_later = later_is_writer != blames_reader;
  const Race ordered = blames_later ? Race{later, earlier, memory, range} : race;
  findings_.report(is_window ? Rule::CbWindow : Rule::DataRace, ordered.earlier.spot,
                   [&] {
                     return fmt::format("{} {} {}, and {}; nothing orders the two",
                                        facts_.name_of_spot(ordered.earlier.spot), verb_of(ordered.earlier),
                                        facts_.name_of_bytes(race.memory, race.range), describe_later(ordered));
                   },
                   {ordered.later.spot});
}

Rule Races::rule_for_unfinished(const Race& race, const std::optional<Ordering::Step>& barrier) const {
  const auto& [transfer, later, memory, range] = race;
  const bool crosses_cores = core_of(transfer.spot.hart) != core_of(later.spot.hart);
  if (transfer.is_landing() && crosses_cores) return Rule::SignalOvertakesData;
  if (barrier && looks_like_its_barrier(barrier->counter, transfer)) return Rule::WrongBarrier;
  if (transfer.is_landing()) return Rule::WriteBeforeBarrier;
  if (!transfer.is_noc_read()) return Rule::SourceReused;
  const bool repeats_itself = later.spot.hart == transfer.spot.hart &&
                              facts_.locate(later.spot).where.line == facts_.locate(transfer.spot).where.line &&
                              later.act == transfer.act;
  return repeats_itself ? Rule::OverlappingReads : Rule::ReadBeforeBarrier;
}

// The finding stands where the barrier is missing: at the call that let the other access go ahead, or at that access.
void Races::report_unfinished_transfer(const Race& race) {
  const Access& transfer = race.earlier;
  const VectorClock& clock = ordering_.clock(race.later.spot.hart);
  const bool is_own = transfer.spot.hart == race.later.spot.hart;
  const std::optional<Ordering::Step> handover = is_own ? std::nullopt : ordering_.handover_after(transfer, clock);
  const std::optional<Ordering::Step> barrier =
      ordering_.barrier_after(transfer, handover ? handover->epoch : clock[transfer.spot.hart]);
  const Spot& spot = handover ? handover->spot : is_own ? race.later.spot : transfer.spot;
  findings_.report(rule_for_unfinished(race, barrier), spot,
                   [&] {
                     std::string text =
                         fmt::format("{} may still be {} {} (NoC {}, channel {}{}) when {}",
                                     facts_.name_of_spot(transfer.spot), transfer.writes() ? "writing" : "reading",
                                     facts_.name_of_bytes(race.memory, race.range), transfer.noc(), transfer.channel(),
                                     transfer.is_posted() ? ", posted" : "", describe_later(race));
                     if (handover) text += fmt::format("; {} lets that happen", facts_.name_of_spot(handover->spot));
                     if (barrier) text += fmt::format("; {} does not wait for it", facts_.name_of_spot(barrier->spot));
                     return text;
                   },
                   {transfer.spot, race.later.spot});
}

}  // namespace tilesim
