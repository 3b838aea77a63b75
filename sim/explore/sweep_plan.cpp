#include "sim/explore/sweep_plan.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "models/config/schema.hpp"
#include "models/interface/files.hpp"
#include "models/interface/spelling.hpp"
#include "sim/explore/sweep_values.hpp"
#include "sim/readers/noc_trace.hpp"
#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

constexpr int kFormatVersion = 1;

Setting file_setting(const char* key, const std::string& path) { return {key, json_string(path), path}; }

std::vector<Setting> values_of(const std::string& key, const Field& values) try {
  refuse_misspelt_key(key, {kWorkloadKey, kConfigKey});
  if (key != kWorkloadKey && key != kConfigKey && !is_descriptor_key(key)) check_config_key(key);
  return expand_values(key, values);
} catch (const Error& error) {
  throw error.at(values.where());
}

std::vector<Point> one_key_each(const std::vector<Setting>& settings) {
  std::vector<Point> axis;
  axis.reserve(settings.size());
  for (const Setting& setting : settings) axis.push_back({setting});
  return axis;
}

double weight_of(const std::string& key, const Field& weight) try {
  refuse_misspelt_key(key, {"cores"});
  if (key != "cores") {
    check_config_key(key);
    ChipConfig chip;
    const std::vector<ConfigKey> keys = config_keys(chip);
    const auto found = std::ranges::find(keys, key, &ConfigKey::name);
    if (found == keys.end() || !found->is_quantity())
      throw bad_input("'{}' is not a number, so it can have no cost; weigh 'cores' or a key such as dram.banks", key);
  }
  const double number = weight.with_key(key).number();
  if (!std::isfinite(number)) throw weight.with_key(key).mismatch("a finite weight");
  return number;
} catch (const Error& error) {
  throw error.at(weight.where());
}

// A YAML or JSON file that says what to vary, where a descriptor would have steps.
std::optional<Field> load_if_sweep_file(const std::string& path) {
  const std::string extension = extension_of(path);
  if ((extension != ".yaml" && extension != ".yml" && extension != ".json") || is_noc_trace(path)) return std::nullopt;
  Field file = Field::load_file(path);
  const bool is_sweep = file.is_map() && (file.find("vary") || file.find("workloads") || file.find(kWorkloadKey));
  return is_sweep ? std::optional(std::move(file)) : std::nullopt;
}

}  // namespace

class SweepFileReader {
 public:
  SweepFileReader(SweepPlan& plan, const Field& file) : plan_(plan), file_(file) {}

  void read(std::vector<Setting>& workloads) {
    file_.allow_only({"version", "workloads", kWorkloadKey, kConfigKey, "set", "vary", "cost"});
    if (const Field* version = file_.find("version")) version->integer(1, kFormatVersion);
    for (const char* key : {"workloads", kWorkloadKey}) {
      if (const Field* listed = file_.find(key))
        std::ranges::move(values(kWorkloadKey, *listed), std::back_inserter(workloads));
    }
    if (const Field* config = file_.find(kConfigKey)) plan_.config = beside_file(config->text(), kConfigKey);
    for (const Field& entry : entries_of("set")) read_set(entry);
    for (const Field& entry : entries_of("cost")) plan_.cost[entry.key()] = weight_of(entry.key(), entry);
    const Field* vary = file_.find("vary");
    if (!vary) return;
    for (const Field& axis : vary->is_list() ? vary->items() : vary->entries()) {
      add(vary->is_list() ? tied_axis(axis) : one_key_each(values(axis.key(), axis)), axis);
    }
  }

 private:
  std::span<const Field> entries_of(const char* key) const {
    const Field* map = file_.find(key);
    return map ? map->entries() : std::span<const Field>{};
  }

  void read_set(const Field& entry) try {
    if (!is_descriptor_key(entry.key())) check_config_key(entry.key());
    plan_.sets.emplace_back(entry.key(), setting_of(entry.key(), entry).json);
  } catch (const Error& error) {
    throw error.at(entry.where());
  }

