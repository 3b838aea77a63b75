// What a run of one program found out.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"
#include "sim/report/finding.hpp"
#include "sim/report/track.hpp"
#include "sim/report/usage.hpp"

namespace tilesim {

struct LaunchReport {
  std::string name;
  Cycle cycles = 0;
  const char* bound = "latency";
  std::vector<Track> timeline;
};

// Of a user's kernel: means over the cores that ran it.
struct LineReport {
  SourceLine where;
  Processor processor{};
  double cycles = 0;  // waits included
  ByEnum<Stall, double> stalled{};
};

struct TensorReport {
  std::string name;
  TensorSpec spec;
  std::int64_t page_rows = 0;
  std::int64_t page_columns = 0;
  std::int64_t bytes = 0;
};

struct Agreement {
  double pcc = 1;
  double atol = 0;
  bool exact = true;
};

struct StepReport {
  std::string op;    // of a kernel step: its name, by default "kernels"
  std::string name;  // of its first output
  int line = 0;
  Status status = Status::Ok;
  std::string message;
  std::string engine;
  std::vector<LaunchReport> launches;
  std::vector<TensorReport> inputs;
  std::vector<TensorReport> outputs;
  std::optional<Agreement> verify;
  std::optional<Agreement> end_to_end;  // of a function's result, with a run of all its steps on the host
  bool needed_data = false;             // ran with data although the run is timing-only
  double multiply_adds = 0;
  std::optional<Fidelity> fidelity;  // of its last compute kernel
  Usage usage;
  std::vector<PrintedLine> prints;
  std::vector<ZoneTime> zones;
  std::vector<LineReport> lines;
  std::map<std::string, Attributes::Value> attributes;
  std::int64_t misnormalised = 0;  // sums that Wormhole's renormalisation fault spoilt
  std::map<std::string, Attributes::Value> details;

  // Keeps the first failure.
  void fail(Status why, const std::string& text) {
    if (status != Status::Ok) return;
    status = why;
    message = text;
  }
};

struct ProgramReport {
  std::vector<StepReport> steps;
  std::vector<Finding> findings;
};

}  // namespace tilesim
