// One call of a NoC trace, as dataflow/replay_trace.cpp reads it from L1.
#pragma once

#include <stdint.h>

namespace tilesim::args {

enum class TraceCall : uint32_t {
  Marker,
  Read,
  Write,
  Multicast,
  Increment,
  ReadBarrier,
  WriteBarrier,
  WriteFlush,
  AtomicBarrier,
  FullBarrier
};

struct TraceEvent {
  uint32_t call;  // a TraceCall, the NoC from bit 8, and a multicast's receivers from bit 16
  uint32_t node;  // or a multicast's rectangle
  uint32_t bytes;
  uint32_t cycles;  // that the traced kernel and the profiler spend before the call
};

}  // namespace tilesim::args
