// Runs kernel programs on the chip for one step after another, and writes down what happens.
#pragma once

#include <set>
#include <string>

#include "sim/program/program.hpp"
#include "sim/report/report.hpp"
#include "sim/runtime/bind_launch.hpp"
#include "sim/runtime/run_options.hpp"

namespace tilesim {

struct LaunchContext {
  const KernelProgram& program;
  const BoundLaunch& bound;
  const DeviceMemory& memory;
  const ChipConfig& chip;
  const StepReport& step;  // so far

  SourceLine line_of(const Site& site) const;
};

// Follows a run from outside: to trace it, or to write out what it lowers to.
class RunListener {
 public:
  virtual ~RunListener() = default;
  // A timing-only run starts a program again when it finds that some steps need data.
  virtual void starting(const Program& /*program*/) {}
  // A view shares the memory of `base`, which is otherwise null.
  virtual void placed(const DeviceTensor& /*tensor*/, const DeviceTensor* /*base*/) {}
  // May add observers, which must last until launched().
  virtual void launching(const LaunchContext& /*launch*/, Observers& /*observers*/) {}
  virtual void launched(const LaunchContext& /*launch*/, const LaunchOutcome& /*outcome*/) {}
  // The host has put data into the tensor: an input, or an operand that an op has laid out beforehand.
  virtual void loaded(const DeviceTensor& /*tensor*/, Padding /*padding*/) {}
};

// Thrown when a launch of a timing-only run turns out to need tensor values.
struct NeedsData {};

class Launcher {
 public:
  Launcher(Chip& chip, DeviceMemory& memory, const RunOptions& options, std::vector<Finding>& findings)
      : chip_(chip), memory_(memory), options_(options), findings_(findings) {}

  // Returns the tensors that users' kernels wrote to. Throws if the launch does not finish.
  std::set<std::string> launch(const KernelProgram& program, bool with_data, StepReport& step);

  const ChipConfig& chip() const { return chip_.config(); }
  DeviceMemory& memory() const { return memory_; }
  void tell_loaded(const DeviceTensor& tensor, Padding padding) const;

 private:
  Chip& chip_;
  DeviceMemory& memory_;
  const RunOptions& options_;
  std::vector<Finding>& findings_;
};

}  // namespace tilesim
