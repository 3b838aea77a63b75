#include "sim/check/buffer_rules.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tilesim {

const BufferRules::Side::Handover* BufferRules::Side::handover_reaching(std::int64_t total) const {
  if (!handovers.empty() && handovers.front().total >= total) return &handovers.front();
  const auto indices = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(handovers.size()));
  const auto found = std::ranges::partition_point(indices, [&](std::uint32_t i) { return handovers[i].total < total; });
  return found == indices.end() ? nullptr : &handovers[*found];
}

BufferRules::BufferRules(const LaunchFacts& facts, Ordering& ordering, Findings& findings)
    : facts_(facts), ordering_(ordering), findings_(findings), buffers_(facts.cores() * abi::kCircularBuffers) {
  for (const CoreLaunch& launch : facts.launch.cores) {
    const MemoryId core = facts.core_at(launch.core);
    for (const CbLaunch& cb : launch.cbs) {
      buffers_[core * abi::kCircularBuffers + cb.index] = std::make_unique<Buffer>(
          Buffer{cb, cb.bytes / cb.page_bytes, facts.allocation_at(core, cb.address)->tensor != nullptr});
    }
  }
}

void BufferRules::begin_request(Spot spot, bool is_producer, std::uint32_t index, std::uint32_t pages) {
  Buffer* buffer = find(core_of(spot.hart()), index);
  if (!buffer) return;
  (is_producer ? buffer->producer : buffer->consumer).latest = spot;
  if (!is_producer) note_wait(spot, *buffer);
  if (pages > buffer->pages) {
    findings_.report(Rule::CbTooSmall, spot, [&] {
      return fmt::format("asks for {} pages of CB {}, which has only {}", pages, index, buffer->pages);
    });
  }
  if (buffer->cb.page_bytes % abi::kL1Alignment != 0 && processor_of(spot.hart()) > Processor::Riscv1) {
    findings_.report(Rule::CbPageSize, spot,
                     [&] { return fmt::format("uses CB {}, whose pages are {} bytes", index, buffer->cb.page_bytes); });
  }
}

void BufferRules::end_request(Spot spot, bool is_producer, std::uint32_t index, std::uint32_t pages) {
  Buffer& both = *find(core_of(spot.hart()), index);
  Side &own = is_producer ? both.producer : both.consumer, &other = is_producer ? both.consumer : both.producer;
  own.requested = std::max(own.requested, own.passed + pages);
  const std::int64_t needed = own.passed + pages - (is_producer ? both.pages : 0);
  if (const Side::Handover* handover = needed > 0 && pages > 0 ? other.handover_reaching(needed) : nullptr) {
    ordering_.acquire(spot.hart(), handover->clock);
    own.assured = std::max(own.assured, handover->total);
  }
  if (is_producer) return;
  ordering_.set_holding(spot.hart(), index, own.requested > own.passed);
  note_wait(spot, both);
}

bool BufferRules::joins_others(Spot spot, Side& side) {
  const std::uint32_t bit = 1U << static_cast<int>(processor_of(spot.hart()));
  side.users |= bit;
  return side.users != bit;
}

// At both ends of a wait, since another's pop may keep it from ever ending.
void BufferRules::note_wait(Spot spot, Buffer& buffer) {
  Side& consumer = buffer.consumer;
  if (joins_others(spot, consumer)) check_alone(spot, buffer.cb.index, consumer, &Side::Use::last_pass);
  consumer.uses[processor_of(spot.hart())].last_request = ordering_.begin(spot, Act::Load);
}

void BufferRules::pass(Spot spot, const HartView& hart, bool is_producer, std::uint32_t index, std::uint32_t pages) {
  Buffer* both = find(core_of(spot.hart()), index);
  if (!both || pages == 0) return;
  Side &own = is_producer ? both->producer : both->consumer, &other = is_producer ? both->consumer : both->producer;
  check_straddle(spot, hart, is_producer, *both, pages);
  check_count(spot, is_producer, *both, pages);
  if (joins_others(spot, own)) {
    check_alone(spot, index, own, &Side::Use::last_pass);
    check_alone(spot, index, own, &Side::Use::last_request);
  }

  own.passed += pages;
  if (!is_producer) ordering_.set_holding(spot.hart(), index, own.requested > own.passed);
  own.latest = spot;
  own.uses[hart.site.processor].last_pass = ordering_.begin(spot, Act::Store);
  if (std::cmp_greater(own.handovers.size(), both->pages)) own.handovers.pop_front();
  Side::Handover& handover = own.handovers.emplace_back();
  handover.total = own.passed;
  handover.clock = ordering_.hand_over(spot);
  handover.hart = spot.hart();
  const std::int64_t used = own.passed - (is_producer ? both->pages : 0);
  while (!other.handovers.empty() && other.handovers.front().total <= used) other.handovers.pop_front();
}

