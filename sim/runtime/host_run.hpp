// A second run of a program's ops, wholly on the host, to see how far the chip's results drift over many steps.
#pragma once

#include <map>
#include <string>

#include "sim/ops/lowering.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

class HostRun {
 public:
  // Each result is rounded to its tensor's dtype.
  void follow(const Op& op, const TensorRefs& inputs, const TensorSpec& output, int threads);

  Agreement agreement_with(const DeviceTensor& tensor) const;
  void forget(const std::string& name);

 private:
  // Any other tensor is read from the chip: it is an input, or holds an input's very values.
  std::map<std::string, HostTensor> values_;
};

}  // namespace tilesim
