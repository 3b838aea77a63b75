// The statistics of a launch beyond the models' counters. Those that need an observer are gathered only when asked for.
#pragma once

#include <memory>

#include "sim/runtime/launcher.hpp"

namespace tilesim {

class ActivityRecorder;

class LaunchProbes {
 public:
  // Adds the observers that the options call for.
  LaunchProbes(const LaunchContext& launch, const RunOptions& options, Observers& observers);
  ~LaunchProbes();

  // Into the step, whose last launch this is.
  void report(const LaunchOutcome& outcome, StepReport& step);

 private:
  class LineProfiler;
  const ChipConfig& chip_;
  std::unique_ptr<LineProfiler> lines_;
  std::unique_ptr<ActivityRecorder> activity_;
};

}  // namespace tilesim
