#include "sim/check/findings.hpp"

#include <algorithm>

namespace tilesim {

Finding::Place place_of(const LaunchFacts& facts, Spot spot) {
  return {facts.locate(spot).where, facts.coord_of(core_of(spot.hart())), processor_of(spot.hart())};
}

void Findings::report(Rule rule, Spot spot, const std::function<std::string()>& describe,
                      std::initializer_list<Spot> related) {
  const RuleInfo& info = rules_[rule];
  if (!info.severity || !seen_.emplace(rule, spot).second) return;
  const Finding::Place place = place_of(facts_, spot);
  const auto [entry, is_new] = by_line_.try_emplace({rule, place.where.file, place.where.line}, findings_.size());
  if (is_new) {
    const std::string message = fmt::format("{}: {}\nfix: {}", facts_.name_of_hart(spot.hart()), describe(), info.fix);
    Finding& finding = findings_.emplace_back(Finding{std::string(info.name), *info.severity, message, place});
    for (Spot other : related) finding.related.push_back(place_of(facts_, other));
    cores_.emplace_back();
  }
  cores_[entry->second].insert(core_of(spot.hart()));
}

bool Findings::has_errors() const { return std::ranges::count(findings_, Severity::Error, &Finding::severity) > 0; }

std::vector<Finding> Findings::take() {
  for (std::size_t i = 0; i < findings_.size(); ++i) findings_[i].cores = static_cast<int>(cores_[i].size());
  return std::move(findings_);
}

}  // namespace tilesim
