#include "sim/runtime/run_program.hpp"

#include <algorithm>
#include <filesystem>

#include "models/interface/files.hpp"
#include "sim/program/sparse_tensor.hpp"
#include "sim/readers/data_file.hpp"
#include "sim/readers/npy.hpp"
#include "sim/reference/verify.hpp"
#include "sim/runtime/lower_op.hpp"
#include "sim/runtime/op_verifier.hpp"
#include "sim/runtime/plan.hpp"
#include "sim/runtime/sparse_store.hpp"

namespace tilesim {
namespace {

StepReport blank_report(const Step& step) {
  if (const Op* op = std::get_if<Op>(&step.work)) return {.op = op->name, .name = op->output, .line = step.where.line};
  return {.op = std::get<KernelProgram>(step.work).name, .line = step.where.line};
}

TensorReport describe(const DeviceTensor& tensor) {
  if (tensor.sparse) return {.name = tensor.name, .spec = tensor.spec, .bytes = tensor.sparse->stored_bytes};
  const PageLayout& layout = tensor.layout;
  return {tensor.name, tensor.spec, layout.page_rows, layout.page_columns, layout.pages() * layout.page_bytes};
}

// One pass over a program, in which the steps marked in `with_data` move data.
class Pass {
 public:
  Pass(const Program& program, const Plan& plan, Chip& chip, const RunOptions& options, std::vector<bool> with_data)
      : program_(program),
        plan_(plan),
        options_(options),
        with_data_(std::move(with_data)),
        memory_(chip),
        launcher_(chip, memory_, options, report_.findings),
        verifier_(program, plan, options.jobs, report_.steps) {}

  ProgramReport run() {
    for (RunListener* listener : options_.listeners) listener->starting(program_);
    memory_.on_placed = [this](const DeviceTensor& tensor, const DeviceTensor* base) {
      for (RunListener* listener : options_.listeners) listener->placed(tensor, base);
    };
    for (index_ = 0; index_ < program_.steps.size(); ++index_) {
      const Step& step = program_.steps[index_];
      StepReport& report = report_.steps.emplace_back(blank_report(step));
      report.needed_data = options_.timing_only && with_data_[index_];
      try {
        run_step(step, report);
      } catch (const Error& error) {
        report.fail(error.status(), error.at(step.where).describe());
        break;
      }
      for (Finding& finding : report_.findings) {
        if (finding.place.where.file.empty()) finding.place.where = step.where;
      }
      if (options_.progress)
        options_.progress(static_cast<double>(index_ + 1) / static_cast<double>(program_.steps.size()));
    }
    verifier_.finish();
    if (program_.steps.empty()) save_untouched_results();
    return std::move(report_);
  }

  // The steps that were passed over for want of data.
  const std::vector<std::size_t>& starved() const { return starved_; }

 private:
  void run_step(const Step& step, StepReport& report) {
    const PlannedStep& planned = plan_.steps[index_];
    try {
      if (const Op* op = std::get_if<Op>(&step.work)) {
        run_op(*op, planned, report);
      } else {
        run_kernels(std::get<KernelProgram>(step.work), planned, report);
      }
    } catch (const NeedsData&) {
      starved_.push_back(index_);
    }
    for (const std::string& name : planned.last_uses) {
      if (verifies()) check_expectation(name, report);
      if (!options_.timing_only) save(name);
    }
    for (const std::string& name : planned.last_uses) tensors_.erase(name);
  }

  bool verifies() const { return options_.verify && !options_.timing_only; }

  // A tensor takes its place at its first use.
  const DeviceTensor& place(const std::string& name) try {
    TensorHandle& tensor = tensors_[name];
    if (tensor) return *tensor;
    const TensorDeclaration& declared = plan_.tensors.at(name).declaration;
    if (declared.spec.encoding) {
      filled_.insert(name);
      return *(tensor = store_sparse(plan_.tensors.at(name), options_.seed, launcher_));
    }
    tensor = declared.view_of.empty() ? memory_.allocate(name, declared.spec, declared.address)
                                      : memory_.view(place(declared.view_of), name, declared.spec);
    return *tensor;
  } catch (const Error& error) {
    throw error.at(plan_.tensors.at(name).declaration.where);
  }

