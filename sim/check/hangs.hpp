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

// Its fault, or the chains of who waits for whom. Only a checked launch has `clues`, and the `return_address` of the
// hart that faulted.
Finding explain_ending(const LaunchFacts& facts, const LaunchOutcome& outcome, const ClueFinder& clues = {},
                       std::uint32_t return_address = 0);

}  // namespace tilesim
