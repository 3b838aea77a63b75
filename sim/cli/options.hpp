// The options that several commands share.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/config/load_config.hpp"
#include "sim/readers/read_options.hpp"
#include "sim/runtime/run_options.hpp"

namespace CLI {
class App;
}

namespace tilesim {

// --config and --set.
struct ChipOptions {
  std::string config = kDefaultPreset;
  std::vector<std::string> sets;

  void add_to(CLI::App& command);
  ConfigOverrides overrides() const;
  ChipConfig load() const { return load_config(config, overrides()); }
};

// --jobs and --seed.
void add_host_options(CLI::App& command, RunOptions& run);

// All that decides what a workload's run gives.
struct WorkloadOptions {
  ChipOptions chip;
  RunOptions run;
  std::vector<std::string> inputs, shapes, bindings, densities;
  std::string function, lines;

  void add_to(CLI::App& command);
  ReadOptions read_options() const;
};

// An option that takes one value each time it is given.
void add_repeatable(CLI::App& command, const char* name, std::vector<std::string>& values, const char* form,
                    const char* help);

// "KEY=VALUE", cut at the first '='.
std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option);

}  // namespace tilesim