  std::string beside_file(const std::string& name, const std::string& key) const {
    if (key == kConfigKey && is_preset(name)) return name;
    return (std::filesystem::path(file_.where().file).parent_path() / name).lexically_normal();
  }

  std::vector<Setting> values(const std::string& key, const Field& listed) const {
    std::vector<Setting> settings = values_of(key, listed);
    if (key != kWorkloadKey && key != kConfigKey) return settings;
    for (Setting& setting : settings) setting = file_setting(key.c_str(), beside_file(setting.text, key));
    return settings;
  }

  // The keys of one item change together.
  SweepPlan::Axis tied_axis(const Field& item) const {
    SweepPlan::Axis axis;
    for (const Field& entry : item.entries()) {
      const std::vector<Setting> settings = values(entry.key(), entry);
      if (!axis.empty() && axis.size() != settings.size()) {
        throw entry.error(
            "'{}' has {} values and '{}', which it is tied to, has {}; give both as many, or make it an item of its "
            "own",
            entry.key(), settings.size(), axis[0][0].key, axis.size());
      }
      axis.resize(settings.size());
      for (std::size_t i = 0; i < settings.size(); ++i) axis[i].push_back(settings[i]);
    }
    if (axis.empty()) throw item.mismatch("keys with their values");
    return axis;
  }

  void add(SweepPlan::Axis axis, const Field& source) try {
    plan_.add_axis(std::move(axis));
  } catch (const Error& error) {
    throw error.at(source.where());
  }

  SweepPlan& plan_;
  const Field& file_;
};

bool is_descriptor_key(const std::string& key) { return key.starts_with("steps.") || key.starts_with("tensors."); }

void SweepPlan::add_files(const std::vector<std::string>& paths) {
  std::vector<Setting> workloads;
  for (const std::string& path : paths) {
    if (const std::optional<Field> file = load_if_sweep_file(path)) {
      SweepFileReader(*this, *file).read(workloads);
    } else {
      workloads.push_back(file_setting(kWorkloadKey, path));
    }
  }
  if (workloads.size() == 1) workload = workloads[0].text;
  if (workloads.size() > 1) {
    add_axis(one_key_each(workloads));
    std::ranges::rotate(axes_, axes_.end() - 1);
  }
  if (workloads.empty() && std::ranges::count(keys(), kWorkloadKey) == 0) {
    throw bad_input("the sweep has no workload; list 'workloads' here, or name one on the command line")
        .at({paths.at(0)});
  }
}

void SweepPlan::vary(const std::string& key, const std::string& values) {
  add_axis(one_key_each(values_of(key, Field::parse("[" + values + "]", "--vary"))));
}

void SweepPlan::weigh(const std::string& key, const std::string& weight) {
  cost[key] = weight_of(key, Field::parse(weight, "--cost"));
}

void SweepPlan::add_axis(Axis axis) {
  for (const Setting& setting : axis[0]) {
    if (std::ranges::count(keys(), setting.key) > 0)
      throw bad_input("'{}' is varied twice; list all its values in one place", setting.key);
  }
  std::size_t count = axis.size();
  for (const Axis& other : axes_) count *= other.size();
  if (count > kMostPoints)
    throw bad_input("the sweep has at least {} points, and the limit is {}; take fewer values, or tie keys together",
                    count, kMostPoints);
  axes_.push_back(std::move(axis));
}

std::vector<Point> SweepPlan::points() const {
  std::vector<Point> points(1);
  for (const Axis& axis : axes_) {
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const Point& more : axis) std::ranges::copy(more, std::back_inserter(longer.emplace_back(point)));
    }
    points = std::move(longer);
  }
  return points;
}

std::vector<std::string> SweepPlan::keys() const {
  std::vector<std::string> keys;
  for (const Axis& axis : axes_) {
    for (const Setting& setting : axis[0]) keys.push_back(setting.key);
  }
  return keys;
}

}  // namespace tilesim
