#include "sim/runtime/launch_probes.hpp"

#include <algorithm>
#include <map>

#include "sim/report/activity.hpp"

namespace tilesim {
namespace {

constexpr std::size_t kTimelineSlicesPerCore = 1200;

// In a larger launch the first core often sends for the others, so one from the middle stands for those.
std::vector<Coord> sample_cores(const Launch& launch) {
  constexpr std::size_t kFew = 4;
  std::vector<Coord> cores;
  for (const CoreLaunch& core : launch.cores) {
    if (!core.kernels.empty()) cores.push_back(core.core);
  }
  return cores.size() <= kFew ? cores : std::vector{cores.front(), cores[cores.size() * 9 / 16]};
}

}  // namespace

class LaunchProbes::LineProfiler final : public Observer {
 public:
  explicit LineProfiler(const LaunchContext& launch) : launch_(launch), profiles_(launch.program.kernels.size()) {}

  Cycle* profile_for(const Site& site) override {
    const HartImage& image =
        *launch_.bound.launch.kernels[site.kernel].images[static_cast<std::size_t>(site.processor)];
    Profile& profile = profiles_[site.kernel][site.processor];
    ++profile.cores;
    profile.cycles.resize(image.code.size() + 1);
    profile.stalled.resize(profile.cycles.size());
    return profile.cycles.data();
  }

  void stalled(const Site& site, Stall cause, Cycle from, Cycle to) override {
    profiles_[site.kernel][site.processor].stalled[(site.pc - abi::kCodeBase) / kWordBytes][cause] += to - from;
  }

  // For the roofline, since a user's kernel does not say how much arithmetic it does.
  void trap_called(const HartView& /*hart*/, const TrapCall& call) override {
    constexpr double kPerTile = abi::kTileSide * abi::kTileSide * abi::kTileSide;
    if (call.trap == abi::Trap::MathMatmul) multiply_adds_ += kPerTile * call.arguments[1] * call.arguments[2];
  }

  void report(StepReport& step) const {
    step.multiply_adds += multiply_adds_;
    for (std::size_t kernel = 0; kernel < profiles_.size(); ++kernel) {
      for (std::size_t processor = 0; processor < abi::kProcessors; ++processor) {
        add_lines({.processor = static_cast<Processor>(processor), .kernel = kernel}, step.lines);
      }
    }
  }

 private:
  static constexpr std::uint32_t kWordBytes = 4;

  // By instruction, summed over the cores.
  struct Profile {
    int cores = 0;
    std::vector<Cycle> cycles;
    std::vector<ByEnum<Stall, Cycle>> stalled;
  };

  void add_lines(Site site, std::vector<LineReport>& reports) const {
    const Profile& profile = profiles_[site.kernel][site.processor];
    const auto mean = [&](Cycle sum) { return static_cast<double>(sum) / profile.cores; };
    std::map<std::pair<std::string, int>, LineReport> lines;
    for (std::uint32_t word = 0; word < profile.cycles.size(); ++word) {
      if (profile.cycles[word] == 0) continue;
      site.pc = abi::kCodeBase + word * kWordBytes;
      SourceLine where = launch_.line_of(site);
      // Start-up code, and routines of the library that were not inlined.
      if (where.line == 0) where.file = launch_.program.kernels[site.kernel].source;
      LineReport& line = lines.try_emplace({where.file, where.line}, LineReport{where, site.processor}).first->second;
      line.cycles += mean(profile.cycles[word]);
      for (std::size_t cause = 0; cause < line.stalled.size(); ++cause)
        line.stalled[cause] += mean(profile.stalled[word][cause]);
    }
    for (auto& [where, line] : lines) reports.push_back(std::move(line));
  }

  const LaunchContext& launch_;
  std::vector<ByProcessor<Profile>> profiles_;
  double multiply_adds_ = 0;
};

LaunchProbes::LaunchProbes(const LaunchContext& launch, const RunOptions& options, Observers& observers)
    : chip_(launch.chip) {
  if (options.profile_lines && !std::ranges::all_of(launch.program.kernels, &KernelSpec::builtin)) {
    lines_ = std::make_unique<LineProfiler>(launch);
    observers.add(*lines_);
  }
  if (options.timelines) {
    std::vector<Coord> cores = sample_cores(launch.bound.launch);
    activity_ = std::make_unique<ActivityRecorder>(kTimelineSlicesPerCore * cores.size());
    activity_->begin_launch({.cores = std::move(cores)});
    observers.add(*activity_);
  }
}

LaunchProbes::~LaunchProbes() = default;

void LaunchProbes::report(const LaunchOutcome& outcome, StepReport& step) {
  Usage alone;
  alone.add(outcome, chip_);
  step.launches.back().bound = alone.bound(chip_);
  if (lines_) lines_->report(step);
  if (!activity_) return;
  activity_->end_launch(outcome);
  step.launches.back().timeline = activity_->take_tracks();
}

}  // namespace tilesim
