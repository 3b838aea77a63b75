// Attaches the checker and the collector of kernels' output to a launch, and reports what they have seen.
#pragma once

#include <memory>
#include <optional>

#include "sim/check/checker.hpp"
#include "sim/check/kernel_output.hpp"
#include "sim/runtime/launcher.hpp"

namespace tilesim {

class LaunchChecks {
 public:
  LaunchChecks(const LaunchContext& context, const RunOptions& options, bool is_users, Observers& observers);

  // A broken rule fails the step. A launch that did not finish throws.
  void report(const LaunchOutcome& outcome, StepReport& step, std::vector<Finding>& findings);

 private:
  const LaunchFacts& facts();

  const LaunchContext& context_;
  std::optional<LaunchFacts> facts_;  // made only if needed
  std::unique_ptr<Checker> checker_;
  bool declines_check_ = false;  // that was asked for
  std::optional<KernelOutput> output_;
};

}  // namespace tilesim
