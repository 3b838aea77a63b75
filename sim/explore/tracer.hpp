// A run as a timeline in the Trace Event format, which Perfetto opens.
#pragma once

#include <string>
#include <vector>

#include "sim/report/activity.hpp"
#include "sim/runtime/launcher.hpp"

namespace tilesim {

class Tracer final : public RunListener, private Observer {
 public:
  static constexpr std::size_t kDefaultSlices = 400'000;

  Tracer(const ChipConfig& chip, std::size_t most_slices)
      : chip_(chip), activity_(most_slices), most_zones_(most_slices / 4) {}

  // Only once.
  void write(std::ostream& out);

  void starting(const Program& program) override;
  void launching(const LaunchContext& launch, Observers& observers) override;
  void launched(const LaunchContext& launch, const LaunchOutcome& outcome) override;

 private:
  struct Span {
    std::string name;
    Cycle from = 0;
    Cycle to = kNever;
  };
  struct LaunchSpan : Span {
    std::int64_t dram_bytes = 0;
  };
  // One of a kernel's DeviceZoneScopedN.
  struct Zone : Span {
    Site site;
  };

  void trap_called(const HartView& hart, const TrapCall& call) override;

  const ChipConfig& chip_;
  ActivityRecorder activity_;
  std::size_t most_zones_;
  std::size_t zones_dropped_ = 0;
  Cycle now_ = 0;
  const Program* program_ = nullptr;
  Cycle program_start_ = 0;
  std::vector<Span> steps_;
  std::vector<LaunchSpan> launches_;
  std::vector<Zone> zones_;
  std::map<std::pair<Coord, Processor>, std::vector<std::size_t>> open_zones_;
};

}  // namespace tilesim
