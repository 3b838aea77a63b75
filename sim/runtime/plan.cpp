#include "sim/runtime/plan.hpp"

#include <algorithm>
#include <utility>

#include "sim/readers/data_file.hpp"

namespace tilesim {
namespace {

std::vector<std::string> tensors_named_by(const KernelProgram& program) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  };
  const auto add_all = [&](const Arguments& arguments) {
    for (const Argument& argument : arguments) add(argument.tensor);
  };
  for (const KernelSpec& kernel : program.kernels) {
    add_all(kernel.compile_time_args);
    add_all(kernel.common_runtime_args);
    for (const auto& [name, argument] : kernel.named_compile_time_args) add(argument.tensor);
    for (const auto& [name, tensor] : kernel.bindings.tensors) add(tensor);
    for (const auto& [core, arguments] : kernel.runtime_args) add_all(arguments);
  }
  for (const CbSpec& cb : program.cbs) add(cb.buffer);
  return names;
}

class Planner {
 public:
  explicit Planner(const Program& program)
      : program_(program),
        // A kernel could write through a view, and change two tensors at once.
        allows_views_(std::ranges::all_of(program.steps,
                                          [](const Step& step) { return std::holds_alternative<Op>(step.work); })) {
    for (const TensorDeclaration& declaration : program.tensors) plan_.tensors[declaration.name] = {declaration};
  }

  Plan make() {
    guarded([&] { list_views(); });
    for (index_ = 0; index_ < program_.steps.size(); ++index_) {
      guarded([&] { plan_step(program_.steps[index_]); });
    }
    index_ = std::max<std::size_t>(program_.steps.size(), 1) - 1;
    guarded([&] { plan_endings(); });
    choose_profiles();
    return std::move(plan_);
  }

 private:
  template <class Work>
  void guarded(const Work& work) const {
    try {
      work();
    } catch (const Error& error) {
      throw StepError(error.at(index_ < program_.steps.size() ? program_.steps[index_].where : program_.where), index_);
    }
  }

  // The tensor as a step finds it.
  const TensorSpec& read(const std::string& name, std::size_t step) {
    const auto found = plan_.tensors.find(name);
    if (found == plan_.tensors.end()) {
      std::vector<std::string> known;
      known.reserve(plan_.tensors.size());
      for (const auto& [other, tensor] : plan_.tensors) known.push_back(other);
      throw bad_input("tensor '{}' is not declared, and no earlier step writes it; {}", name, suggest(name, known));
    }
    PlannedTensor& tensor = found->second;
    has_grown_ |= step > tensor.last_step;
    tensor.last_step = std::max(tensor.last_step, step);
    if (current_.contains(name)) return current_[name];
    TensorDeclaration& declaration = tensor.declaration;
    if (!declaration.has_shape || !declaration.has_dtype) {
      if (declaration.file.empty()) {
        throw bad_input("tensor '{}' is read before it is written, so it needs a '{}'", name,
                        declaration.has_shape ? "dtype" : "shape")
            .at(declaration.where);
      }
      if (!declaration.has_shape) declaration.spec.shape = read_data_shape(declaration.file);
      if (!declaration.has_dtype) declaration.spec.dtype = read_data_dtype(declaration.file);
    }
    return current_[name] = declaration.spec;
  }

  // To name a view is to use its base. With a base come those of its views that must be checked in the end.
  void add_aliases(std::vector<std::string>& uses, const Op* op) const {
    const auto has = [&](const std::string& name) { return std::ranges::count(uses, name) > 0; };
    for (const TensorDeclaration* view : views_) {
      if (op && (has(view->name) || op->output == view->name || op->output == view->view_of)) {
        throw bad_input("only kernel steps may use the view '{}', or write its base; use 'reshape' between ops",
                        view->name);
      }
      if (has(view->name) && !has(view->view_of)) uses.push_back(view->view_of);
    }
    for (const TensorDeclaration* view : views_) {
      if (!op && view->expect && has(view->view_of) && !has(view->name)) uses.push_back(view->name);
    }
  }

  void list_views() {
    for (const TensorDeclaration& tensor : program_.tensors) {
      if (tensor.view_of.empty()) continue;
      const auto base = plan_.tensors.find(tensor.view_of);
      if (base == plan_.tensors.end() || !base->second.declaration.view_of.empty()) {
        throw bad_input("'view_of' must name a declared tensor that is no view itself, not '{}'", tensor.view_of)
            .at(tensor.where);
      }
      views_.push_back(&tensor);
    }
  }

