// Collects what the rules find, once for each rule and source line however many cores break it.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "sim/check/launch_facts.hpp"
#include "sim/check/rules.hpp"

namespace tilesim {

class Findings {
 public:
  Findings(const LaunchFacts& facts, const Rules& rules) : facts_(facts), rules_(rules) {}

  // `describe` goes on from "core (x, y) processor: ", and is only called for a new finding.
  [[gnu::cold]] void report(Rule rule, Spot spot, const std::function<std::string()>& describe,
                            std::initializer_list<Spot> related = {});

  bool has_errors() const;
  // In the order in which they were first seen.
  std::vector<Finding> take();

 private:
  const LaunchFacts& facts_;
  const Rules& rules_;
  std::vector<Finding> findings_;
  std::vector<std::set<MemoryId>> cores_;  // of each finding
  std::set<std::pair<Rule, Spot>> seen_;
  std::map<std::tuple<Rule, std::string, int>, std::size_t> by_line_;
};

Finding::Place place_of(const LaunchFacts& facts, Spot spot);

}  // namespace tilesim
