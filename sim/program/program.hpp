// A workload as every reader delivers it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/interface/error.hpp"
#include "sim/program/host_tensor.hpp"
#include "sim/program/kernel_program.hpp"
#include "sim/program/op.hpp"
#include "sim/program/seeded_data.hpp"

namespace tilesim {

struct SparseEntries;

// What a tensor must hold once the last step that uses it has run.
struct Expectation {
  std::string file;
  std::optional<Op> op;
  std::optional<double> atol;
  std::optional<double> pcc;
};

struct TensorDeclaration {
  std::string name;
  TensorSpec spec;
  // An op's output may leave these to the op.
  bool has_shape = true;
  bool has_dtype = true;

  // Its first contents. With none of these, a tensor that is read before it is written gets seeded data.
  std::string file;
  std::optional<Scalar> fill;
  std::shared_ptr<const HostTensor> constant;
  std::shared_ptr<const SparseEntries> entries;  // a constant with an encoding, given as its non-zeros
  std::optional<double> density;                 // of seeded data
  std::optional<DataProfile> profile;            // left out, the op that reads it decides

  Padding padding = Padding::Poison;  // beside a file's values

  std::string view_of;                  // the tensor whose memory it shares, if any
  std::optional<std::int64_t> address;  // left out, the allocator decides

  std::optional<Expectation> expect;
  SourceLine where;

  bool has_data() const { return !file.empty() || fill || constant || entries; }
};

struct Step {
  std::variant<Op, KernelProgram> work;
  SourceLine where;
};

// A file that --out writes: `tensor` as <folder>/<file>.npy.
struct Result {
  std::string tensor;
  std::string file;
};

// Steps that share tensors and start on a fresh chip: a descriptor, a table's row or an MLIR function.
struct Program {
  std::string name;  // of a function, or a row's op
  bool is_function = false;
  std::string folder;  // under --out; empty when it is the only program
  SourceLine where;
  std::vector<TensorDeclaration> tensors;
  std::vector<Step> steps;
  // Left out, every tensor that a step writes, under its own name.
  std::optional<std::vector<Result>> results;
  // Programs with the same key, if not empty, give the same results, and only one of them is simulated.
  std::string identity;
  // Why it cannot run (or with Status::Skipped, need not); the workload's other programs still do.
  std::optional<Error> refusal;
};

using Workload = std::vector<Program>;

}  // namespace tilesim
