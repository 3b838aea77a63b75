#include "sim/check/bounds.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

constexpr ByteRange kZeros{abi::kZerosBase, abi::kZerosBase + abi::kZerosSize};
constexpr ByteRange kArguments{abi::kArgumentsBase, abi::kControlEnd};

}  // namespace

std::string Bounds::describe(Spot spot, MemoryId memory, ByteRange range, bool is_write) const {
  return fmt::format("{} {} {}", facts_.name_of_spot(spot), is_write ? "writes" : "reads",
                     facts_.name_of_bytes(memory, range));
}

void Bounds::check(Spot spot, MemoryId memory, ByteRange range, bool is_write, std::uint64_t origin) {
  if (range.size() == 0) return;
  if (facts_.is_dram(memory)) return check_dram(spot, memory, range, is_write);
  const Allocation* meant = facts_.allocation_at(memory, origin);
  if (meant && meant->range.covers(range)) return;
  if (kSemaphoreArea.covers(range) || (!is_write && (kZeros.covers(range) || kArguments.covers(range)))) return;
  if (range.begin >= abi::kLocalBase) {
    return findings_.report(Rule::WildAccess, spot, [&] {
      return fmt::format(
          "{} is given {:#x}, the address of a variable; the NoC cannot reach private RAM, so use a circular buffer",
          facts_.name_of_spot(spot), range.begin);
    });
  }
  // The model reports what lies past the end of L1.
  if (std::cmp_less_equal(range.end, facts_.chip.l1.bytes)) report_l1(spot, memory, range, is_write, meant);
}

// A loop that keeps its stride and its pace across an allocation's end has overrun it; one that goes on to the next
// buffer on purpose stops to look that up.
void Bounds::check_departure(Spot spot, Walk& walk, const L1Access& access, std::uint64_t pause) {
  constexpr std::uint64_t kUnownedStretch = 4096;  // is reported once
  const MemoryId core = core_of(spot.hart());
  const ByteRange range = extent_of(access);
  const std::uint32_t stride = access.address - walk.address;
  const bool runs_on = (stride == walk.stride || stride == access.bytes) && walk.pauses & pause &&
                       facts_.allocation_at(core, walk.within.begin);
  check(spot, core, range, access.is_write, runs_on ? walk.within.begin : range.begin);
  const Allocation* owner = facts_.allocation_at(core, range.begin);
  const bool is_firmwares = std::cmp_less(range.begin, facts_.chip.l1.reserved_bytes);
  walk.within = owner ? owner->range : is_firmwares ? range : ByteRange::of(range.begin, kUnownedStretch);
  walk.pauses = 0;
}

void Bounds::report_l1(Spot spot, MemoryId core, ByteRange range, bool is_write, const Allocation* meant) {
  const auto access = [&] { return describe(spot, core, range, is_write); };
  if (std::cmp_less(range.begin, facts_.chip.l1.reserved_bytes)) {
    return findings_.report(Rule::WildAccess, spot, [&] {
      return fmt::format("{}, but L1 below {:#x} is the firmware's", access(), facts_.chip.l1.reserved_bytes);
    });
  }
  const std::vector<Allocation>& all = facts_.allocations(core);
  const auto victim =
      std::ranges::find_if(all, [&](const Allocation& one) { return &one != meant && one.range.overlaps(range); });
  findings_.report(victim == all.end() ? Rule::Unallocated : Rule::Overrun, spot, [&] {
    std::string how = "which starts outside every buffer and tensor";
    if (meant && range.end > meant->range.end) {
      how = fmt::format("which ends {} past the end of {}",
                        counted(static_cast<std::int64_t>(range.end - meant->range.end), "byte"), meant->name());
    } else if (meant) {
      how = fmt::format("which starts {} before {}",
                        counted(static_cast<std::int64_t>(meant->range.begin - range.begin), "byte"), meant->name());
    }
    return fmt::format("{}, {}{}", access(), how, victim == all.end() ? "" : " and reaches " + victim->name());
  });
}

