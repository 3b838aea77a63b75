// Explains a launch that did not finish.
#pragma once

#include <functional>

#include "sim/check/launch_facts.hpp"
#include "sim/report/finding.hpp"

namespace tilesim {

// What the launch's history adds to a wait.
struct Clue {
  std::vector<Spot> peers;  // the last call of each hart that has served such a wait before
  std::string counts;
};
using ClueFinder = std::function<Clue(const Waiter&)>;

// Its fault, or the chains of who waits for whom. `clues` is empty if the launch was not checked.
Finding explain_ending(const LaunchFacts& facts, const LaunchOutcome& outcome, const ClueFinder& clues = {});

}  // namespace tilesim
