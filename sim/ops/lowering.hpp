// What an op's lowering may ask of the runtime. Requests take effect at once, in order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/config/chip_config.hpp"
#include "sim/program/host_tensor.hpp"
#include "sim/program/kernel_program.hpp"
#include "sim/program/op.hpp"

namespace tilesim {

using TensorRefs = std::vector<const DeviceTensor*>;

class Lowering {
 public:
  virtual ~Lowering() = default;

  virtual const ChipConfig& chip() const = 0;
  virtual const Op& op() const = 0;
  // Their padding holds anything, NaN included; the output's may be left so too.
  virtual const TensorRefs& inputs() const = 0;
  virtual const DeviceTensor& output() const = 0;
  const DeviceTensor& input(std::size_t index) const { return *inputs().at(index); }

  // L1 that a launch's circular buffers may take on each core, beside the tensors that live there now.
  virtual std::int64_t free_l1_bytes() const = 0;

  // A tensor that lives until this lowering returns.
  virtual const DeviceTensor& temporary(const std::string& purpose, const TensorSpec& spec) = 0;
  // A temporary that the host lays out beforehand, padded with zeros: weights, constants and index tables.
  // `values` is called only if the step runs with data, and may then use read_tensor() on the inputs.
  virtual const DeviceTensor& prepared(const std::string& purpose, const TensorSpec& spec,
                                       const std::function<HostValues()>& values) = 0;
  // The same memory under another spec, whose pages must not outnumber or differ in size from the tensor's.
  virtual const DeviceTensor& view(const DeviceTensor& tensor, const TensorSpec& spec) = 0;

  // An unnamed launch takes the op's name, which the one that does the op's main work must have.
  virtual void launch(KernelProgram program) = 0;
  // Lowers another op as part of this one; the names in op.inputs and op.output are ignored.
  virtual void run(const Op& op, const TensorRefs& inputs, const DeviceTensor& output) = 0;

  // What does the arithmetic: "matrix", "matrix (tf32)", "vector", "riscv" or "data movement".
  // The step's own op has the last word over those it runs.
  virtual void set_engine(std::string engine) = 0;
  // A figure of the op's own for the step's report, under "details".
  virtual void note(const std::string& key, Attributes::Value value) = 0;
};

}  // namespace tilesim
