#include "sim/readers/mlir/emit.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/seeding.hpp"

namespace tilesim::mlir {
namespace {

constexpr std::int64_t kFilterPageBytes = 4096;
constexpr std::int64_t kMostFilterTaps = 49;

// Every result is some step's own output: a splat is filled on the chip, and an input is returned as a view.
Value as_output(Value value, const Values& earlier) {
  Graph& graph = *value->graph;
  if (value->kind == Node::Kind::Op && std::ranges::count(earlier, value) == 0) return value;
  graph.set_line(value->line);
  Node output{
      .spec = value->spec, .op = {.name = "reshape", .attributes = {{"shape", value->shape()}}}, .inputs = {value}};
  output.spec.encoding = nullptr;
  if (value->kind == Node::Kind::Splat) {
    output.op.name = "full";
    output.op.attributes.set("value", attribute_of(value->value));
    output.inputs.clear();
  }
  return graph.add(std::move(output));
}

// A convolution's filter, or one of small windows on its way there.
bool reads_as_filter(Value node, std::size_t index) {
  if (node->op.name == "conv2d") return index == 1;
  const Value input = node->inputs[index];
  return implied_permutation(node) && input->rank() == 4 && input->size(2) * input->size(3) <= kMostFilterTaps;
}

// The inputs that are only ever a convolution's filter. In tiles, each 3x3 window would be padded to 32x32.
std::map<Value, bool> find_filters(const Values& nodes) {
  std::map<Value, bool> is_filter;
  for (const Value node : nodes) {
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      is_filter.try_emplace(node->inputs[i], true).first->second &= reads_as_filter(node, i);
    }
  }
  return is_filter;
}

class Emitter {
 public:
  Emitter(const Values& results, const ReadOptions& options, Program& program)
      : options_(options),
        program_(program),
        nodes_(needed_by(results)),
        profiles_(choose_profiles(nodes_)),
        is_filter_(find_filters(nodes_)) {
    program.results.emplace();
    for (const Value result : results) {
      const std::string& name = names_[result] = fmt::format("result{}", program.results->size());
      program.results->push_back({name, name});
    }
  }

  void emit() {
    for (const Value node : nodes_) {
      TensorDeclaration tensor{.name = name(node), .spec = node->spec, .where = {program_.where.file, node->line}};
      if (node->kind == Node::Kind::Op) {
        add_step(node, tensor);
      } else {
        give_data(node, tensor);
      }
      program_.tensors.push_back(std::move(tensor));
    }
  }

 private:
  const std::string& name(Value node) {
    std::string& name = names_[node];
    if (!name.empty()) return name;
    if (node->kind == Node::Kind::Argument) return name = node->name;
    const int count = ++tensors_of_line_[node->line];
    return name = count == 1 ? fmt::format("line{}", node->line) : fmt::format("line{}_{}", node->line, count);
  }

  void add_step(Value node, const TensorDeclaration& output) {
    Op op = node->op;
    for (const Value input : node->inputs) op.inputs.push_back(name(input));
    op.output = output.name;
    program_.steps.push_back({std::move(op), output.where});
  }

  void give_data(Value node, TensorDeclaration& tensor) {
    if (node->kind == Node::Kind::Splat) tensor.fill = node->value;
    if (node->entries && node->spec.encoding) {
      tensor.entries = std::make_shared<const SparseEntries>(node->entries());
    } else if (node->elements) {
      tensor.constant =
          std::make_shared<const HostTensor>(node->type ? *node->type->shape : node->shape(), node->elements());
    }
    if (node->kind == Node::Kind::Argument && !arguments_.insert(node->name).second) {
      throw not_modelled("{} is used in two encodings, which is not modelled; pass it twice", node->name);
    }
    if (const auto file = options_.inputs.find(node->name); file != options_.inputs.end()) tensor.file = file->second;
    if (const auto profile = profiles_.find(node); profile != profiles_.end()) tensor.profile = profile->second;
    if (is_filter_[node] && !node->placed && !is_block_float(node->dtype())) {
      tensor.spec.layout = Layout::RowMajor;
      tensor.spec.page_size = kFilterPageBytes;
    }
  }

  const ReadOptions& options_;
  Program& program_;
  Values nodes_;
  std::map<Value, DataProfile> profiles_;
  std::map<Value, bool> is_filter_;
  std::map<Value, std::string> names_;
  std::set<std::string> arguments_;
  std::map<int, int> tensors_of_line_;
};

}  // namespace

void emit_program(const Values& results, const ReadOptions& options, Program& program) {
  Values outputs;
  for (const Value result : results) outputs.push_back(as_output(result, outputs));
  Emitter(outputs, options, program).emit();
}

}  // namespace tilesim::mlir
