#include "sim/readers/mlir_reader.hpp"

#include <algorithm>
#include <map>

#include "models/interface/files.hpp"
#include "sim/readers/data_file.hpp"
#include "sim/readers/mlir/emit.hpp"
#include "sim/readers/mlir/sparse.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim {
namespace {

using namespace mlir;

// Weights may be in the file, as two hexadecimal digits a byte.
constexpr std::int64_t kMaxMlirBytes = std::int64_t{1} << 30;

struct Function : Symbol {
  const Symbols* symbols;
  bool runs_by_default;

  const std::string& name() const { return op->attributes.at("sym_name").text(); }
  const Attribute::List& argument_types() const { return op->attributes.at("function_type").at("inputs").list(); }
};

// tt-mlir hoists work on constants into functions of their own, which are not entry points.
bool is_entry_point(const Operation& function) {
  const Attribute* visibility = function.attributes.find("sym_visibility");
  return (visibility == nullptr || visibility->text() == "public") && function.attributes.find("const_eval") == nullptr;
}

void collect(const std::vector<Operation>& ops, bool on_chip, Symbols& symbols, std::vector<Function>& functions) {
  for (const Operation& op : ops) {
    if (op.name == "func.func" || op.name == "memref.global")
      symbols.emplace(op.attributes.at("sym_name").text(), Symbol{&op, &ops});
    if (op.name == "func.func") functions.push_back({{&op, &ops}, &symbols, on_chip && is_entry_point(op)});
    if (!op.name.ends_with("module") || op.regions.empty()) continue;
    for (const Block& block : op.regions[0])
      collect(block.ops, on_chip && !op.name.ends_with("cpu_module"), symbols, functions);
  }
}

std::vector<Function> select(std::vector<Function> functions, const std::string& wanted) {
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const Function& function : functions) names.push_back(function.name());
  const std::string bare = wanted.starts_with('@') ? wanted.substr(1) : wanted;
  std::erase_if(functions,
                [&](const Function& each) { return wanted.empty() ? !each.runs_by_default : each.name() != bare; });
  if (functions.empty() && !wanted.empty())
    throw bad_input("there is no function '{}'; {}", wanted, suggest(bare, names));
  return functions;
}

std::string argument_name(std::size_t index) { return fmt::format("arg{}", index); }

// Each name must be an argument of one of the functions at least.
template <class Map>
void check_argument_names(const Map& given, std::string_view option, const std::vector<Function>& functions) {
  std::vector<std::string> names;
  for (const Function& function : functions) {
    if (function.op->error) return;
    while (names.size() < function.argument_types().size()) names.push_back(argument_name(names.size()));
  }
  for (const auto& [name, value] : given) {
    if (std::ranges::count(names, name) > 0) continue;
    throw bad_input(
        "{} names '{}', but {}", option, name,
        names.empty() ? "there are no arguments" : fmt::format("the arguments are arg0 to {}", names.back()));
  }
}

Shape argument_shape(const std::string& name, const Type& type, const ReadOptions& options) {
  const auto stated = options.shapes.find(name);
  const auto file = options.inputs.find(name);
  // A slice may be given the shape or the data of the tensor that it is cut from.
  const bool is_slice = is_sparse(type) && !type.encoding->at("slices").list().empty();
  if (stated == options.shapes.end() && type.is_static() && !(is_slice && file != options.inputs.end()))
    return *type.shape;
  if (stated == options.shapes.end() && file == options.inputs.end()) {
    throw bad_input("{0} is {1}; give its sizes with --shape {0}=AxB or its data with --input {0}=FILE", name,
                    type.text);
  }
  Shape shape = stated != options.shapes.end()
                    ? stated->second
                    : read_data_shape(file->second, type.shape ? std::optional(type.shape->size()) : std::nullopt);
  if (!is_slice && !type.admits(shape))
    throw bad_input("{} is {}, which cannot have shape {}", name, type.text, to_string(shape));
  return shape;
}

Value argument(Graph& graph, const std::string& name, const Type& type, const ReadOptions& options) {
  if (type.kind == Type::Kind::Other) return nullptr;
  if (is_sparse(type)) return sparse_argument(graph, name, type, argument_shape(name, type, options));
  return graph.add({.kind = Node::Kind::Argument,
                    .spec = spec_of(type, argument_shape(name, type, options)),
                    .name = name,
                    .type = &type,
                    .placed = type.encoding.has_value()});
}

// A function that does nothing still has its sparse arguments stored, and these are read back from the chip.
Values read_back_arguments(const Function& function, Graph& graph, const ReadOptions& options) {
  const auto& body = function.op->regions;
  const bool is_empty =
      body.empty() || body[0].empty() || (body[0][0].ops.size() == 1 && body[0][0].ops[0].operands.empty());
  Values results;
  for (std::size_t i = 0; is_empty && i < function.argument_types().size(); ++i) {
    const Type& type = function.argument_types()[i].type();
    if (is_sparse(type)) results.push_back(to_dense(argument(graph, argument_name(i), type, options)));
  }
  return results;
}

