// tilesim formats
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "sim/cli/commands.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/output.hpp"
#include "sim/cli/progress_bar.hpp"
#include "sim/program/sparse_encoding.hpp"
#include "sim/program/sparse_entries.hpp"
#include "sim/readers/data_file.hpp"
#include "sim/readers/sparse_types.hpp"
#include "sim/report/sparsity.hpp"
#include "sim/runtime/run_workload.hpp"

namespace tilesim {
namespace {

// Of a matrix up to this size, products are verified and have many columns by default.
constexpr std::int64_t kSmallElements = 1 << 24;
constexpr std::int64_t kUsualColumns = 256;

// Blocks around scattered non-zeros take long to simulate, and are plainly of no use.
void refuse_if_bloated(const SparseEntries& matrix, const SparseEncoding& encoding) {
  constexpr std::int64_t kMostValuesForOne = 16;
  const SparseLevel& last = encoding.levels.back();
  if (!last.is_dense() || last.part != LevelPart::InBlock) return;
  std::vector<std::int64_t> blocks = matrix.indices;
  const std::int64_t columns = matrix.shape[1], side = last.block;
  for (std::int64_t& index : blocks) index = index / columns / side * columns + index % columns / side;
  std::ranges::sort(blocks);
  const std::int64_t values = (std::ranges::unique(blocks).begin() - blocks.begin()) * side * side;
  if (values <= std::max(kSmallElements / 4, kMostValuesForOne * matrix.size() / 2)) return;
  throw Error(Status::Skipped, fmt::format("it would store {} values for {} non-zeros", with_commas(values),
                                           with_commas(matrix.size())));
}

struct FormatsCommand {
  std::string path;
  std::string dtype = "bf16";
  std::int64_t columns = 0;
  std::vector<std::string> encodings;
  ChipOptions chip;
  RunOptions options;
  bool json = false;

  std::shared_ptr<const SparseEntries> read_matrix() const try {
    SparseEntries matrix = read_data_entries(path, 2);
    if (matrix.shape.size() != 2 || element_count(matrix.shape) == 0)
      throw bad_input("the array has shape {}, and is not a matrix", to_string(matrix.shape));
    convert_entries(matrix, parse_dtype(dtype));
    return std::make_shared<const SparseEntries>(std::move(matrix));
  } catch (const Error& error) {
    throw error.at({path});
  }

  Program product(const std::string& format, const std::shared_ptr<const SparseEntries>& matrix) const {
    const DType type = parse_dtype(dtype);
    Program program{.name = format,
                    .tensors = {{.name = "matrix", .spec = {matrix->shape, type}, .entries = matrix},
                                {.name = "factor", .spec = {{matrix->shape[1], columns}, type}}},
                    .steps = {{Op{"matmul", {"matrix", "factor"}, "product"}}}};
    if (format != "dense") apply_encoding(format, {}, program.tensors[0].spec);
    return program;
  }

  Workload products(const std::shared_ptr<const SparseEntries>& matrix) const {
    Workload workload{product("dense", matrix)};
    for (const NamedEncoding& usual : usual_encodings()) {
      Program& program = workload.emplace_back(product(usual.name, matrix));
      try {
        refuse_if_bloated(*matrix, *program.tensors[0].spec.encoding);
      } catch (const Error& error) {
        program.refusal = error;
      }
    }
    for (const std::string& encoding : encodings) workload.push_back(product(encoding, matrix));
    return workload;
  }

  // A format that cannot hold the matrix is a finding like any other; only a wrong product fails.
  Status run() {
    parse_dtype(dtype);
    const ChipConfig config = chip.load();
    const auto matrix = read_matrix();
    const bool is_small = element_count(matrix->shape) <= kSmallElements;
    if (columns == 0) columns = is_small ? kUsualColumns : 1;
    options.timing_only |= !is_small;
    const Workload workload = products(matrix);
    Json report;
    {
      ProgressBar bar;
      options.progress = [&](double share) { bar.show(share); };
      report = run_workload(workload, config, {.name = path, .options = options, .maps = false});
    }
    Status status = Status::Ok;
    for (std::size_t i = 0; i < workload.size(); ++i) {
      Json& step = report["steps"][i];
      step["format"] = workload[i].name;
      if (status_of(step) == Status::Failed && step.contains("verify")) status = Status::Failed;
    }
    report["status"] = name_of(status);
    const Painter paint(STDOUT_FILENO);
    const std::string title =
        fmt::format("{} {} with {} non-zeros, times {}x{}, on {}", to_string(matrix->shape),
                    name_of(parse_dtype(dtype)), with_commas(matrix->size()), matrix->shape[1], columns, config.name);
    print_result(json ? dump_json(report) : paint(title, Colour::Bold) + "\n\n" + render_formats(report, paint));
    return status;
  }
};

}  // namespace

void add_formats_command(CLI::App& app, Status& status) {
  const auto command = std::make_shared<FormatsCommand>();
  CLI::App& parser = *app.add_subcommand("formats", "Compare the usual sparse encodings, and dense, on one matrix");
  parser.add_option("MATRIX", command->path, "A .mtx or .npy file")->required();
  parser
      .add_option("--columns", command->columns,
                  "Of the dense matrix that it is multiplied by (default: 256, or 1 past 2^24 elements)")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  parser.add_option("--dtype", command->dtype, "Of both matrices (default: bf16)");
  parser.add_option("--encoding", command->encodings, "A further #sparse_tensor.encoding<{...}> to try")
      ->allow_extra_args(false);
  command->chip.add_to(parser);
  add_host_options(parser, command->options);
  parser.add_flag("--timing-only", command->options.timing_only,
                  "Verify nothing, and move no data for the dense product");
  parser.add_flag("--json", command->json, "Print a report with a step for each format");
  parser.footer(
      "Examples:\n  tilesim formats programs/sparse/poisson.mtx\n"
      "  tilesim formats weights.npy --columns 1024 --set math.structured_sparsity=on");
  parser.callback([command, &status] { status = command->run(); });
}

}  // namespace tilesim
