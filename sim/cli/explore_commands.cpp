// tilesim sweep, lower and diff. They share a file because CLI11 is slow to compile.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "models/interface/files.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/output.hpp"
#include "sim/cli/progress_bar.hpp"
#include "sim/explore/lower.hpp"
#include "sim/explore/slurm.hpp"
#include "sim/explore/sweep.hpp"
#include "sim/readers/workload.hpp"
#include "sim/report/diff.hpp"
#include "sim/report/summary.hpp"
#include "sim/runtime/host_limits.hpp"

namespace tilesim {
namespace {

// A bar on a terminal; in a log, a line now and then.
class SweepProgress {
 public:
  void show(std::size_t done, std::size_t all) {
    bar_.show(static_cast<double>(done) / static_cast<double>(all));
    if (isatty(STDERR_FILENO) != 0 || Clock::now() < next_line_) return;
    next_line_ = Clock::now() + kInterval;
    fmt::print(stderr, "{} of {} points\n", done, all);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kInterval{5};
  ProgressBar bar_;
  Clock::time_point next_line_ = Clock::now() + kInterval;
};

struct SweepCommand {
  std::vector<std::string> files, varied, costs;
  WorkloadOptions workload;
  SweepOptions options;
  std::string html;
  bool json = false;
  std::optional<std::size_t> task;

  SweepPlan plan(bool names_config) const {
    SweepPlan plan;
    plan.add_files(files);
    if (names_config) plan.config = workload.chip.config;
    std::ranges::move(workload.chip.overrides(), std::back_inserter(plan.sets));
    for (const std::string& vary : varied)
      std::apply([&](const auto&... parts) { plan.vary(parts...); }, split_assignment(vary, "--vary"));
    for (const std::string& cost : costs)
      std::apply([&](const auto&... parts) { plan.weigh(parts...); }, split_assignment(cost, "--cost"));
    if (plan.keys().empty()) throw bad_input("there is nothing to vary; add --vary KEY=V1,V2, or name a sweep file");
    return plan;
  }

  Status run(const SweepPlan& plan) {
    options.read = workload.read_options();
    options.run = workload.run;
    if (options.slurm && options.folder.empty()) options.folder = "tilesim-sweep";
    if (task) return run_task(plan);
    std::optional<SweepProgress> progress(std::in_place);
    options.progress = [&](std::size_t done, std::size_t all) { progress->show(done, all); };
    options.note = [](const std::string& text) {
      fmt::print(stderr, "{}\n", Painter(STDERR_FILENO)(text, Colour::Dim));
    };
    Sweep sweep(plan, options);
    const SweepResults& results = sweep.run();
    progress.reset();
    if (!html.empty()) write_file(html, results.page());
    json ? results.write_json(print_result) : print_result(results.table(Painter(STDOUT_FILENO)));
    return results.status();
  }

  Status run_task(const SweepPlan& plan) {
    const char* granted = std::getenv("SLURM_CPUS_PER_TASK");
    options.run.jobs = std::clamp<long>(granted ? std::strtol(granted, nullptr, 10) : 1, 1, host_cores());
    Sweep(plan, options).run_task(*task);
    return Status::Ok;
  }
};

struct LowerCommand {
  std::string path;
  WorkloadOptions options;

  Json lower(std::vector<std::string>& written) const {
    if (options.run.timing_only)
      throw bad_input("lower writes the data that the kernels read, so it cannot be --timing-only; leave that out");
    const ChipConfig chip = options.chip.load();
    ProgressBar bar;
    WorkloadRun run{.name = path, .options = options.run, .maps = false};
    run.options.progress = [&](double share) { bar.show(share); };
    return lower_workload(read_workload(path, options.read_options(), chip), chip, run, written);
  }

  Status run() const {
    std::vector<std::string> written;
    const Json report = lower(written);
    const Painter paint(STDOUT_FILENO);
    print_result(render_summary(report, paint) + "\n");
    for (const std::string& file : written) print_result(fmt::format("Wrote {}\n", paint(file)));
    if (written.empty()) print_result("No kernel was launched, so there is no program to write.\n");
    fmt::print(stderr, "{}", render_problems(report, Painter(STDERR_FILENO)));
    return status_of(report);
  }
};

struct DiffCommand {
  std::string a, b;
  bool json = false;
  std::optional<double> most_percent;

