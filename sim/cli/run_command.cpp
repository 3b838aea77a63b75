// tilesim run
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "models/interface/files.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/output.hpp"
#include "sim/cli/progress_bar.hpp"
#include "sim/explore/tracer.hpp"
#include "sim/readers/workload.hpp"
#include "sim/report/html.hpp"
#include "sim/report/perf_csv.hpp"
#include "sim/report/summary.hpp"
#include "sim/runtime/run_workload.hpp"

namespace tilesim {
namespace {

struct RunCommand {
  std::string path;
  WorkloadOptions options;
  bool json = false;
  std::string html, trace, perf_csv;
  std::size_t trace_slices = Tracer::kDefaultSlices;

  Json simulate() const {
    const ChipConfig chip = options.chip.load();
    const Workload workload = read_workload(path, options.read_options(), chip);
    ProgressBar bar;
    WorkloadRun run{.name = path, .options = options.run, .maps = json || !options.run.out.empty() || !html.empty()};
    run.options.progress = [&](double share) { bar.show(share); };
    run.options.timelines = !html.empty();
    std::optional<Tracer> tracer;
    if (!trace.empty()) run.options.listeners.push_back(&tracer.emplace(chip, trace_slices));
    Json report = run_workload(workload, chip, run);
    if (tracer) write_file(trace, [&](std::ostream& out) { tracer->write(out); });
    return report;
  }

  Status run() const try {
    const Json report = simulate();
    const std::string& out = options.run.out;
    const std::string text = json || !out.empty() ? dump_json(report) : "";
    if (!out.empty()) write_file(std::filesystem::path(out) / "report.json", text);
    if (!html.empty()) write_file(html, render_run_page(report));
    if (!perf_csv.empty()) write_file(perf_csv, render_perf_csv(report));
    json ? print_result(text) : print_result(render_summary(report, Painter(STDOUT_FILENO)));
    fmt::print(stderr, "{}", render_problems(report, Painter(STDERR_FILENO)));
    return status_of(report);
  } catch (const Error& error) {
    if (json) print_result(dump_json(failed_report(error)));
    throw;
  }
};

}  // namespace

void add_run_command(CLI::App& app, Status& status) {
  const auto command = std::make_shared<RunCommand>();
  CLI::App& parser = *app.add_subcommand("run", "Run a workload, verify its values and report its cycles");
  parser
      .add_option("WORKLOAD", command->path,
                  "A descriptor or NoC trace (.yaml, .json), a table (.md, .txt) or an .mlir file")
      ->required();
  command->options.add_to(parser);
  parser.add_option("--out", command->options.run.out, "Write each output as NAME.npy, and report.json")
      ->type_name("DIR");
  parser.add_flag("--json", command->json, "Print the report as JSON, alone, on standard output");
  parser.add_option("--html", command->html, "Write the report as one page that works offline")->type_name("FILE");
  parser.add_option("--trace", command->trace, "Write a timeline of every processor, for Perfetto")->type_name("FILE");
  parser
      .add_option("--trace-slices", command->trace_slices,
                  "Merge the timeline's shortest slices to stay under this many (default: 400000)")
      ->check(CLI::Range(std::size_t{1000}, std::size_t{100'000'000}).description(""));
  parser.add_option("--perf-csv", command->perf_csv, "Write the profiler CSV that tt-perf-report reads")
      ->type_name("FILE");
  parser.footer(
      "Examples:\n  tilesim run programs/typecast.yaml --out results\n"
      "  tilesim run model.mlir --timing-only --config blackhole_p150\n"
      "  tilesim run ttnn.matmul.md --lines 5-20 --set dram.bank_gbps=48 --json");
  parser.callback([command, &status] { status = command->run(); });
}

}  // namespace tilesim