  // And gets its first contents when a step needs them.
  const DeviceTensor& use(const std::string& name) try {
    const DeviceTensor& tensor = place(name);
    if ((with_data_.empty() || with_data_[index_]) && filled_.insert(name).second) fill(tensor, plan_.tensors.at(name));
    return tensor;
  } catch (const Error& error) {
    throw error.at(plan_.tensors.at(name).declaration.where);
  }

  void fill(const DeviceTensor& tensor, const PlannedTensor& planned) {
    const TensorDeclaration& declaration = planned.declaration;
    if (!declaration.view_of.empty()) return;
    const std::optional<Expectation>& expect = declaration.expect;
    const bool expects_of_itself = expect && expect->op && std::ranges::count(expect->op->inputs, tensor.name) > 0;
    if (!declaration.file.empty()) {
      load_data(declaration.file, tensor, declaration.padding);
    } else if (declaration.fill) {
      fill_tensor(tensor, *declaration.fill);
    } else if (declaration.constant) {
      write_tensor(tensor, declaration.constant->values);
    } else if (declaration.entries || declaration.density) {
      write_entries(tensor, first_entries(planned, options_.seed));
    } else if (expect && !expects_of_itself) {
      poison_tensor(tensor);
    } else if (const auto tiles = deferred_tiles(tensor, planned.profile, options_.seed)) {
      memory_.defer(tensor, tiles);
    } else {
      generate_tensor(tensor, planned.profile, options_.seed);
    }
    if (expects_of_itself && verifies()) first_contents_.try_emplace(tensor.name, tensor);
    launcher_.tell_loaded(tensor, declaration.padding);
  }

  void run_op(const Op& op, const PlannedStep& planned, StepReport& report) {
    TensorRefs inputs;
    for (const std::string& name : op.inputs) report.inputs.push_back(describe(*inputs.emplace_back(&place(name))));
    // An op may overwrite one of its inputs, whose old value needs a name of its own while both are on the chip.
    TensorHandle replaced;
    if (const auto old = tensors_.find(op.output); old != tensors_.end()) {
      use(op.output);
      replaced = memory_.view(*old->second, op.output + ".before", old->second->spec);
      std::ranges::replace(inputs, old->second.get(), replaced.get());
    }
    const DeviceTensor& output =
        *(tensors_[op.output] = planned.is_view ? memory_.view(*inputs[0], op.output, planned.output)
                                                : memory_.allocate(op.output, planned.output,
                                                                   plan_.tensors.at(op.output).declaration.address));
    filled_.insert(op.output);
    // Only now that all are known to fit.
    for (const std::string& name : op.inputs) use(name);
    written_.insert(op.output);
    report.attributes = op.attributes.values();
    report.outputs.push_back(describe(output));
    if (const auto& count = find_op(op.name).multiply_adds)
      report.multiply_adds = count(op, planned.inputs, output.spec.shape);
    for (const DeviceTensor* input : inputs) {
      if (input->sparse) report.multiply_adds *= input->sparse->entries.density();
    }

    if (planned.is_view) {
      report.engine = "view";
    } else {
      lower_op(op, inputs, output, with_data_[index_], launcher_, report);
    }
    if (verifies()) verifier_.verify(index_, inputs, output);
  }

  void run_kernels(const KernelProgram& kernels, const PlannedStep& planned, StepReport& report) {
    verifier_.finish();
    for (const std::string& name : planned.uses) use(name);
    report.engine = "kernels";
    for (const KernelSpec& kernel : kernels.kernels) {
      if (kernel.type == KernelType::Compute) last_compute_ = &kernel.compute;
    }
    const std::set<std::string> written = launcher_.launch(kernels, with_data_[index_], report);
    for (const std::string& name : planned.uses) {
      const bool is_output =
          written.contains(name) || (plan_.tensors.at(name).declaration.expect && !written_.contains(name));
      (is_output ? report.outputs : report.inputs).push_back(describe(use(name)));
      if (is_output) written_.insert(name);
    }
    if (!report.outputs.empty()) report.name = report.outputs[0].name;
  }

