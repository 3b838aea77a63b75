// A second run of a program's ops, wholly on the host, to see how far the chip's results drift over many steps.
#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>

#include "sim/ops/lowering.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

class HostRun {
 public:
  // With `beside`, each op is computed on another thread while the chip runs it.
  explicit HostRun(bool beside) : policy_(beside ? std::launch::async : std::launch::deferred) {}

  // The arguments must stay as they are until the future is done with. Each result is rounded to its tensor's dtype.
  [[nodiscard]] std::future<void> follow(const Op& op, const TensorRefs& inputs, const TensorSpec& output);

  Agreement agreement_with(const DeviceTensor& tensor) const;
  void forget(const std::string& name);

 private:
  void compute(const Op& op, const TensorRefs& inputs, const TensorSpec& output);

  std::launch policy_;
  // Any other tensor is read from the chip: it is an input, or holds an input's very values.
  std::map<std::string, HostTensor> values_;
};

}  // namespace tilesim
