// Checks a launch against the kernel rules as it runs.
#pragma once

#include <memory>

#include "sim/check/launch_facts.hpp"
#include "sim/check/rules.hpp"

namespace tilesim {

class Checker : public Observer {
 public:
  // Both must outlive it.
  static std::unique_ptr<Checker> make(const LaunchFacts& facts, const Rules& rules);

  // All that it found, ending with the fault or hang if the launch did not finish.
  virtual std::vector<Finding> conclude(const LaunchOutcome& outcome) = 0;
};

}  // namespace tilesim