void Bounds::check_dram(Spot spot, MemoryId bank, ByteRange range, bool is_write) {
  const Allocation* owner = facts_.allocation_at(bank, range.begin);
  if (owner && range.end <= owner->filled_end) return;
  if (owner && owner->range.covers(range) && facts_.page_at(*owner->tensor, bank, range.end - 1)) return;
  findings_.report(Rule::OutsideTensor, spot, [&] {
    const std::string access = describe(spot, bank, range, is_write);
    if (!owner) return access + ", outside every tensor";
    const PageLayout& layout = owner->tensor->layout;
    return fmt::format("{}, which goes past that tensor's {} of {} bytes", access, counted(layout.pages(), "page"),
                       layout.page_bytes);
  });
}

void Bounds::note_page_address(HartId hart, const TrapCall& call) {
  const std::uint32_t page = call.arguments[0], stride = call.arguments[1], base = call.arguments[2];
  const bool in_dram = call.arguments[3] != 0;
  const Allocation* owner = facts_.allocation_at(in_dram ? facts_.cores() : core_of(hart), base);
  stray_pages_[hart] = {};
  if (!owner || !owner->tensor || owner->tensor->spec.is_sharded() || page < owner->tensor->layout.pages()) return;
  // A kernel may cut a tensor into other pages than its own.
  const std::uint64_t address = base + page / owner->tensor->layout.banks * stride;
  if (stride == owner->tensor->layout.page_stride || !owner->range.contains(address))
    stray_pages_[hart] = {address, page, owner->tensor};
}

void Bounds::check_remote(Spot spot, MemoryId memory, ByteRange range, bool is_write) {
  const StrayPage& stray = stray_pages_[spot.hart()];
  if (!stray.tensor || !ByteRange::of(stray.address, stray.tensor->layout.page_stride).contains(range.begin)) {
    return check(spot, memory, range, is_write);
  }
  findings_.report(Rule::OutsideTensor, spot, [&] {
    return fmt::format("{} {} page {} of tensor '{}', which has {}", facts_.name_of_spot(spot),
                       is_write ? "writes" : "reads", stray.page, stray.tensor->name,
                       counted(stray.tensor->layout.pages(), "page"));
  });
}

void Bounds::check_argument(Spot spot, const HartView& hart, std::uint32_t address) {
  constexpr std::size_t kWord = sizeof(std::uint32_t);
  const abi::Firmware& firmware = hart.firmware();
  const ByteRange own = ByteRange::of(firmware.arguments, facts_.placement(spot.hart())->arguments.size() * kWord);
  const ByteRange common =
      ByteRange::of(firmware.common_arguments, facts_.kernel(spot.hart()).common_arguments.size() * kWord);
  if (own.contains(address) || common.contains(address)) return;
  const bool is_common = address >= common.begin;
  const ByteRange& list = is_common ? common : own;
  findings_.report(Rule::UnsetArgument, spot, [&] {
    return fmt::format("reads {}runtime argument {}, but was given {}", is_common ? "common " : "",
                       static_cast<std::int64_t>(address - list.begin) / std::int64_t{kWord}, list.size() / kWord);
  });
}

void Bounds::check_semaphore(Spot spot, MemoryId core, std::uint32_t address) {
  if (!kSemaphoreArea.contains(address)) return check(spot, core, ByteRange::of(address, sizeof(std::uint32_t)), true);
  const std::uint32_t id = (address - abi::kSemaphoreBase) / abi::kL1Alignment;
  if (facts_.has_semaphore(core, id)) return;
  findings_.report(Rule::SemaphoreMissing, spot, [&] {
    return fmt::format("{} uses semaphore {} of {}, where the launch has not set one up", facts_.name_of_spot(spot), id,
                       facts_.name_of_memory(core));
  });
}

}  // namespace tilesim
