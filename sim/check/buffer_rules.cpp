#include "sim/check/buffer_rules.hpp"

#include <algorithm>

namespace tilesim {
namespace {

using Side = BufferRules::Side;

std::int64_t pages_of(const CbLaunch& cb) { return cb.bytes / cb.page_bytes; }

std::uint32_t bytes_per_unit(Processor processor) { return processor <= Processor::Riscv1 ? 1 : abi::kL1Alignment; }

// The one that took the side's total to `total`, if it has come.
const Side::Handover* handover_reaching(const Side& side, std::int64_t total) {
  if (!side.handovers.empty() && side.handovers.front().total >= total) return &side.handovers.front();
  const auto found = std::ranges::lower_bound(side.handovers, total, {}, &Side::Handover::total);
  return found == side.handovers.end() ? nullptr : &*found;
}

}  // namespace

std::uint64_t cb_pointer(const HartView& hart, std::uint32_t cb, bool is_producer) {
  const abi::CbInterface& own = hart.firmware().cbs[cb];
  return std::uint64_t{is_producer ? own.fifo_wr_ptr : own.fifo_rd_ptr} * bytes_per_unit(hart.site.processor);
}

BufferRules::Buffer& BufferRules::buffer(MemoryId core, std::uint32_t cb) {
  std::unique_ptr<Buffer>& buffer = buffers_[core * abi::kCircularBuffers + cb];
  if (!buffer) buffer = std::make_unique<Buffer>();
  return *buffer;
}

void BufferRules::begin_request(const Spot& spot, bool is_producer, std::uint32_t index, std::uint32_t pages) {
  const CbLaunch* cb = facts_.cb(core_of(spot.hart), index);
  if (!cb) return;
  Buffer& both = buffer(core_of(spot.hart), index);
  (is_producer ? both.producer : both.consumer).latest = spot;
  if (!is_producer) note_wait(spot, index, both.consumer);
  if (pages > pages_of(*cb)) {
    findings_.report(Rule::CbTooSmall, spot, [&] {
      return fmt::format("asks for {} pages of CB {}, which has only {}", pages, index, pages_of(*cb));
    });
  }
  if (cb->page_bytes % bytes_per_unit(processor_of(spot.hart)) != 0) {
    findings_.report(Rule::CbPageSize, spot,
                     [&] { return fmt::format("uses CB {}, whose pages are {} bytes", index, cb->page_bytes); });
  }
}

void BufferRules::end_request(const Spot& spot, bool is_producer, std::uint32_t index, std::uint32_t pages) {
  const MemoryId core = core_of(spot.hart);
  Buffer& both = buffer(core, index);
  Side &own = is_producer ? both.producer : both.consumer, &other = is_producer ? both.consumer : both.producer;
  own.requested = std::max(own.requested, own.passed + pages);
  const std::int64_t needed = own.passed + pages - (is_producer ? pages_of(*facts_.cb(core, index)) : 0);
  if (const Side::Handover* handover = needed > 0 && pages > 0 ? handover_reaching(other, needed) : nullptr) {
    ordering_.acquire(spot.hart, handover->clock);
    own.assured = std::max(own.assured, handover->total);
  }
  if (is_producer) return;
  ordering_.set_holding(spot.hart, index, own.requested > own.passed);
  note_wait(spot, index, own);
}

// At both ends of a wait, since another's pop may keep it from ever ending.
void BufferRules::note_wait(const Spot& spot, std::uint32_t cb, Side& consumer) {
  check_alone(spot, cb, consumer.last_pass);
  consumer.last_request[processor_of(spot.hart)] = ordering_.begin(spot, Act::Load);
}

void BufferRules::pass(const Spot& spot, const HartView& hart, bool is_producer, std::uint32_t index,
                       std::uint32_t pages) {
  const CbLaunch* cb = facts_.cb(core_of(spot.hart), index);
  if (!cb || pages == 0) return;
  Buffer& both = buffer(core_of(spot.hart), index);
  Side &own = is_producer ? both.producer : both.consumer, &other = is_producer ? both.consumer : both.producer;
  check_straddle(spot, hart, is_producer, *cb, pages);
  check_count(spot, is_producer, *cb, pages);
  check_alone(spot, index, own.last_pass);
  check_alone(spot, index, own.last_request);

  own.passed += pages;
  if (!is_producer) ordering_.set_holding(spot.hart, index, own.requested > own.passed);
  own.latest = spot;
  own.last_pass[hart.site.processor] = ordering_.begin(spot, Act::Store);
  own.handovers.push_back({own.passed, ordering_.hand_over(spot), spot.hart});
  if (std::ssize(own.handovers) > pages_of(*cb) + 1) own.handovers.pop_front();
  const std::int64_t used = own.passed - (is_producer ? pages_of(*cb) : 0);
  while (!other.handovers.empty() && other.handovers.front().total <= used) other.handovers.pop_front();
}

void BufferRules::check_straddle(const Spot& spot, const HartView& hart, bool is_producer, const CbLaunch& cb,
                                 std::uint32_t pages) {
  const abi::CbInterface& own = hart.firmware().cbs[cb.index];
  const std::uint64_t pointer = is_producer ? own.fifo_wr_ptr : own.fifo_rd_ptr;
  if (pointer >= own.fifo_limit || pointer + std::uint64_t{pages} * own.fifo_page_size <= own.fifo_limit) return;
  findings_.report(Rule::CbStraddle, spot, [&] {
    return fmt::format("{} {} of CB {} with {} of its {} left before the end", is_producer ? "pushes" : "pops",
                       counted(pages, "page"), cb.index, (own.fifo_limit - pointer) / own.fifo_page_size, pages_of(cb));
  });
}

void BufferRules::check_count(const Spot& spot, bool is_producer, const CbLaunch& cb, std::uint32_t pages) {
  const MemoryId core = core_of(spot.hart);
  const Buffer& both = buffer(core, cb.index);
  const std::int64_t held = both.producer.passed - both.consumer.passed;
  if (is_producer) {
    if (held + pages <= pages_of(cb)) return;
    return findings_.report(Rule::CbCount, spot, [&] {
      return fmt::format("pushes {} into CB {}, which already holds {} of {}", counted(pages, "page"), cb.index, held,
                         pages_of(cb));
    });
  }
  const std::int64_t total = both.consumer.passed + pages;
  // A tensor's pages are there from the start, pushed or not.
  if (total <= both.consumer.assured || is_backed(core, cb)) return;
  const Side::Handover* push = handover_reaching(both.producer, total);
  if (push && ordering_.clock(spot.hart)[push->hart] >= push->clock[push->hart]) return;
  findings_.report(Rule::CbCount, spot, [&] {
    return fmt::format("pops {} of CB {}, but has waited for only {}", counted(pages, "page"), cb.index,
                       std::max<std::int64_t>(0, both.consumer.requested - both.consumer.passed));
  });
}

void BufferRules::check_alone(const Spot& spot, std::uint32_t cb, const ByProcessor<Access>& others) {
  for (const Access& other : others) {
    if (other.epoch == 0 || other.spot.hart == spot.hart || Ordering::has_begun(other, ordering_.clock(spot.hart)))
      continue;
    // A pop takes pages from under another's wait, whichever of the two is seen first.
    const Spot &culprit = other.writes() ? other.spot : spot, &victim = other.writes() ? spot : other.spot;
    findings_.report(Rule::CbShared, culprit,
                     [&] {
                       return fmt::format("{} and {} on {} use the same end of CB {}; nothing orders the two",
                                          facts_.name_of_spot(culprit), facts_.name_of_spot(victim),
                                          facts_.name_of_hart(victim.hart), cb);
                     },
                     {victim});
  }
}

void BufferRules::check_window(const Spot& spot, const HartView& hart, std::uint32_t index, ByteRange range) {
  const MemoryId core = core_of(spot.hart);
  const CbLaunch& cb = *facts_.cb(core, index);
  const bool is_producer = hart.site.processor == Processor::Pack;
  const Buffer& both = buffer(core, index);
  const Side& own = is_producer ? both.producer : both.consumer;
  const std::uint64_t pointer = cb_pointer(hart, index, is_producer);
  const std::int64_t window = own.requested - own.passed;
  // With no request at all, or a pointer that the kernel moves itself, only a race can show a fault.
  if (window <= 0 || range.end <= pointer + window * cb.page_bytes) return;
  if (pointer != cb.address + static_cast<std::uint64_t>(own.passed % pages_of(cb)) * cb.page_bytes ||
      is_backed(core, cb))
    return;
  const std::int64_t page = static_cast<std::int64_t>(range.end - 1 - pointer) / cb.page_bytes;
  const bool is_free = is_producer || own.passed + page < own.assured;
  findings_.report(is_free ? Rule::CbBeyondRequest : Rule::CbWindow, spot, [&] {
    return fmt::format("{} page {} of CB {}, but has {} only {}", is_producer ? "packs" : "unpacks", page, index,
                       is_producer ? "reserved" : "waited for", counted(window, "page"));
  });
}

void BufferRules::end_launch() {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const Buffer* both = buffers_[i].get();
    if (!both || both->producer.passed <= std::max(both->consumer.assured, both->consumer.passed)) continue;
    const MemoryId core = i / abi::kCircularBuffers;
    const CbLaunch& cb = *facts_.cb(core, i % abi::kCircularBuffers);
    if (is_backed(core, cb)) continue;
    // A constant, such as a scaler or a mask, is never popped, and some paths have no use for it.
    const bool is_stream = both->consumer.passed != 0;
    findings_.report(is_stream ? Rule::CbLeftover : Rule::CbUndrained, *both->producer.latest, [&] {
      return fmt::format("pushes {} into CB {} in all, but only {} are waited for",
                         counted(both->producer.passed, "page"), cb.index, both->consumer.requested);
    });
  }
}

}  // namespace tilesim
