// The ops of one function, as the dialects' translators build them and before they become a Program's steps.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "sim/program/host_tensor.hpp"
#include "sim/program/op.hpp"
#include "sim/program/sparse_entries.hpp"
#include "sim/readers/mlir/ir.hpp"
#include "sim/readers/read_options.hpp"
#include "sim/readers/sparse_types.hpp"

namespace tilesim::mlir {

class Graph;
struct Node;
using Value = const Node*;
using Values = std::vector<Value>;

// A tensor and where it comes from; a scalar is a tensor of rank 0. Nodes that no result needs are never emitted.
struct Node {
  enum class Kind { Argument, Splat, Constant, Op };
  Kind kind = Kind::Op;
  TensorSpec spec;

  std::string name;                        // Argument
  const Type* type = nullptr;              // Argument and Constant, as the file declares them
  Scalar value;                            // Splat
  std::function<HostValues()> elements;    // Constant
  std::function<SparseEntries()> entries;  // a Constant that lists its non-zeros
  Op op;                                   // Op; its tensors get their names when it is emitted
  Values inputs;

  bool placed = false;     // the file says where it lives, so it is not folded into another op
  bool implied = false;    // a step of a composition, which the file does not spell out
  bool undefined = false;  // the splat that stands for an empty tensor

  Graph* graph = nullptr;
  std::size_t index = 0;  // inputs come first
  int line = 0;

  const Shape& shape() const { return spec.shape; }
  DType dtype() const { return spec.dtype; }
  std::int64_t rank() const { return static_cast<std::int64_t>(spec.shape.size()); }
  // A dimension's number, where negative ones count from the end. Throws if there is none such.
  std::int64_t axis(std::int64_t dim) const;
  std::int64_t size(std::int64_t dim) const { return spec.shape[axis(dim)]; }

  bool is_splat() const { return kind == Kind::Splat && !placed; }
  bool is_zero() const;
  bool is_foldable(std::string_view op_name) const { return kind == Kind::Op && !placed && op.name == op_name; }
  // Its op gives its inputs' values, only in other places.
  bool moves_values() const;
};

class Graph {
 public:
  explicit Graph(ShapeRule shape_rule) : shape_rule_(std::move(shape_rule)) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // Nodes take the line that is current when they are added.
  void set_line(int line) { line_ = line; }
  const std::deque<Node>& nodes() const { return nodes_; }

  Value add(Node node);
  Value splat(const Shape& shape, DType dtype, Scalar value);
  Value empty(const Shape& shape, DType dtype);
  // The op as it is given, with no folding. Throws what its shape rule throws.
  Value op(Op op, const Values& inputs, DType dtype, bool implied = false);

  Bindings bindings;  // of the symbols in sparse encodings

 private:
  ShapeRule shape_rule_;
  std::deque<Node> nodes_;
  int line_ = 0;
};

// `results`, and the nodes from index `first` on that they need, in the graph's order.
Values needed_by(const Values& results, std::size_t first = 0);

Attributes::Value attribute_of(Scalar value);

}  // namespace tilesim::mlir
