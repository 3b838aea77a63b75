// Holds what the chip computed against what the host says an op should give.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/program/host_tensor.hpp"
#include "sim/program/op.hpp"
#include "sim/reference/operand.hpp"

namespace tilesim {

struct Verdict {
  double pcc = 1;
  double atol = 0;  // the largest absolute error seen
  bool exact = true;
  std::string mismatch;  // empty if within tolerance; else how many values are not, and the first of them
};

// A user's own limits, which replace the derived tolerance.
struct Limits {
  std::optional<double> atol;
  std::optional<double> pcc;
  // Without those, this many values may be wrong: the chip's own faults, which the run has warned of.
  std::int64_t spoilt_values = 0;
};

// Streams through large tensors, and spreads over `threads` with the same verdict.
Verdict verify_op(const Op& op, const std::vector<const DeviceTensor*>& inputs, const DeviceTensor& output,
                  const Limits& limits = {}, int threads = 1);
// Without limits, the values must be `expected` as the output's dtype rounds them.
Verdict verify_values(const HostTensor& expected, const DeviceTensor& output, const Limits& limits = {});

// What an op gives on the host for values that need not be on the chip, in the kind that holds the output's dtype
// but not rounded to it. Chained over a model's steps, this gives its end-to-end reference.
HostValues evaluate_op(const Op& op, const Operands& inputs, const TensorSpec& output, int threads = 1);

}  // namespace tilesim
