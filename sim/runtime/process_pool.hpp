// Independent jobs, side by side in forked processes, as far as the host's memory allows.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/interface/error.hpp"

namespace tilesim {

struct Jobs {
  // The host memory that each job needs.
  std::vector<std::int64_t> bytes;
  // Runs in a worker, which keeps its state from one job to the next.
  std::function<std::string(std::size_t job)> run;
  // One of these two is called in this process as each job ends, in any order.
  std::function<void(std::size_t job, const std::string& result)> done;
  std::function<void(std::size_t job, const Error& error)> lost;
};

// The process must have no other threads. Workers end with it, however it ends.
void run_in_processes(const Jobs& jobs, int workers);

}  // namespace tilesim
