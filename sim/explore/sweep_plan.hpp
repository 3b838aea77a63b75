// The points of a sweep, from --vary options and sweep files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/config/load_config.hpp"

namespace tilesim {

// A key and one of its values.
struct Setting {
  std::string key;
  std::string json;
  std::string text;  // as a person would write it
};
using Point = std::vector<Setting>;

// Two keys that choose a file rather than change a value.
inline constexpr const char* kWorkloadKey = "workload";
inline constexpr const char* kConfigKey = "config";
bool is_descriptor_key(const std::string& key);

class SweepPlan {
 public:
  static constexpr std::size_t kMostPoints = 100'000;

  // Each is a workload or a sweep file.
  void add_files(const std::vector<std::string>& paths);
  // `values` is a list of values and ranges, parted by commas.
  void vary(const std::string& key, const std::string& values);
  void weigh(const std::string& key, const std::string& weight);

  // Every combination of the axes' values, with the last axis changing fastest.
  std::vector<Point> points() const;
  std::vector<std::string> keys() const;

  std::string workload;  // unless it varies
  std::string config = kDefaultPreset;
  ConfigOverrides sets;
  std::map<std::string, double> cost;  // weights of "cores" and of config keys

 private:
  friend class SweepFileReader;
  using Axis = std::vector<Point>;  // each sets the same keys

  void add_axis(Axis axis);

  std::vector<Axis> axes_;
};

}  // namespace tilesim
