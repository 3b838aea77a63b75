#include "sim/check/races.hpp"

#include <utility>

namespace tilesim {
namespace {

const char* verb_of(const Access& access) { return access.writes() ? "writes" : "reads"; }

bool is_remote(const Access& access) { return access.act == Act::ReadSource || access.is_landing(); }

// An inline write is a signal to processors and to other such writes, and data to all else.
bool signals_to(const Access& one, const Access& other) {
  const auto is_signal = [](const Access& access) { return access.is_landing() && access.flags & abi::kNocSemaphore; };
  return is_signal(one) && (is_signal(other) || other.act <= Act::Store);
}

// A barrier that someone might have taken for the right one, unlike a write barrier that happens to follow a read.
bool looks_like_its_barrier(abi::NocCounter counter, const Access& transfer) {
  return transfer.is_noc_read() == (counter == abi::NocCounter::ReadsReturned);
}

}  // namespace

// A later read of the same kind is never over before an earlier one, so it takes that one's place.
bool Races::History::add_read(Access access) {
  const auto is_like = [&](const Access& other) {
    return other.spot.hart() == access.spot.hart() && other.act == access.act && other.flags == access.flags;
  };
  Access* place = &read;
  if (read.epoch != 0 && !is_like(read)) {
    const auto like = std::ranges::find_if(more_reads, is_like);
    place = like == more_reads.end() ? &more_reads.emplace_back() : &*like;
  }
  return std::exchange(*place, access).spot != access.spot;
}

bool Races::Shortcut::put_off(Access access, ByteRange bytes) {
  // Histories take less room than reads that keep coming back.
  constexpr std::size_t kMostRepeats = 1 << 16;
  if (!backlog) {
    backlog = std::make_unique<std::deque<PutOff>>();
    uses.resize(range.size() / page_bytes);
  }
  if (backlog->size() > 2 * uses.size() + kMostRepeats) return false;
  const Use use = access.writes() ? Use::Written : Use::Read;
  for (std::uint64_t page = static_cast<std::uint32_t>(bytes.begin - range.begin) / page_bytes;
       range.begin + page * page_bytes < bytes.end; ++page) {
    const Use before = std::exchange(uses[page], use);
    if (before != Use::None && std::max(before, use) == Use::Written) return false;
  }
  backlog->push_back({access, static_cast<std::uint32_t>(bytes.begin), static_cast<std::uint32_t>(bytes.size())});
  return true;
}

std::vector<Races::Shortcut>& Races::shortcuts_of(MemoryId memory) {
  std::vector<Shortcut>& shortcuts = memories_[memory].shortcuts;
  if (!shortcuts.empty()) [[likely]]
    return shortcuts;
  for (const Allocation& one : facts_.allocations(memory)) {
    const std::int64_t page_bytes = one.tensor ? one.tensor->layout.page_stride : facts_.cb(memory, one.cb)->page_bytes;
    shortcuts.push_back({one.range, static_cast<std::uint32_t>(page_bytes), one.tensor != nullptr});
  }
  return shortcuts;
}

void Races::check(Access access, MemoryId memory, ByteRange range) {
  std::vector<Shortcut>& shortcuts = shortcuts_of(memory);
  const auto owner =
      std::ranges::upper_bound(shortcuts, range.begin, {}, [](const Shortcut& one) { return one.range.end; });
  if (owner != shortcuts.end() && owner->range.covers(range)) {
    if (!owner->is_open) return record(access, memory, range);
    if (owner->is_tensor ? owner->put_off(access, range) : record_pages(access, memory, range, *owner)) return;
  }
  close_shortcuts(memory, range);
  record(access, memory, range);
}

bool Races::record_pages(Access access, MemoryId memory, ByteRange range, Shortcut& buffer) {
  constexpr std::uint32_t kSmallestPage = 256;
  const std::uint32_t size = buffer.page_bytes, offset = range.begin - buffer.range.begin, bytes = range.size();
  if (size < kSmallestPage || offset % size != 0 || (bytes != size && bytes % size != 0)) return false;
  if (buffer.pages.empty()) buffer.pages.resize(buffer.range.size() / size);
  for (History* page = &buffer.pages[offset / size]; range.begin < range.end; range.begin += size, ++page) {
    if (!access.writes()) {
      read(access, memory, ByteRange::of(range.begin, size), *page);
      continue;
    }
    overwrite(access, memory, ByteRange::of(range.begin, size), *page);
    page->write = access;
    page->read = {};
    page->more_reads.clear();
  }
  return true;
}

void Races::close_shortcuts(MemoryId memory, ByteRange range) {
  for (Shortcut& shortcut : shortcuts_of(memory)) {
    if (!shortcut.is_open || !shortcut.range.overlaps(range)) continue;
    const Shortcut closed = std::exchange(shortcut, {.range = shortcut.range, .is_open = false});
    for (std::size_t i = 0; i < closed.pages.size(); ++i) {
      memories_[memory].histories.assign(ByteRange::of(closed.range.begin + i * closed.page_bytes, closed.page_bytes),
                                         closed.pages[i]);
    }
    if (!closed.backlog) continue;
    for (const auto& [access, address, bytes] : *closed.backlog) record(access, memory, ByteRange::of(address, bytes));
  }
}

// The reads since the last write have been compared with it, and so stand for it.
void Races::overwrite(Access access, MemoryId memory, ByteRange range, const History& history) {
  compare({history.read.epoch == 0 ? history.write : history.read, access, memory, range});
  for (const Access& earlier : history.more_reads) compare({earlier, access, memory, range});
}

void Races::record(Access access, MemoryId memory, ByteRange range) {
  RangeMap<History>& histories = memories_[memory].histories;
  if (!access.writes())
    return histories.edit(range, [&](ByteRange part, History& history) { read(access, memory, part, history); });
  if (range.size() == 0) return;
  histories.each(range, [&](ByteRange part, const History& history) { overwrite(access, memory, part, history); });
  // Rows that are gathered side by side become one piece.
  const auto* before = access.act == Act::ReadTarget && range.begin != 0 ? histories.find(range.begin - 1) : nullptr;
  if (before && before->value.read.epoch == 0 && ordering_.are_in_one_burst(before->value.write, access))
    range.begin = before->range.begin;
  histories.assign(range, {access});
}

std::vector<std::pair<ByteRange, Access>> Races::last_writes(MemoryId memory, ByteRange range) {
  close_shortcuts(memory, range);
  std::vector<std::pair<ByteRange, Access>> found;
  memories_[memory].histories.each(range, [&](ByteRange part, const History& history) {
    if (history.write.epoch != 0) found.emplace_back(part, history.write);
  });
  return found;
}

std::string Races::describe_later(const Race& race) const {
  Spot spot = race.later.spot;
  return fmt::format("{} on {} {} them", facts_.name_of_spot(spot), facts_.name_of_hart(spot.hart()),
                     verb_of(race.later));
}

void Races::report(Race race) {
  const auto& [earlier, later, memory, range] = race;
  // A transfer may overlap itself, as a loopback multicast onto its own source does.
  if (earlier.spot.hart() == later.spot.hart() && earlier.epoch == later.epoch) return;
  if (signals_to(earlier, later) || signals_to(later, earlier)) return;
  if (Ordering::has_begun(earlier, ordering_.clock(later.spot.hart()))) return report_unfinished_transfer(race);

  const Allocation* owner = facts_.allocation_at(memory, range.begin);
  const bool is_window =
      owner && !owner->tensor && !is_remote(earlier) && !is_remote(later) && earlier.writes() != later.writes();
  // The same two lines race both ways round, so the finding stands at the writer's, unless the reader has no pages.
  const bool blames_reader = is_window && !(later.writes() ? earlier : later).holds_pages;
  const bool later_is_writer = later.writes() && (!earlier.writes() || later.spot.pc() >= earlier.spot.pc());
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
  const bool crosses_cores = core_of(transfer.spot.hart()) != core_of(later.spot.hart());
  if (transfer.is_landing() && crosses_cores) return Rule::SignalOvertakesData;
  if (barrier && looks_like_its_barrier(barrier->counter, transfer)) return Rule::WrongBarrier;
  if (transfer.is_landing()) return Rule::WriteBeforeBarrier;
  if (!transfer.is_noc_read()) return Rule::SourceReused;
  const bool repeats_itself = later.spot.hart() == transfer.spot.hart() &&
                              facts_.locate(later.spot).where.line == facts_.locate(transfer.spot).where.line &&
                              later.act == transfer.act;
  return repeats_itself ? Rule::OverlappingReads : Rule::ReadBeforeBarrier;
}

// The finding stands where the barrier is missing: at the call that let the other access go ahead, or at that access.
void Races::report_unfinished_transfer(const Race& race) {
  const Access& transfer = race.earlier;
  const VectorClock& clock = ordering_.clock(race.later.spot.hart());
  const bool is_own = transfer.spot.hart() == race.later.spot.hart();
  const std::optional<Ordering::Step> handover = is_own ? std::nullopt : ordering_.handover_after(transfer, clock);
  const std::optional<Ordering::Step> barrier =
      ordering_.barrier_after(transfer, handover ? handover->epoch : clock[transfer.spot.hart()]);
  Spot spot = handover ? handover->spot : is_own ? race.later.spot : transfer.spot;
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
