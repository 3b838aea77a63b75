#include "sim/runtime/launcher.hpp"

#include <algorithm>

#include "sim/runtime/launch_checks.hpp"
#include "sim/runtime/launch_probes.hpp"
#include "sim/runtime/write_tracker.hpp"

namespace tilesim {
namespace {

// The host's time goes with the cycles of all cores together, so an endless loop is stopped sooner on many.
Cycle default_max_cycles(const Launch& launch) {
  constexpr Cycle kOnOneCore = 1'000'000'000, kLeast = 50'000'000;
  return std::max(kLeast, kOnOneCore / std::max<Cycle>(1, std::ssize(launch.cores)));
}

void warn_of_misnormalised_sums(const LaunchOutcome& outcome, StepReport& step, std::vector<Finding>& findings) {
  std::int64_t sums = 0;
  for (const CoreUsage& core : outcome.cores) sums += core.misnormalised;
  if (sums == 0) return;
  step.misnormalised += sums;
  const std::string message = fmt::format(
      "{} value(s) of '{}' are far off, as they would be on the chip: Wormhole's matrix unit "
      "misnormalises a 32-bit sum that cancels to one unit below zero; HiFi3 makes that much rarer",
      sums, step.name);
  const Coord core = std::ranges::max(outcome.cores, {}, &CoreUsage::misnormalised).core;
  findings.push_back({"wormhole-renormalisation", Severity::Warning, message, {{}, core, Processor::Math}});
}

}  // namespace

SourceLine LaunchContext::line_of(const Site& site) const {
  return bound.binaries[site.kernel][static_cast<std::size_t>(site.processor)]->line_of(site.pc);
}

void Launcher::tell_loaded(const DeviceTensor& tensor, Padding padding) const {
  for (RunListener* listener : options_.listeners) listener->loaded(tensor, padding);
}

std::set<std::string> Launcher::launch(const KernelProgram& program, bool with_data, StepReport& step) {
  if (program.branches_on_data && !with_data) throw NeedsData{};
  const bool is_users = !std::ranges::all_of(program.kernels, &KernelSpec::builtin);
  BoundLaunch bound = bind_launch(program, memory_, chip(), options_.jobs);
  bound.launch.move_data = with_data;
  bound.launch.may_poll_l1 = is_users;
  bound.launch.run_ahead = options_.run_ahead;
  bound.launch.max_cycles = options_.max_cycles.value_or(is_users ? default_max_cycles(bound.launch) : kNever);

  const LaunchContext context{program, bound, memory_, chip(), step};
  Observers observers;
  std::optional<WriteTracker> writes;
  if (is_users) observers.add(writes.emplace(memory_.live_tensors(), chip()));
  LaunchChecks checks(context, options_, is_users, observers);
  LaunchProbes probes(context, options_, observers);
  for (RunListener* listener : options_.listeners) listener->launching(context, observers);
  const LaunchOutcome outcome = chip_.run(bound.launch, observers);
  for (RunListener* listener : options_.listeners) listener->launched(context, outcome);
  if (outcome.ending == Ending::NeedsData) throw NeedsData{};

  step.launches.push_back({program.name, outcome.cycles});
  step.usage.add(outcome, chip());
  probes.report(outcome, step);
  warn_of_misnormalised_sums(outcome, step, findings_);
  for (const KernelSpec& kernel : program.kernels) {
    if (kernel.type == KernelType::Compute) step.fidelity = kernel.compute.math_fidelity;
  }
  checks.report(outcome, step, findings_);
  return writes ? writes->written() : std::set<std::string>{};
}

}  // namespace tilesim