void BufferRules::check_straddle(Spot spot, const HartView& hart, bool is_producer, const Buffer& buffer,
                                 std::uint32_t pages) {
  const CbLaunch& cb = buffer.cb;
  const abi::CbInterface& own = hart.firmware().cbs[cb.index];
  const std::uint64_t pointer = is_producer ? own.fifo_wr_ptr : own.fifo_rd_ptr;
  if (pointer >= own.fifo_limit || pointer + std::uint64_t{pages} * own.fifo_page_size <= own.fifo_limit) return;
  findings_.report(Rule::CbStraddle, spot, [&] {
    return fmt::format("{} {} of CB {} with {} of its {} left before the end", is_producer ? "pushes" : "pops",
                       counted(pages, "page"), cb.index, (own.fifo_limit - pointer) / own.fifo_page_size, buffer.pages);
  });
}

void BufferRules::check_count(Spot spot, bool is_producer, const Buffer& both, std::uint32_t pages) {
  const CbLaunch& cb = both.cb;
  const std::int64_t held = both.producer.passed - both.consumer.passed;
  if (is_producer) {
    if (held + pages <= both.pages) return;
    return findings_.report(Rule::CbCount, spot, [&] {
      return fmt::format("pushes {} into CB {}, which already holds {} of {}", counted(pages, "page"), cb.index, held,
                         both.pages);
    });
  }
  const std::int64_t total = both.consumer.passed + pages;
  // A tensor's pages are there from the start, pushed or not.
  if (total <= both.consumer.assured || both.is_backed) return;
  const Side::Handover* push = both.producer.handover_reaching(total);
  if (push && ordering_.clock(spot.hart())[push->hart] >= push->clock[push->hart]) return;
  findings_.report(Rule::CbCount, spot, [&] {
    return fmt::format("pops {} of CB {}, but has waited for only {}", counted(pages, "page"), cb.index,
                       std::max<std::int64_t>(0, both.consumer.requested - both.consumer.passed));
  });
}

void BufferRules::check_alone(Spot spot, std::uint32_t cb, const Side& side, Access Side::Use::* call) {
  for (const Side::Use& use : side.uses) {
    const Access& other = use.*call;
    if (other.epoch == 0 || other.spot.hart() == spot.hart() ||
        Ordering::has_begun(other, ordering_.clock(spot.hart())))
      continue;
    // A pop takes pages from under another's wait, whichever of the two is seen first.
    const Spot &culprit = other.writes() ? other.spot : spot, &victim = other.writes() ? spot : other.spot;
    findings_.report(Rule::CbShared, culprit,
                     [&] {
                       return fmt::format("{} and {} on {} use the same end of CB {}; nothing orders the two",
                                          facts_.name_of_spot(culprit), facts_.name_of_spot(victim),
                                          facts_.name_of_hart(victim.hart()), cb);
                     },
                     {victim});
  }
}

void BufferRules::check_window(Spot spot, const Buffer& both, std::uint64_t pointer, ByteRange range) {
  const CbLaunch& cb = both.cb;
  const bool is_producer = processor_of(spot.hart()) == Processor::Pack;
  const Side& own = is_producer ? both.producer : both.consumer;
  const std::int64_t window = own.requested - own.passed;
  // With no request at all, or a pointer that the kernel moves itself, only a race can show a fault.
  if (window <= 0 || range.end <= pointer + window * cb.page_bytes) return;
  if (pointer != cb.address + static_cast<std::uint64_t>(own.passed % both.pages) * cb.page_bytes || both.is_backed)
    return;
  const std::int64_t page = static_cast<std::int64_t>(range.end - 1 - pointer) / cb.page_bytes;
  const bool is_free = is_producer || own.passed + page < own.assured;
  findings_.report(is_free ? Rule::CbBeyondRequest : Rule::CbWindow, spot, [&] {
    return fmt::format("{} page {} of CB {}, but has {} only {}", is_producer ? "packs" : "unpacks", page, cb.index,
                       is_producer ? "reserved" : "waited for", counted(window, "page"));
  });
}

void BufferRules::end_launch() {
  for (const std::unique_ptr<Buffer>& both : buffers_) {
    if (!both || both->is_backed || both->producer.passed <= std::max(both->consumer.assured, both->consumer.passed))
      continue;
    // A constant, such as a scaler or a mask, is never popped, and some paths have no use for it.
    const bool is_stream = both->consumer.passed != 0;
    findings_.report(is_stream ? Rule::CbLeftover : Rule::CbUndrained, *both->producer.latest, [&] {
      return fmt::format("pushes {} into CB {} in all, but only {} are waited for",
                         counted(both->producer.passed, "page"), both->cb.index, both->consumer.requested);
    });
  }
}

}  // namespace tilesim