  void plan_step(const Step& step) {
    PlannedStep& planned = plan_.steps.emplace_back();
    const Op* op = std::get_if<Op>(&step.work);
    planned.uses = op ? op->inputs : tensors_named_by(std::get<KernelProgram>(step.work));
    add_aliases(planned.uses, op);
    for (const std::string& name : planned.uses) planned.inputs.push_back(read(name, index_));
    for (std::size_t i = 0; !op && i < planned.uses.size(); ++i) {
      if (planned.inputs[i].encoding)
        throw not_modelled("a kernel step on sparse tensor '{}' is not modelled; run to_dense first", planned.uses[i]);
    }
    if (!op) return;

    const Inferred inferred = infer_output(*op, planned.inputs);
    element_count(inferred.shape);
    const auto [place, undeclared] = plan_.tensors.try_emplace(op->output);
    TensorDeclaration& declaration = place->second.declaration;
    if (undeclared) declaration = {.name = op->output, .has_shape = false, .has_dtype = false, .where = step.where};
    if (declaration.spec.encoding)
      throw not_modelled("a sparse output is not modelled; remove the 'encoding' of '{}'", op->output);
    if (declaration.has_shape && declaration.spec.shape != inferred.shape) {
      throw bad_input("{} gives shape {}, but '{}' is declared as {}; correct the shape or leave it out", op->name,
                      to_string(inferred.shape), op->output, to_string(declaration.spec.shape));
    }
    planned.output = declaration.spec;
    planned.output.shape = inferred.shape;
    if (!declaration.has_dtype) planned.output.dtype = inferred.dtype;
    const OpDefinition& definition = find_op(op->name);
    planned.is_view = allows_views_ && definition.is_view && definition.is_view(*op, planned.inputs[0], planned.output);
    place->second.last_step = index_;
    current_[op->output] = planned.output;
  }

  void plan_endings() {
    for (const Result& result : program_.results.value_or(std::vector<Result>{})) read(result.tensor, 0);
    std::vector<const PlannedTensor*> expected;
    for (const auto& [name, tensor] : plan_.tensors) {
      if (!tensor.declaration.expect) continue;
      if (!current_.contains(name)) {
        throw bad_input("tensor '{}' has an 'expect', but no step names it; pass it to a kernel as {{address: {}}}",
                        name, name)
            .at(tensor.declaration.where);
      }
      if (tensor.declaration.expect->op) expected.push_back(&tensor);
    }
    // What an expectation reads lives until it is checked, which may put off another's check in turn.
    do {
      has_grown_ = false;
      for (const PlannedTensor* tensor : expected) plan_expectation(*tensor);
    } while (has_grown_);
    for (const auto& [name, spec] : current_) {
      if (!plan_.steps.empty()) plan_.steps[plan_.tensors[name].last_step].last_uses.push_back(name);
    }
  }

  void plan_expectation(const PlannedTensor& tensor) try {
    const Op& op = *tensor.declaration.expect->op;
    InputSpecs inputs;
    for (const std::string& input : op.inputs) inputs.push_back(read(input, tensor.last_step));
    const Shape shape = infer_output(op, inputs).shape, &own = current_[tensor.declaration.name].shape;
    if (shape != own) {
      throw bad_input("'expect' gives shape {}, but '{}' is {}", to_string(shape), tensor.declaration.name,
                      to_string(own));
    }
    suit_inputs(op, inputs);
  } catch (const Error& error) {
    throw error.at(tensor.declaration.where);
  }

  void suit_inputs(const Op& op, const InputSpecs& inputs) {
    const OpDefinition& definition = find_op(op.name);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto readers = profiles_.find(op.output);
      if (definition.keeps_values && readers != profiles_.end()) {
        profiles_[op.inputs[i]] = DataProfile(readers->second);
      } else if (definition.input_data) {
        profiles_[op.inputs[i]] = definition.input_data(op, inputs, i);
      }
    }
  }

  // From the last step back, so that a tensor's first reader has the last word.
  void choose_profiles() {
    for (std::size_t i = program_.steps.size(); i-- > 0;) {
      if (const Op* op = std::get_if<Op>(&program_.steps[i].work)) suit_inputs(*op, plan_.steps[i].inputs);
    }
    for (auto& [name, tensor] : plan_.tensors) tensor.profile = tensor.declaration.profile.value_or(profiles_[name]);
  }

  const Program& program_;
  bool allows_views_;
  std::vector<const TensorDeclaration*> views_;  // those that the program declares
  Plan plan_;
  std::size_t index_ = 0;
  bool has_grown_ = false;  // some tensor's life
  std::map<std::string, TensorSpec> current_;
  std::map<std::string, DataProfile> profiles_;
};

}  // namespace

Plan plan_program(const Program& program) { return Planner(program).make(); }

}  // namespace tilesim