// What the function returns, and then the arguments that it writes in place and does not return.
Values translate(const Function& function, Graph& graph, const std::string& path, const ReadOptions& options) {
  if (function.op->error) throw Error(*function.op->error);
  graph.set_line(function.op->line);
  if (Values results = read_back_arguments(function, graph, options); !results.empty()) return results;
  Values arguments;
  Cells cells;
  for (const Attribute& type : function.argument_types()) {
    arguments.push_back(argument(graph, argument_name(cells.size()), type.type(), options));
    cells.push_back(std::make_shared<Value>(arguments.back()));
  }
  Values results;
  for (const Cell& cell : Frame(graph, *function.symbols, path).call(function, cells)) {
    if (*cell != nullptr) results.push_back(*cell);
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (*cells[i] != arguments[i] && std::ranges::count(results, *cells[i]) == 0) results.push_back(*cells[i]);
  }
  return results;
}

Program program_of(const Function& function, const std::string& path, const ReadOptions& options) {
  Program program{.name = function.name(), .is_function = true, .where = {path, function.op->line}};
  try {
    Graph graph(options.shape_rule);
    graph.bindings = options.bindings;
    const Values results = translate(function, graph, path, options);
    if (results.empty()) throw Error(Status::Skipped, fmt::format("@{} returns and writes nothing", program.name));
    emit_program(results, options, program);
  } catch (const Error& error) {
    program = {.name = program.name, .where = program.where, .refusal = error.at(program.where)};
  }
  return program;
}

// Sections may have functions of one name and different ranks. --shape is for those that it suits, if any does.
void drop_other_ranks(std::vector<Function>& functions, const ReadOptions& options) {
  const auto differs = [&](const Function& function) {
    for (std::size_t i = 0; !function.op->error && i < function.argument_types().size(); ++i) {
      const auto given = options.shapes.find(argument_name(i));
      const std::optional<Shape>& declared = function.argument_types()[i].type().shape;
      if (given != options.shapes.end() && declared && declared->size() != given->second.size()) return true;
    }
    return false;
  };
  if (!options.function.empty() && !std::ranges::all_of(functions, differs)) std::erase_if(functions, differs);
}

// The sections of a file may each have a function of the same name.
void name_folders(Workload& workload) {
  std::map<std::string, int> uses;
  for (const Program& program : workload) ++uses[program.name];
  for (Program& program : workload) {
    program.folder = safe_file_name(uses[program.name] > 1 ? fmt::format("{}-line{}", program.name, program.where.line)
                                                           : program.name);
  }
}

Workload workload_of(const File& file, const ReadOptions& options) {
  std::vector<Symbols> symbols(file.sections.size());
  std::vector<Function> functions;
  Workload workload;
  for (std::size_t i = 0; i < file.sections.size(); ++i) {
    const Section& section = file.sections[i];
    collect(section.ops, true, symbols[i], functions);
    if (section.error)
      workload.push_back({.name = "section", .where = section.error->where(), .refusal = section.error});
  }
  const auto is_wanted = [&](const Function& function) { return function.name() == options.function; };
  if (!workload.empty() &&
      (functions.empty() || (!options.function.empty() && std::ranges::none_of(functions, is_wanted)))) {
    throw Error(*workload.front().refusal);
  }
  if (!options.function.empty()) workload.clear();
  functions = select(std::move(functions), options.function);
  drop_other_ranks(functions, options);
  check_argument_names(options.inputs, "--input", functions);
  check_argument_names(options.shapes, "--shape", functions);
  for (const Function& function : functions) workload.push_back(program_of(function, file.path, options));
  std::ranges::stable_sort(workload, {}, [](const Program& program) { return program.where.line; });
  return workload;
}

}  // namespace

Workload translate_mlir(const File& file, const ReadOptions& options) {
  Workload workload = workload_of(file, options);
  const auto is_idle = [](const Program& each) { return each.refusal && each.refusal->status() == Status::Skipped; };
  if (std::ranges::all_of(workload, is_idle)) {
    throw bad_input("there is nothing to run: no public function has a result; name a private one with --function");
  }
  if (workload.size() > 1) name_folders(workload);
  return workload;
}

Workload read_mlir(const std::string& path, const ReadOptions& options) try {
  const std::string text = read_text_file(path, kMaxMlirBytes);
  ReadOptions bound = options;
  bound.bindings = canonical_bindings(options.bindings, text);
  return translate_mlir(*parse(text, path), bound);
} catch (const Error& error) {
  throw error.at({path});
}

}  // namespace tilesim
