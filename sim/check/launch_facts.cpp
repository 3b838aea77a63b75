#include "sim/check/launch_facts.hpp"

#include <algorithm>
#include <filesystem>

#include "sim/check/code_paths.hpp"

namespace tilesim {
namespace {

// Aliases and views share their first address; the longest stands for them all.
void put_in_order(std::vector<Allocation>& allocations) {
  std::ranges::stable_sort(allocations, {},
                           [](const Allocation& one) { return std::pair(one.range.begin, ~one.range.end); });
  const auto repeats = std::ranges::unique(allocations, {}, [](const Allocation& one) { return one.range.begin; });
  allocations.erase(repeats.begin(), repeats.end());
}

bool is_between(int value, int one, int other) {
  return std::min(one, other) <= value && value <= std::max(one, other);
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Allocation::name() const {
  return tensor ? fmt::format("tensor '{}'", tensor->name) : fmt::format("CB {}", cb);
}

LaunchFacts::LaunchFacts(const Launch& launch, const ChipConfig& chip, const std::vector<const DeviceTensor*>& tensors,
                         Locator locator)
    : launch(launch),
      chip(chip),
      columns_(chip.floorplan.tensix_x.size()),
      core_count_(columns_ * chip.floorplan.tensix_y.size()),
      cores_(core_count_),
      placements_(harts()),
      memories_by_router_(chip.floorplan.routers.x * chip.floorplan.routers.y),
      locator_(std::move(locator)) {
  const Floorplan& plan = chip.floorplan;
  for (MemoryId memory = 0; memory < memories(); ++memory) {
    const Coord router = is_dram(memory) ? plan.dram_banks[memory - cores()] : plan.router_of(coord_of(memory));
    memories_by_router_[router.y * plan.routers.x + router.x] = memory;
  }
  std::vector<Allocation> l1_tensors;
  for (const DeviceTensor* tensor : tensors) {
    const PageLayout& layout = tensor->layout;
    Allocation allocation{ByteRange::of(tensor->address, layout.bank_bytes()), tensor};
    allocation.filled_end = tensor->address + layout.pages() / layout.banks * layout.page_stride;
    if (allocation.range.size() != 0)
      (tensor->spec.memory == Memory::Dram ? dram_tensors_ : l1_tensors).push_back(allocation);
  }
  put_in_order(dram_tensors_);
  put_in_order(l1_tensors);
  for (Core& core : cores_) core.allocations = l1_tensors;
  for (const CoreLaunch& core : launch.cores) add_core(core);
}

void LaunchFacts::add_core(const CoreLaunch& core) {
  const MemoryId id = core_at(core.core);
  Core& own = cores_[id];
  own.launch = &core;
  for (const SemaphoreLaunch& semaphore : core.semaphores) own.semaphores |= 1U << semaphore.id;
  for (const CbLaunch& cb : core.cbs) {
    own.cbs[cb.index] = &cb;
    own.allocations.push_back({ByteRange::of(cb.address, cb.bytes), nullptr, cb.index});
  }
  put_in_order(own.allocations);
  for (const CoreLaunch::Kernel& kernel : core.kernels) {
    for (std::uint32_t processor = 0; processor < abi::kProcessors; ++processor) {
      if (launch.kernels[kernel.index].images[processor]) placements_[id * abi::kProcessors + processor] = &kernel;
    }
  }
}

void LaunchFacts::add_receivers(MemoryId sender, Coord corner, Coord other_corner, std::uint32_t flags,
                                std::vector<MemoryId>& receivers) const {
  const Floorplan& plan = chip.floorplan;
  for (int y = 0; y < std::ssize(plan.tensix_y); ++y) {
    if (!is_between(plan.tensix_y[y], corner.y, other_corner.y)) continue;
    for (int x = 0; x < std::ssize(plan.tensix_x); ++x) {
      const MemoryId core = core_at({x, y});
      if (is_between(plan.tensix_x[x], corner.x, other_corner.x) && (core != sender || flags & abi::kNocLoopback))
        receivers.push_back(core);
    }
  }
}

std::optional<std::int64_t> LaunchFacts::page_at(const DeviceTensor& tensor, MemoryId memory,
                                                 std::uint64_t address) const {
  const PageLayout& layout = tensor.layout;
  const std::int64_t bank =
      is_dram(memory) ? memory - cores() : std::ranges::find(layout.cores, coord_of(memory)) - layout.cores.begin();
  const std::int64_t place = static_cast<std::int64_t>(address - tensor.address) / layout.page_stride;
  if (bank >= layout.banks) return std::nullopt;
  std::int64_t page = place * layout.banks + bank;
  if (layout.shard_rows != 0) {
    const std::int64_t row = bank / layout.shards_across() * layout.shard_rows + place / layout.shard_columns;
    const std::int64_t column = bank % layout.shards_across() * layout.shard_columns + place % layout.shard_columns;
    if (column >= layout.page_columns) return std::nullopt;
    page = row * layout.page_columns + column;
  }
  return page < layout.pages() ? std::optional(page) : std::nullopt;
}

CallSite LaunchFacts::locate(Spot spot) const {
  Site site{coord_of(core_of(spot.hart())), processor_of(spot.hart()), placement(spot.hart())->index, spot.pc()};
  const auto at = [&](std::uint32_t pc) {
    site.pc = pc;
    return locator_(site);
  };
  const auto has_line = [&](std::uint32_t pc) { return at(pc).where.line != 0; };
  if (has_line(spot.pc())) return at(spot.pc());
  if (spot.return_address() == 0) return at(spot.pc());
  const std::uint32_t call = spot.return_address() - sizeof(std::uint32_t);
  if (has_line(call)) return at(call);
  // A kernel's last call may be a jump, which leaves no return address.
  const std::vector<std::uint32_t> jumps = tail_calls_to(code(spot.hart()), spot.pc(), has_line);
  return at(jumps.size() == 1 ? jumps[0] : spot.pc());
}

std::string LaunchFacts::name_of_hart(HartId hart) const {
  return fmt::format("{} {}", name_of_memory(core_of(hart)), name_of(processor_of(hart)));
}

std::string LaunchFacts::name_of_spot(Spot spot) const {
  const CallSite site = locate(spot);
  return fmt::format("{} at {}:{}", site.call.empty() ? "the code" : site.call,
                     std::filesystem::path(site.where.file).filename().string(), site.where.line);
}

std::string LaunchFacts::name_of_memory(MemoryId memory) const {
  if (is_dram(memory)) return fmt::format("DRAM bank {}", memory - cores());
  return fmt::format("core ({}, {})", coord_of(memory).x, coord_of(memory).y);
}

std::string LaunchFacts::name_of_bytes(MemoryId memory, ByteRange range) const {
  std::string owner;
  if (const Allocation* allocation = allocation_at(memory, range.begin)) {
    const std::optional<std::int64_t> page =
        allocation->tensor ? page_at(*allocation->tensor, memory, range.begin)
                           : (range.begin - allocation->range.begin) / cb(memory, allocation->cb)->page_bytes;
    owner = page ? fmt::format(" ({}, page {})", allocation->name(), *page) : fmt::format(" ({})", allocation->name());
  }
  return fmt::format("{} at {:#x}{} of {}", counted(range.size(), "byte"), range.begin, owner, name_of_memory(memory));
}

}  // namespace tilesim
