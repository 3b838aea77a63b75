#include "sim/readers/mlir/translation.hpp"

#include <algorithm>

#include "models/interface/spelling.hpp"
#include "sim/readers/mlir/sparse.hpp"
#include "sim/readers/mlir/ttnn.hpp"
#include "sim/readers/mlir/ttnn_layout.hpp"
#include "sim/readers/mlir/unknown_op.hpp"

namespace tilesim::mlir {
namespace {

constexpr int kDeepestCall = 64;
constexpr std::int64_t kMostOps = 1'000'000;

Translators all_translators() {
  Translators translators;
  add_core_translators(translators);
  add_arith_translators(translators);
  add_linalg_translators(translators);
  add_linalg_generic_translators(translators);
  add_tosa_translators(translators);
  add_ttir_translators(translators);
  add_attention_translators(translators);
  add_image_translators(translators);
  add_sparse_translators(translators);
  return translators;
}

const Translators& translators() {
  static const Translators kAll = all_translators();
  return kAll;
}

Translator find_translator(const std::string& name) {
  if (const auto found = translators().find(name); found != translators().end()) return found->second;
  return name.starts_with("ttnn.") || name.starts_with("ttir.") ? translate_ttnn : Translator();
}

// The value of an op that was just added, written straight into `spec`; or else a copy there.
Value place(Value value, const TensorSpec& spec, bool is_new) {
  Graph& graph = *value->graph;
  const bool converts =
      value->dtype() != spec.dtype && (!is_new || value->kind != Node::Kind::Op || value->moves_values());
  if (converts) value = graph.op({.name = "typecast"}, {value}, spec.dtype);
  if (!is_new && !converts) {
    if (value->spec == spec) return value;
    value = graph.op({.name = "to_layout"}, {value}, spec.dtype);
  }
  Node placed = *value;
  placed.spec = spec;
  placed.placed = true;
  return graph.add(std::move(placed));
}

template <class Read>
auto read_attribute(std::string_view name, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("'{}': {}", name, error.what()));
  }
}

}  // namespace

Error unknown_op(const std::string& name) {
  for (const auto& [known, translator] : translators()) {
    if (edit_distance(name, known) <= 1)
      return not_modelled("op '{}' is not modelled; did you mean '{}'?", name, known);
  }
  return not_modelled("op '{}' is not modelled", name);
}

void add_for_ttir_and_ttnn(Translators& translators, const std::string& name, const Translator& translator) {
  translators["ttir." + name] = translators["ttnn." + name] = translator;
}

TensorSpec spec_of(const Type& type, const Shape& shape) {
  TensorSpec spec{shape, type.dtype()};
  if (!type.encoding) return spec;
  if (is_sparse(type)) throw not_modelled("a sparse tensor is not modelled here");
  apply_ttnn_layout(type.encoding->text(), spec);
  return spec;
}

Frame::Frame(Graph& graph, const Symbols& symbols, const std::string& path, const Frame* caller)
    : graph_(graph),
      symbols_(symbols),
      path_(path),
      depth_(caller ? caller->depth_ + 1 : 0),
      ops_left_(caller ? caller->ops_left_ : std::make_shared<std::int64_t>(kMostOps)) {}

const Symbol& Frame::symbol(const std::string& name) const {
  // The caller's own module comes first, but it may only declare what another one beside it defines.
  const auto suitability = [&](const auto& entry) {
    const auto& regions = entry.second.op->regions;
    return std::pair(regions.empty() || !regions[0].empty(), entry.second.module == module_);
  };
  const auto [first, end] = symbols_.equal_range(name);
  if (first == end) throw bad_input("@{} is not defined", name);
  return std::ranges::max_element(first, end, {}, suitability)->second;
}

const Cell& Frame::cell(ValueId id) const {
  const auto found = cells_.find(id);
  if (found == cells_.end()) throw bad_input("an operand is used before it is defined");
  return found->second;
}