  Status run() const {
    const Json diff = diff_reports(a, b);
    print_result(json ? dump_json(diff) : render_diff(diff, Painter(STDOUT_FILENO)));
    if (!most_percent) return Status::Ok;
    if (status_of(diff["b"]) != Status::Ok)
      throw workload_fault("B did not succeed, so its time cannot pass --fail-above");
    const double percent = 100 * diff.value("change", 0.0);
    if (percent > *most_percent)
      throw workload_fault("B takes {:.2f}% longer than A, and --fail-above allows {}%", percent, *most_percent);
    return Status::Ok;
  }
};

}  // namespace

void add_sweep_command(CLI::App& app, Status& status) {
  const auto command = std::make_shared<SweepCommand>();
  SweepOptions& options = command->options;
  CLI::App& parser = *app.add_subcommand("sweep", "Run workloads over many chips and settings");
  parser.add_option("WORKLOAD", command->files, "Workloads, or a sweep file")->required();
  add_repeatable(parser, "--vary", command->varied, "KEY=V1,V2,...",
                 "A config key, a descriptor's field (steps.0.compute.math_fidelity) or 'config'; ranges: 1..4, "
                 "0..64:16, 3..48:x2");
  command->workload.add_to(parser);
  parser.add_option("--out", options.folder, "Keep results there as they finish; the same command then resumes")
      ->type_name("DIR");
  parser.add_flag("--fresh", options.fresh, "Run again the points that --out already holds");
  parser.add_option("--csv", options.csv, "Write a row for each point as it finishes")->type_name("FILE");
  parser.add_flag("--json", command->json, "Print the points' reports as a JSON array, alone, on standard output");
  parser.add_option("--html", command->html, "Write a page with plots and the Pareto front")->type_name("FILE");
  add_repeatable(parser, "--cost", command->costs, "KEY=WEIGHT",
                 "A term of the Pareto front's cost (default: cores=1)");
  CLI::Option* slurm = parser.add_flag("--slurm", options.slurm,
                                       "Run the points as a Slurm job array (--out defaults to tilesim-sweep)");
  parser
      .add_option("--slurm-tasks", options.slurm_tasks,
                  "Share the points among at most this many tasks (default: 1000)")
      ->check(CLI::Range(std::size_t{1}, SweepPlan::kMostPoints).description(""))
      ->needs(slurm);
  add_repeatable(parser, "--sbatch", options.sbatch_arguments, "OPTION",
                 "An option for sbatch, as in --sbatch=--partition=short");
  parser.get_option("--sbatch")->needs(slurm);
  parser.add_option(kSlurmTaskOption, command->task)->needs(slurm)->group("");
  parser.footer(
      "Examples:\n  tilesim sweep programs/typecast.yaml --vary dram.bank_gbps=3..48:x2 --timing-only\n"
      "  tilesim sweep programs/sweeps/resnet_knobs.yaml --timing-only --out study --html study.html");
  parser.callback([command, &parser, &status] { status = command->run(command->plan(parser.count("--config") > 0)); });
}

void add_lower_command(CLI::App& app, Status& status) {
  const auto command = std::make_shared<LowerCommand>();
  CLI::App& parser =
      *app.add_subcommand("lower", "Write the kernel-level program that a workload becomes, to edit and run");
  parser.add_option("WORKLOAD", command->path, "As for run")->required();
  parser.add_option("--out", command->options.run.out, "The folder for program.yaml, kernel sources and data")
      ->type_name("DIR")
      ->required();
  command->options.add_to(parser);
  parser.footer("Example:\n  tilesim lower programs/typecast.yaml --out lowered\n  tilesim run lowered/program.yaml");
  parser.callback([command, &status] { status = command->run(); });
}

void add_diff_command(CLI::App& app, Status& status) {
  const auto command = std::make_shared<DiffCommand>();
  CLI::App& parser = *app.add_subcommand("diff", "Compare two reports");
  parser.add_option("A", command->a, "A report, from run --json or --out")->required();
  parser.add_option("B", command->b, "Another")->required();
  parser.add_flag("--json", command->json, "Print the comparison as JSON");
  parser
      .add_option("--fail-above", command->most_percent,
                  "Exit with 1 if B failed, or takes more than this much longer than A")
      ->type_name("PERCENT");
  parser.footer("Example:\n  tilesim diff before/report.json after/report.json");
  parser.callback([command, &status] { status = command->run(); });
}

}  // namespace tilesim
