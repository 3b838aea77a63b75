#include "sim/report/why.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace tilesim {
namespace {

// Above this, nothing else can be said to hold a resource back.
constexpr double kSaturated = 0.8;

constexpr ByEnum<Stall, const char*> kAwaited{
    {"room in a circular buffer", "pages in a circular buffer", "the NoC to take a request", "reads to return",
     "writes to land", "a semaphore", "a word that it polls", "Dst", "operands", "its unit", "a mailbox"}};

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

class Explainer {
 public:
  Explainer(const StepReport& step, const ChipConfig& chip) : usage_(step.usage), chip_(chip), step_(step) {}

  std::string explain() const {
    auto loads = usage_.loads(chip_);
    std::ranges::sort(loads, {},
                      [](const Usage::Load& load) { return std::pair(-load.share, std::string_view(load.name)); });
    const Usage::Load &first = loads[0], &second = loads[1];
    std::string text = std::string_view(usage_.bound(chip_)) == "latency"
                           ? fmt::format("Waiting sets the pace: the most loaded part, {}, works only {} of the time",
                                         part(first), percent(first.share))
                           : fmt::format("The limit is {}, at work {} of the time", part(first), percent(first.share));
    text += fmt::format("; next comes {}, at {}.", part(second), percent(second.share));
    if (first.share < kSaturated) text += longest_wait();
    return text + dram() + idle_cores() + launches();
  }

 private:
  std::string part(const Usage::Load& load) const {
    static const std::map<std::string_view, const char*> kParts{{"dram", "the busiest DRAM bank"},
                                                                {"unpack", "the unpackers"},
                                                                {"sfpu", "the vector unit"},
                                                                {"pack", "the packers"}};
    const std::string_view name = load.name;
    if (name == "noc") return link();
    if (name == "riscv") return fmt::format("the code on the {} processor", name_of(busiest_processor()));
    if (name != "math") return kParts.at(name);
    const bool has_phases = step_.fidelity && step_.multiply_adds > 0;
    return has_phases ? fmt::format("the matrix unit ({})", name_of(*step_.fidelity)) : "the matrix unit";
  }

  std::string link() const {
    const LinkUsage link = usage_.busiest_link(chip_);
    const std::string router = fmt::format("router ({}, {})", link.router.x, link.router.y);
    if (link.port != Port::Inject && link.port != Port::Eject) {
      return fmt::format("NoC {}'s link {} from {}", link.noc, name_of(link.port), router);
    }
    const bool is_bank = std::ranges::count(chip_.floorplan.dram_banks, link.router) > 0;
    return fmt::format("NoC {}'s port {} the {} at {}", link.noc, link.port == Port::Inject ? "out of" : "into",
                       is_bank ? "DRAM bank" : "core", router);
  }

  Processor busiest_processor() const {
    const auto peak = [](const Usage::Core& core) { return std::ranges::max(core.harts); };
    const auto& harts = std::ranges::max_element(usage_.cores, {}, peak)->harts;
    return static_cast<Processor>(std::ranges::max_element(harts) - harts.begin());
  }

  // Waits for a circular buffer or for Dst only pass on the delay of another processor, so they are left out.
  std::string longest_wait() const {
    constexpr double kWorthNaming = 0.1;
    double most = kWorthNaming;
    std::string text;
    for (const Processor processor : {Processor::Riscv0, Processor::Riscv1}) {
      const Usage::Hart& hart = usage_.harts[processor];
      for (const Stall cause : {Stall::NocIssue, Stall::NocRead, Stall::NocWrite, Stall::Semaphore, Stall::Poll}) {
        const double share =
            static_cast<double>(hart.stalled[cause]) / std::max(1, hart.cores) / static_cast<double>(usage_.cycles);
        if (share <= most) continue;
        most = share;
        text = fmt::format(" On the average core, {} waits {} of the time for {}.", name_of(processor), percent(share),
                           kAwaited[cause]);
      }
    }
    return text;
  }

  std::string dram() const {
    if (usage_.dram_bytes() == 0) return {};
    const double sustained = static_cast<double>(chip_.dram.banks) * chip_.dram.bank_gbps * chip_.dram.efficiency;
    return fmt::format(" DRAM moves {:.1f} GB/s of the {:.1f} that it can sustain.",
                       static_cast<double>(usage_.dram_bytes()) / chip_.to_ns(usage_.cycles), sustained);
  }

  std::string idle_cores() const {
    if (usage_.cores_used > chip_.cores() * kSaturated) return {};
    return fmt::format(" It uses {} of the {} cores.", usage_.cores_used, chip_.cores());
  }

  // Each may have another limit, which the figures of the whole step blur.
  std::string launches() const {
    constexpr std::size_t kMostNamed = 3;
    if (step_.launches.size() < 2) return {};
    std::vector<const LaunchReport*> longest;
    longest.reserve(step_.launches.size());
    for (const LaunchReport& launch : step_.launches) longest.push_back(&launch);
    std::ranges::sort(longest, {}, [](const LaunchReport* launch) { return std::pair(-launch->cycles, launch); });
    longest.resize(std::min(longest.size(), kMostNamed));
    std::string text = fmt::format(" Of its {} launches", step_.launches.size());
    for (const LaunchReport* launch : longest) {
      const double share = static_cast<double>(launch->cycles) / static_cast<double>(usage_.cycles);
      text += fmt::format(", {} takes {} ({}-bound)", launch->name, percent(share), launch->bound);
    }
    return text + ".";
  }

  const Usage& usage_;
  const ChipConfig& chip_;
  const StepReport& step_;
};

}  // namespace

std::string why_so_long(const StepReport& step, const ChipConfig& chip) { return Explainer(step, chip).explain(); }

}  // namespace tilesim
