// Walks a function's ops, and hands each to the translator that its dialect's file lists for it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

// What an SSA value holds now. A memref or a cache is written in place, and its aliases share the cell.
// Something that is no tensor, such as a device, holds null.
using Cell = std::shared_ptr<Value>;
using Cells = std::vector<Cell>;

// A function or a global.
struct Symbol {
  const Operation* op;
  const std::vector<Operation>* module;  // the ops among which it stands
};
// Those of a section, by name.
using Symbols = std::multimap<std::string, Symbol>;

// One call of one function.
class Frame {
 public:
  Frame(Graph& graph, const Symbols& symbols, const std::string& path, const Frame* caller = nullptr);

  Graph& graph() const { return graph_; }
  const Symbol& symbol(const std::string& name) const;
  const Cell& cell(ValueId id) const;
  void define(ValueId id, Cell cell) { cells_[id] = std::move(cell); }

  // Each returns the operands of the last op, which returns or yields.
  Cells run(const Block& block, const Cells& arguments);
  Cells call(const Symbol& callee, const Cells& arguments) const;

 private:
  void translate(const Operation& op);

  Graph& graph_;
  const Symbols& symbols_;
  const std::string& path_;
  const std::vector<Operation>* module_ = nullptr;  // of the function
  int depth_;
  std::shared_ptr<std::int64_t> ops_left_;  // of the whole call tree
  std::unordered_map<ValueId, Cell> cells_;
};

// An op as its translator sees it. Every getter throws bad_input for what the op lacks.
class Site {
 public:
  Site(Frame& frame, const Operation& op);

  Frame& frame() const { return frame_; }
  Graph& graph() const { return frame_.graph(); }
  const Operation& op() const { return op_; }
  // Without the dialect.
  std::string short_name() const { return op_.name.substr(op_.name.find('.') + 1); }

  std::size_t operand_count() const { return op_.operands.size(); }
  const Cell& cell(std::size_t index) const;
  Value operand(std::size_t index) const;
  // Those that are tensors or scalars.
  Values operands() const;

  const Type& result_type(std::size_t index = 0) const;
  DType result_dtype() const { return result_type().dtype(); }
  const Shape& result_shape() const;

  const Attribute* find(std::string_view name) const { return op_.attributes.find(name); }
  const Attribute& attribute(std::string_view name) const { return op_.attributes.at(name); }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  Integers integers(std::string_view name, std::optional<Integers> fallback = {}) const;
  const Block& body() const;
  // For an op with optional operands: the one in that place of its definition, or null.
  Value optional_operand(std::size_t place) const;

  // Checks the value against the result's type, and puts it where that says.
  void set_result(std::size_t index, Value value) const;
  // The result of an op whose last operand is its destination, which is written in place if it is a memref.
  Value deliver(Value value) const;

 private:
  Frame& frame_;
  const Operation& op_;
  std::size_t first_node_;  // those from here on are this op's
};

// Returns the op's only result, or null if it has none or has set them itself.
using Translator = std::function<Value(const Site&)>;
using Translators = std::map<std::string, Translator>;

void add_core_translators(Translators& translators);   // func, tensor, memref and bufferization
void add_arith_translators(Translators& translators);  // arith and math
void add_linalg_translators(Translators& translators);
void add_linalg_generic_translators(Translators& translators);
void add_sparse_translators(Translators& translators);
void add_tosa_translators(Translators& translators);
void add_ttir_translators(Translators& translators);       // TTIR and TTNN ops that become several of ours, or none
void add_attention_translators(Translators& translators);  // those of them that only transformers use
void add_image_translators(Translators& translators);      // and those on images

// Lists a translator under both of those dialects.
void add_for_ttir_and_ttnn(Translators& translators, const std::string& name, const Translator& translator);

// A tensor of `type` and `shape`, placed as its encoding says.
TensorSpec spec_of(const Type& type, const Shape& shape);

}  // namespace tilesim::mlir