Cells Frame::run(const Block& block, const Cells& arguments) {
  if (arguments.size() != block.arguments.size() || block.ops.empty()) {
    throw bad_input("its body takes {} values, but is given {}", block.arguments.size(), arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) define(block.arguments[i].id, arguments[i]);
  for (std::size_t i = 0; i + 1 < block.ops.size(); ++i) translate(block.ops[i]);
  const Operation& last = block.ops.back();
  if (!last.name.ends_with(".return") && !last.name.ends_with(".yield")) {
    throw not_modelled("op '{}' is not modelled", last.name).at({path_, last.line});
  }
  Cells results;
  for (const ValueId id : last.operands) results.push_back(cell(id));
  return results;
}

Cells Frame::call(const Symbol& callee, const Cells& arguments) const {
  const Operation& function = *callee.op;
  if (function.error) throw Error(*function.error);
  const std::string& name = function.attributes.at("sym_name").text();
  if (function.regions.empty() || function.regions[0].empty()) throw not_modelled("@{} has no body to run", name);
  if (depth_ == kDeepestCall)
    throw not_modelled("@{} is recursive, or calls nest more than {} deep", name, kDeepestCall);
  Frame frame(graph_, symbols_, path_, this);
  frame.module_ = callee.module;
  return frame.run(function.regions[0][0], arguments);
}

void Frame::translate(const Operation& op) {
  const SourceLine where{path_, op.line};
  const Translator translator = find_translator(op.name);
  if (!translator) throw unknown_op(op.name).at(where);
  try {
    if (--*ops_left_ < 0) throw bad_input("the function and its calls run more than the limit of {} ops", kMostOps);
    graph_.set_line(op.line);
    const Site site(*this, op);
    if (const Value result = translator(site)) site.set_result(0, result);
  } catch (const Error& error) {
    if (!error.where().file.empty()) throw;
    throw Error(error.status(), fmt::format("{}: {}", op.name, error.what()), where);
  } catch (const std::out_of_range&) {
    throw bad_input("{}: one of its lists of operands, sizes or dimensions is too short", op.name).at(where);
  }
}

Site::Site(Frame& frame, const Operation& op) : frame_(frame), op_(op), first_node_(frame.graph().nodes().size()) {}

const Cell& Site::cell(std::size_t index) const {
  if (index >= operand_count()) throw bad_input("it has {} operands, which is too few", operand_count());
  return frame_.cell(op_.operands[index]);
}

Value Site::operand(std::size_t index) const {
  if (const Value value = *cell(index)) return value;
  throw bad_input("operand {} must be a tensor", index);
}

Values Site::operands() const {
  Values values;
  for (std::size_t i = 0; i < operand_count(); ++i) {
    if (const Value value = *cell(i)) values.push_back(value);
  }
  return values;
}

const Type& Site::result_type(std::size_t index) const {
  if (index >= op_.results.size()) throw bad_input("it has {} results, which is too few", op_.results.size());
  return *op_.results[index].type;
}

const Shape& Site::result_shape() const {
  if (!result_type().is_static()) throw not_modelled("its result needs a static shape, not {}", result_type().text);
  return *result_type().shape;
}

std::int64_t Site::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
  if (fallback && find(name) == nullptr) return *fallback;
  return read_attribute(name, [&value = attribute(name)] { return value.integer(); });
}

Integers Site::integers(std::string_view name, std::optional<Integers> fallback) const {
  if (fallback && find(name) == nullptr) return *std::move(fallback);
  return read_attribute(name, [&value = attribute(name)] { return value.integers(); });
}

const Block& Site::body() const {
  if (op_.regions.empty() || op_.regions[0].empty()) throw bad_input("it has no body");
  return op_.regions[0][0];
}

Value Site::optional_operand(std::size_t place) const {
  const Integers counts = integers("operandSegmentSizes", Integers(operand_count(), 1));
  if (place >= counts.size() || counts[place] == 0) return nullptr;
  return operand(std::count(counts.begin(), counts.begin() + static_cast<std::ptrdiff_t>(place), 1));
}

void Site::set_result(std::size_t index, Value value) const {
  const Type& type = result_type(index);
  if (type.kind != Type::Kind::Other) {
    // In the body of a linalg op, a scalar stands for a whole tensor.
    const bool fits = type.kind == Type::Kind::Scalar || type.admits(value->shape());
    if (!fits || (!type.encoding && value->dtype() != type.dtype())) {
      throw bad_input("its result is declared as {}, but its operands give {} of {}", type.text,
                      to_string(value->shape()), name_of(value->dtype()));
    }
    if (is_sparse(type)) {
      value = encoded(value, type);
    } else if (type.encoding && !value->undefined) {
      value = place(value, spec_of(type, value->shape()), value->index >= first_node_);
    }
  }
  frame_.define(op_.results[index].id, std::make_shared<Value>(value));
}

Value Site::deliver(Value value) const {
  if (!op_.results.empty()) return value;
  *cell(operand_count() - 1) = value;
  return nullptr;
}

}  // namespace tilesim::mlir
