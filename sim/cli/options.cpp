#include "sim/cli/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"
#include "sim/check/rules.hpp"
#include "sim/runtime/host_limits.hpp"
#include "sim/runtime/shape_rule.hpp"

namespace tilesim {
namespace {

// Whole numbers with `separator` between them; empty if the text is anything else.
std::vector<std::int64_t> numbers_in(std::string_view text, char separator) {
  std::vector<std::int64_t> numbers;
  for (const char *at = text.data(), *end = at + text.size();; ++at) {
    const auto parsed = std::from_chars(at, end, numbers.emplace_back());
    at = parsed.ptr;
    if (parsed.ec != std::errc{} || (at != end && *at != separator)) return {};
    if (at == end) return numbers;
  }
}

std::shared_ptr<Rules> rules_with(const std::vector<std::string>& levels) {
  auto rules = std::make_shared<Rules>();
  for (const std::string& assignment : levels) {
    const auto [name, level] = split_assignment(assignment, "--rule");
    rules->set(name, level);
  }
  return rules;
}

}  // namespace

void add_repeatable(CLI::App& command, const char* name, std::vector<std::string>& values, const char* form,
                    const char* help) {
  command.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw bad_input("{} '{}' must have the form NAME=VALUE", option, text);
  return {CLI::detail::trim_copy(text.substr(0, equals)), text.substr(equals + 1)};
}

void ChipOptions::add_to(CLI::App& command) {
  command.add_option("--config", config, "wormhole_n150 (default), wormhole_n300, blackhole_p150, or a YAML file")
      ->type_name("NAME|FILE");
  add_repeatable(command, "--set", sets, "KEY=VALUE", "Override a config key, such as dram.bank_gbps=48");
}

ConfigOverrides ChipOptions::overrides() const {
  ConfigOverrides pairs;
  for (const std::string& set : sets) pairs.push_back(split_assignment(set, "--set"));
  return pairs;
}

void add_host_options(CLI::App& command, RunOptions& run) {
  constexpr int kMostJobs = 4096;
  run.jobs = host_cores();
  command.add_option("--jobs", run.jobs, "Host cores to use (default: all)")
      ->check(CLI::Range(1, kMostJobs).description(""));
  command.add_option("--seed", run.seed, "Seed of generated data");
}

void WorkloadOptions::add_to(CLI::App& command) {
  chip.add_to(command);
  add_repeatable(command, "--input", inputs, "NAME=FILE",
                 "Data for a tensor (.npy, .mtx); MLIR arguments are arg0, arg1, ...");
  command.add_flag("--timing-only", run.timing_only, "Move no tensor data; the cycles are the same");
  command.add_flag_callback(
      "--no-verify", [this] { run.verify = false; }, "Skip the comparison with the host reference");
  command.add_flag_callback("--check", [this] { run.check = true; }, "Check kernel rules in built-in kernels too");
  command.add_flag_callback("--no-check", [this] { run.check = false; }, "Do not check kernel rules in users' kernels");
  command
      .add_option_function<std::vector<std::string>>(
          "--rule", [this](const auto& levels) { run.rules = rules_with(levels); },
          "Set a kernel rule to off, note, warning or error; see `tilesim rules`")
      ->type_name("NAME=LEVEL")
      ->allow_extra_args(false);
  command
      .add_option_function<Cycle>(
          "--max-cycles", [this](Cycle cycles) { run.max_cycles = cycles; }, "Stop a launch after this many cycles")
      ->check(CLI::Range(Cycle{1}, kNever / 2).description(""));
  command.add_option("--function", function, "Run one MLIR function, not all public ones")->type_name("NAME");
  command.add_option("--lines", lines, "Run some lines of a table")->type_name("A-B");
  add_repeatable(command, "--shape", shapes, "NAME=64x64", "Sizes of an MLIR argument that has '?' dimensions");
  add_repeatable(command, "--bind", bindings, "NAME=VALUE", "The value of a symbol that the data does not decide");
  add_repeatable(command, "--density", densities, "NAME=0.01", "The share of a tensor's seeded data that is not zero");
  add_host_options(command, run);
  command.add_flag_callback(
      "--no-run-ahead", [this] { run.run_ahead = false; }, "Keep every hart in step: slower, with the same cycles");
}

ReadOptions WorkloadOptions::read_options() const {
  ReadOptions options{.function = function};
  options.shape_rule = shape_in_mlir;
  for (const std::string& input : inputs) {
    const auto [name, file] = split_assignment(input, "--input");
    if (file.empty()) throw bad_input("--input '{}' must name a file", input);
    options.inputs[name] = file;
  }
  for (const std::string& shape : shapes) {
    const auto [name, sizes] = split_assignment(shape, "--shape");
    if ((options.shapes[name] = numbers_in(lower_case(sizes), 'x')).empty())
      throw bad_input("--shape '{}' must look like arg0=64x64", shape);
    element_count(options.shapes[name]);
  }
  for (const std::string& binding : bindings) {
    const auto [name, text] = split_assignment(binding, "--bind");
    const std::vector<std::int64_t> value = numbers_in(text, ',');
    if (value.size() != 1) throw bad_input("--bind '{}' must give a whole number", binding);
    options.bindings[name] = value[0];
  }
  for (const std::string& density : densities) {
    const auto [name, text] = split_assignment(density, "--density");
    double& share = options.densities[name];
    if (!CLI::detail::lexical_cast(text, share) || !(share >= 0 && share <= 1))
      throw bad_input("--density '{}' must give a number from 0 to 1", density);
  }
  if (!lines.empty()) {
    const std::vector<std::int64_t> ends = numbers_in(lines, '-');
    if (ends.empty() || ends.size() > 2 || ends.front() < 1 || ends.front() > ends.back()) {
      throw bad_input("--lines '{}' must be a line or a rising range of lines from 1, such as 10-20", lines);
    }
    options.first_line = static_cast<int>(std::min<std::int64_t>(ends.front(), INT_MAX));
    options.last_line = static_cast<int>(std::min<std::int64_t>(ends.back(), INT_MAX));
  }
  return options;
}

}  // namespace tilesim
