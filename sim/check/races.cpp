#include "sim/check/races.hpp"

namespace tilesim {
namespace {

constexpr std::uint64_t kBlockBytes = 16 << 10;

const char* verb_of(const Access& access) { return access.writes() ? "writes" : "reads"; }

bool is_remote(const Access& access) { return access.act == Act::ReadSource || access.is_landing(); }

// A barrier that someone might have taken for the right one, unlike a write barrier that happens to follow a read.
bool looks_like_its_barrier(abi::NocCounter counter, const Access& transfer) {
  return transfer.is_noc_read() == (counter == abi::NocCounter::ReadsReturned);
}

}  // namespace

// A later read of the same kind is never over before an earlier one, so it takes that one's place.
void Races::History::add_read(const Access& access) {
  const auto is_like = [&](const Access& other) {
    return other.spot.hart == access.spot.hart && other.act == access.act && other.flags == access.flags;
  };
  if (read.epoch == 0 || is_like(read)) {
    read = access;
  } else if (const auto like = std::ranges::find_if(more_reads, is_like); like != more_reads.end()) {
    *like = access;
  } else {
    more_reads.push_back(access);
  }
}

void Races::check(const Access& access, MemoryId memory, ByteRange range) {
  if (!facts_.is_dram(memory) || !put_off(access, memory, range)) record(access, memory, range);
}

// Reads cannot race with each other, and most tensors that a launch reads it never writes.
bool Races::put_off(const Access& access, MemoryId bank, ByteRange range) {
  constexpr std::size_t kMostReads = 1 << 22;
  const Allocation* tensor = facts_.allocation_at(bank, range.begin);
  if (!tensor) return false;
  std::optional<std::deque<Read>>& reads = unwritten_[tensor - facts_.allocations(bank).data()];
  if (!reads) return false;
  if (!access.writes() && reads->size() < kMostReads) {
    reads->push_back({access, bank, range});
    return true;
  }
  for (const Read& read : *reads) record(read.access, read.bank, read.range);
  reads.reset();
  return false;
}

void Races::record(const Access& access, MemoryId memory, ByteRange range) {
  std::vector<RangeMap<History>>& blocks = memories_[memory];
  for (std::uint64_t begin = range.begin; begin < range.end;) {
    const std::size_t block = begin / kBlockBytes;
    const std::uint64_t end = std::min(range.end, (block + 1) * kBlockBytes);
    if (block >= blocks.size()) blocks.resize(block + 1);
    record_in(blocks[block], access, memory, {begin, end});
    begin = end;
  }
}

void Races::record_in(RangeMap<History>& histories, const Access& access, MemoryId memory, ByteRange range) {
  const VectorClock& clock = ordering_.clock(access.spot.hart);
  const bool writes = access.writes();
  const std::size_t pieces = histories.edit(range, [&](ByteRange part, History& history) {
    const auto compare = [&](const Access& earlier) {
      if (earlier.epoch != 0 && !ordering_.precedes(earlier, access, memory, clock))
        report({earlier, access, memory, part});
    };
    compare(history.write);
    if (!writes) return history.add_read(access);
    compare(history.read);
    std::ranges::for_each(history.more_reads, compare);
    history.write = access;
    history.read = {};
    history.more_reads.clear();
  });
  if (writes && pieces > 1) histories.assign(range, {access});
}

std::optional<Access> Races::last_write(MemoryId memory, std::uint64_t address) const {
  std::optional<Access> found;
  if (address / kBlockBytes >= memories_[memory].size()) return found;
  memories_[memory][address / kBlockBytes].each(ByteRange::of(address, 1), [&](ByteRange, const History& history) {
    if (history.write.epoch != 0) found = history.write;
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
