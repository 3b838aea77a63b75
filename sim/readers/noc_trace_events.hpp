// The events of a NoC trace file.
#pragma once

#include <string>
#include <vector>

#include "kernels/builtin/args/trace_event.h"
#include "models/interface/launch.hpp"

namespace tilesim {

struct NocTraceEvent {
  int line = 0;
  Coord router;  // of the core that made the call
  Processor processor{};
  args::TraceCall call{};
  int noc = 0;
  Coord target;      // or a multicast's start corner
  Coord target_end;  // a multicast's end corner
  std::int64_t bytes = 0;
  bool starts_kernel = false;
};

// In the order of the file, without those that stand for no call of a data-movement processor.
std::vector<NocTraceEvent> read_noc_trace_events(const std::string& path);

}  // namespace tilesim