  void check_expectation(const std::string& name, StepReport& report) {
    const TensorDeclaration& declaration = plan_.tensors.at(name).declaration;
    if (!declaration.expect) return;
    verifier_.finish();
    const Expectation& expect = *declaration.expect;
    const Limits limits{expect.atol, expect.pcc, report.misnormalised};
    const DeviceTensor& tensor = use(name);
    if (!expect.op)
      return record(report, verify_values(read_data(expect.file), tensor, limits), name, declaration.where);
    TensorRefs inputs;
    for (const std::string& input : expect.op->inputs) {
      const auto first = first_contents_.find(input);
      inputs.push_back(input == name && first != first_contents_.end() ? &first->second : &use(input));
    }
    // How far a kernel's result may stray depends on how its compute units were set.
    Op op = *expect.op;
    if (last_compute_) {
      op.compute.math_fidelity = op.compute.math_fidelity.value_or(last_compute_->math_fidelity);
      op.compute.fp32_dest_acc_en = op.compute.fp32_dest_acc_en.value_or(last_compute_->fp32_dest_acc_en);
    }
    record(report, verify_op(op, inputs, tensor, limits, options_.jobs), name, declaration.where);
  }

  void save(const std::string& name) {
    if (options_.out.empty()) return;
    const auto write = [&](const std::string& file) {
      write_npy(std::filesystem::path(options_.out) / program_.folder / (safe_file_name(file) + ".npy"), use(name));
    };
    if (const auto stored = tensors_.find(name); stored != tensors_.end() && stored->second->sparse) {
      write_level_arrays(std::filesystem::path(options_.out) / program_.folder / (safe_file_name(name) + ".levels"),
                         *stored->second->sparse);
    }
    if (!program_.results) return written_.contains(name) ? write(name) : void();
    for (const Result& result : *program_.results) {
      if (result.tensor == name) write(result.file);
    }
  }

  // A function may return an argument or a constant without any step.
  void save_untouched_results() {
    for (const Result& result : program_.results.value_or(std::vector<Result>{})) {
      if (!options_.timing_only) save(result.tensor);
    }
  }

  const Program& program_;
  const Plan& plan_;
  const RunOptions& options_;
  std::vector<bool> with_data_;
  ProgramReport report_;
  DeviceMemory memory_;
  Launcher launcher_;
  OpVerifier verifier_;
  std::size_t index_ = 0;
  const ComputeConfig* last_compute_ = nullptr;
  std::map<std::string, TensorHandle> tensors_;
  std::set<std::string> filled_;
  std::set<std::string> written_;
  std::map<std::string, Snapshot> first_contents_;
  std::vector<std::size_t> starved_;
};

// The given steps, and all that feed them. A kernel step may write any tensor that it names.
std::vector<bool> with_their_feeders(const std::vector<std::size_t>& steps, const Program& program, const Plan& plan) {
  std::vector<bool> marked(program.steps.size());
  for (const std::size_t step : steps) marked[step] = true;
  std::set<std::string> needed;
  for (std::size_t i = marked.size(); i-- > 0;) {
    const std::vector<std::string>& uses = plan.steps[i].uses;
    const Op* op = std::get_if<Op>(&program.steps[i].work);
    const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
    if (op ? is_needed(op->output) : std::ranges::any_of(uses, is_needed)) marked[i] = true;
    if (marked[i]) needed.insert(uses.begin(), uses.end());
  }
  return marked;
}

}  // namespace

ProgramReport refuse_program(const Program& program, const Error& error, std::size_t step) {
  StepReport report = step < program.steps.size() ? blank_report(program.steps[step])
                                                  : StepReport{.op = program.name, .line = program.where.line};
  if (error.where().file == program.where.file && error.where().line > 0 && program.refusal)
    report.line = error.where().line;
  report.fail(error.status(), error.at(program.where).describe());
  return {{std::move(report)}};
}

ProgramReport run_program(const Program& program, Chip& chip, const RunOptions& options) try {
  if (program.refusal) return refuse_program(program, *program.refusal, program.steps.size());
  const Plan plan = plan_program(program);
  // A timing-only run learns in one pass which steps need data, and then starts over with it.
  std::vector<std::size_t> starved;
  while (true) {
    Pass pass(
        program, plan, chip, options,
        options.timing_only ? with_their_feeders(starved, program, plan) : std::vector(program.steps.size(), true));
    ProgramReport report = pass.run();
    if (pass.starved().empty()) return report;
    starved.insert(starved.end(), pass.starved().begin(), pass.starved().end());
  }
} catch (const StepError& error) {
  return refuse_program(program, error, error.step);
} catch (const Error& error) {
  return refuse_program(program, error);
}

}  // namespace tilesim
