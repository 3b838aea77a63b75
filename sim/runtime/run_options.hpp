// How a workload is run.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/interface/units.hpp"

namespace tilesim {

class Rules;
class RunListener;

struct RunOptions {
  bool timing_only = false;
  bool verify = true;
  std::optional<bool> check;     // left out: users' kernels only
  std::shared_ptr<Rules> rules;  // null for the default levels
  bool run_ahead = true;
  bool profile_lines = false;       // report the cycles of each source line of users' kernels
  bool timelines = false;           // report what a few cores of each launch do over time
  std::optional<Cycle> max_cycles;  // of a launch; left out, only users' kernels have a bound
  std::uint64_t seed = 0;
  int jobs = 1;
  std::string out;                       // the folder for results, if any
  std::function<void(double)> progress;  // told of the share of the work that is done, from 0 to 1
  std::vector<RunListener*> listeners;
};

}  // namespace tilesim
