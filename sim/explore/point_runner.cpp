#include "sim/explore/point_runner.hpp"

#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "models/config/schema.hpp"
#include "models/interface/files.hpp"
#include "sim/check/rules.hpp"
#include "sim/explore/kernel_sources.hpp"
#include "sim/readers/noc_trace.hpp"
#include "sim/readers/workload.hpp"
#include "sim/runtime/run_workload.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

// The value that leaves a key as the chip or the descriptor has it.
constexpr const char* kLeaveAlone = "default";

std::string stamp_of(const std::string& path) {
  std::error_code missing;
  const auto written = fs::last_write_time(path, missing).time_since_epoch().count();
  return missing ? "absent" : fmt::format("{}-{}", fs::file_size(path, missing), written);
}

std::vector<int> levels_of(const Rules& rules) {
  std::vector<int> levels;
  for (const RuleInfo& rule : rules.all()) levels.push_back(rule.severity ? static_cast<int>(*rule.severity) : -1);
  return levels;
}

Json with_point(const Json& report, const Point& point) {
  Json json{{"version", report["version"]}, {"point", Json::object()}};
  for (const Setting& setting : point) json["point"][setting.key] = Json::parse(setting.json);
  json.update(report);
  return json;
}

}  // namespace

PointRunner::PointRunner(const SweepPlan& plan, const std::vector<Point>& points, ReadOptions read, RunOptions run)
    : plan_(plan), read_(std::move(read)), run_(std::move(run)) {
  options_text_ =
      fmt::format("{}", std::tuple(stamp_of("/proc/self/exe"), read_.inputs, read_.shapes, read_.bindings,
                                   read_.densities, levels_of(run_.rules ? *run_.rules : Rules()), read_.function,
                                   read_.first_line, read_.last_line, run_.timing_only, run_.verify,
                                   run_.check ? 1 + *run_.check : 0, run_.max_cycles.value_or(0), run_.seed));
  for (const auto& [key, value] : plan.sets) {
    if (!is_descriptor_key(key)) check_config_key(key);
  }
  for (const Point& point : points) {
    const Inputs inputs = inputs_of(point);
    if (stamp_of(inputs.workload) == "absent") throw bad_input("there is no such workload").at({inputs.workload});
    if (!base_chips_.contains(inputs.config)) base_chips_[inputs.config] = describe_config(load_config(inputs.config));
  }
}

PointRunner::Inputs PointRunner::inputs_of(const Point& point) const {
  Inputs inputs{plan_.workload, plan_.config};
  const auto apply = [&](const std::string& key, const std::string& value) {
    if (is_descriptor_key(key)) {
      inputs.fields[key] = value;
    } else {
      inputs.sets.emplace_back(key, value);
    }
  };
  for (const auto& [key, value] : plan_.sets) apply(key, value);
  for (const Setting& setting : point) {
    if (setting.key == kWorkloadKey || setting.key == kConfigKey) {
      (setting.key == kWorkloadKey ? inputs.workload : inputs.config) = setting.text;
    } else if (setting.text != kLeaveAlone) {
      apply(setting.key, setting.json);
    }
  }
  return inputs;
}

const PointRunner::Loaded& PointRunner::load(const Inputs& inputs, const ChipConfig& chip) {
  // What a NoC trace becomes depends on the chip.
  if (loaded_ && loaded_->path == inputs.workload && loaded_->fields == inputs.fields && !is_noc_trace(inputs.workload))
    return *loaded_;
  Loaded fresh{inputs.workload, inputs.fields};
  fresh.stamps[inputs.workload] = stamp_of(inputs.workload);
  for (const auto& [name, file] : read_.inputs) fresh.stamps[file] = stamp_of(file);
  ReadOptions options = read_;
  options.overrides = inputs.fields;
  // They are meant for the MLIR files among the workloads.
  if (plan_.workload.empty() && extension_of(inputs.workload) != ".mlir") options.shapes.clear();
  fresh.workload = read_workload(inputs.workload, options, chip);
  for (const Program& program : fresh.workload) {
    for (const std::string& file : files_named_by(program)) fresh.stamps[file] = stamp_of(file);
  }
  return loaded_.emplace(std::move(fresh));
}

Json PointRunner::run(const Point& point, int threads) try {
  const Inputs inputs = inputs_of(point);
  const ChipConfig chip = load_config(inputs.config, inputs.sets);
  const Loaded& loaded = load(inputs, chip);
  WorkloadRun run{.name = inputs.workload, .options = run_, .maps = false};
  run.options.jobs = threads;
  Json report = with_point(run_workload(loaded.workload, chip, run), point);
  report["sources"] = loaded.stamps;
  return report;
} catch (const Error& error) {
  return failure(point, error);
} catch (const std::exception& error) {
  return failure(point, workload_fault("{}", error.what()));
}

Json PointRunner::failure(const Point& point, const Error& error) const {
  const Inputs inputs = inputs_of(point);
  Json report = with_point(failed_report(error), point);
  report["workload"] = inputs.workload;
  try {
    report["config"] = to_json(load_config(inputs.config, inputs.sets));
  } catch (const Error&) {
    report["config"] = Json::object();  // the config is what failed
  }
  return report;
}

std::string PointRunner::identity(const Point& point) const {
  const Inputs inputs = inputs_of(point);
  std::vector<std::string> settings;
  for (const Setting& setting : point) settings.push_back(setting.key + setting.json);
  const std::string text =
      fmt::format("{}{}", base_chips_.at(inputs.config),
                  std::tie(options_text_, settings, inputs.workload, inputs.config, inputs.sets, inputs.fields));
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

bool PointRunner::sources_unchanged(const Json& report) {
  if (!report.contains("sources")) return false;
  for (const auto& [file, stamp] : report["sources"].items()) {
    if (stamp != stamp_of(file)) return false;
  }
  return true;
}

std::int64_t PointRunner::host_bytes(const Point& point) try {
  if (run_.timing_only) return 0;
  // The chip changes only how tensors are padded, so any will do.
  static const ChipConfig kChip = load_config();
  return most_host_bytes(load(inputs_of(point), kChip).workload, kChip);
} catch (const Error&) {
  return 0;  // running it gives the error
}

}  // namespace tilesim
