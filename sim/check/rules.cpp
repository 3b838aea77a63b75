#include "sim/check/rules.hpp"

#include <algorithm>

namespace tilesim {
namespace {

constexpr std::optional<Severity> kError = Severity::Error, kWarning = Severity::Warning, kOff;

std::optional<Severity> severity_named(std::string_view level) {
  std::vector<std::string> known{"off"};
  for (const Severity severity : {Severity::Note, Severity::Warning, Severity::Error}) {
    if (level == known.emplace_back(name_of(severity))) return severity;
  }
  if (level != "off") throw bad_input("a rule cannot be set to '{}'; {}", level, suggest(level, known));
  return kOff;
}

}  // namespace

#define TILESIM_INFO(enumerator, ...) RuleInfo{__VA_ARGS__},
Rules::Rules() : all_{TILESIM_RULES(TILESIM_INFO)} {}
#undef TILESIM_INFO

void Rules::set(std::string_view name, std::string_view level) {
  if (auto* const rule = std::ranges::find(all_, name, &RuleInfo::name); rule != all_.end()) {
    rule->severity = severity_named(level);
    return;
  }
  std::vector<std::string> known;
  known.reserve(all_.size());
  for (const RuleInfo& rule : all_) known.emplace_back(rule.name);
  throw bad_input("'{}' is not a rule that can be changed (hangs and faults end the launch); {}", name,
                  suggest(name, known));
}

}  // namespace tilesim
