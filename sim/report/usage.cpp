#include "sim/report/usage.hpp"

#include <algorithm>

namespace tilesim {

void Usage::add(const LaunchOutcome& launch, const ChipConfig& chip) {
  cycles += launch.cycles;
  cores.resize(chip.cores());
  ByProcessor<int> running{};
  int used = 0;
  for (const CoreUsage& core : launch.cores) {
    Core& total = cores[core.core.y * chip.compute_grid.x + core.core.x];
    used += std::ranges::any_of(core.harts, &HartUsage::ran);
    for (std::size_t unit = 0; unit < core.busy.size(); ++unit) total.units[unit] += core.busy[unit];
    for (std::size_t processor = 0; processor < core.harts.size(); ++processor) {
      const HartUsage& hart = core.harts[processor];
      running[processor] += hart.ran;
      harts[processor].cores = std::max(harts[processor].cores, running[processor]);
      harts[processor].busy += hart.busy();
      total.harts[processor] += hart.busy();
      for (std::size_t cause = 0; cause < hart.stalled.size(); ++cause)
        harts[processor].stalled[cause] += hart.stalled[cause];
    }
  }
  cores_used = std::max(cores_used, used);

  const Coord routers = chip.floorplan.routers;
  for (const LinkUsage& link : launch.links) {
    std::vector<Cycle>& busy = links[link.noc][link.port];
    busy.resize(routers.x * routers.y);
    busy[link.router.y * routers.x + link.router.x] += link.busy;
  }
  banks.resize(launch.banks.size());
  for (std::size_t bank = 0; bank < banks.size(); ++bank) {
    banks[bank].bytes_read += launch.banks[bank].bytes_read;
    banks[bank].bytes_written += launch.banks[bank].bytes_written;
  }
}

std::array<Usage::Load, 7> Usage::loads(const ChipConfig& chip) const {
  std::int64_t bank_bytes = 0;
  for (const BankUsage& bank : banks) bank_bytes = std::max(bank_bytes, bank.bytes_read + bank.bytes_written);
  const Cycle link = busiest_link(chip).busy;
  Cycle hart = 0;
  ByEnum<Unit, Cycle> units{};
  for (const Core& core : cores) {
    hart = std::max(hart, std::ranges::max(core.harts));
    for (std::size_t unit = 0; unit < units.size(); ++unit) units[unit] = std::max(units[unit], core.units[unit]);
  }
  const auto share = [&](auto busy) {
    return cycles == 0 ? 0 : static_cast<double>(busy) / static_cast<double>(cycles);
  };
  const auto of_unit = [&](Unit unit) { return Load{name_of(unit), share(units[unit])}; };
  const double bank = chip.to_cycles(static_cast<double>(bank_bytes) / (chip.dram.bank_gbps * chip.dram.efficiency));
  return {Load{"dram", share(bank)}, {"noc", share(link)}, of_unit(Unit::Unpack), of_unit(Unit::Math),
          of_unit(Unit::Sfpu),       of_unit(Unit::Pack),  {"riscv", share(hart)}};
}

LinkUsage Usage::busiest_link(const ChipConfig& chip) const {
  const int columns = chip.floorplan.routers.x;
  LinkUsage busiest;
  for (int noc = 0; noc < std::ssize(links); ++noc) {
    for (std::size_t port = 0; port < kCountOf<Port>; ++port) {
      const std::vector<Cycle>& busy = links[noc][port];
      const auto router = static_cast<int>(std::ranges::max_element(busy) - busy.begin());
      if (busy.empty() || busy[router] <= busiest.busy) continue;
      busiest = {noc, {router % columns, router / columns}, static_cast<Port>(port), busy[router]};
    }
  }
  return busiest;
}

std::int64_t Usage::dram_bytes() const {
  std::int64_t bytes = 0;
  for (const BankUsage& bank : banks) bytes += bank.bytes_read + bank.bytes_written;
  return bytes;
}

const char* Usage::bound(const ChipConfig& chip) const {
  constexpr double kLeastBindingShare = 0.45;
  const Load heaviest = std::ranges::max(loads(chip), {}, &Load::share);
  return heaviest.share < kLeastBindingShare ? "latency" : heaviest.name;
}

}  // namespace tilesim
