#include "sim/runtime/launch_checks.hpp"

#include <algorithm>
#include <sstream>

#include "sim/check/hangs.hpp"
#include "sim/runtime/kernel_cache.hpp"

namespace tilesim {
namespace {

std::string text_of_line(const SourceLine& where) {
  constexpr std::size_t kLongest = 200;
  std::istringstream file(read_binary_file(where.file).value_or(""));
  std::string line;
  for (int number = 0; number < where.line; ++number) {
    if (!std::getline(file, line)) return {};
  }
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line.substr(std::min(line.size(), line.find_first_not_of(" \t")), kLongest);
}

Error failure_of(const Finding& finding, Status status) {
  const bool is_rule = status == Status::Failed && finding.rule != "deadlock" && finding.rule != "max-cycles";
  return {status,
          is_rule ? fmt::format("a kernel breaks the rule {}", finding.rule)
                  : finding.message.substr(0, finding.message.find('\n')),
          finding.place.where};
}

}  // namespace

LaunchChecks::LaunchChecks(const LaunchContext& context, const RunOptions& options, bool is_users, Observers& observers)
    : context_(context) {
  static const Rules kDefaultRules;
  if (is_users) observers.add(output_.emplace(facts()));
  declines_check_ = options.check.value_or(false) && !context.program.check;
  if (!options.check.value_or(is_users) || !context.program.check) return;
  checker_ = Checker::make(facts(), options.rules ? *options.rules : kDefaultRules);
  observers.add(*checker_);
}

const LaunchFacts& LaunchChecks::facts() {
  if (facts_) return *facts_;
  return facts_.emplace(context_.bound.launch, context_.chip, context_.memory.live_tensors(), [this](const Site& site) {
    const KernelBinary& binary = *context_.bound.binaries[site.kernel][static_cast<std::size_t>(site.processor)];
    CallSite found{binary.line_of(site.pc), binary.call_at(site.pc)};
    if (found.where.file.empty()) found.where.file = context_.program.kernels[site.kernel].source;
    return found;
  });
}

void LaunchChecks::report(const LaunchOutcome& outcome, StepReport& step, std::vector<Finding>& findings) {
  if (output_) {
    step.prints = output_->take_lines();
    step.zones = output_->zones();
  }
  if (declines_check_) {
    findings.push_back(
        {"not-checked", Severity::Note,
         fmt::format("'{}' is not checked: it is a NoC trace, which records no addresses, or a step with "
                     "`check: false`",
                     context_.program.name)});
  }
  const bool finished = outcome.ending == Ending::Finished;
  std::vector<Finding> found = checker_   ? checker_->conclude(outcome)
                               : finished ? std::vector<Finding>{}
                                          : std::vector{explain_ending(facts(), outcome)};
  for (Finding& finding : found) {
    finding.source = text_of_line(finding.place.where);
    findings.push_back(finding);
  }
  const auto first = std::ranges::find(found, Severity::Error, &Finding::severity);
  if (first == found.end()) return;
  const bool is_only_the_fault = outcome.ending == Ending::Faulted && first + 1 == found.end();
  const Error failure = failure_of(*first, is_only_the_fault ? outcome.fault.status : Status::Failed);
  if (!finished) throw Error(failure);
  step.fail(failure.status(), failure.describe());
}

}  // namespace tilesim
