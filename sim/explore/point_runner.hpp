// Runs single points of a sweep.
#pragma once

#include <map>
#include <string>

#include "sim/explore/sweep_plan.hpp"
#include "sim/program/program.hpp"
#include "sim/readers/read_options.hpp"
#include "sim/report/json_report.hpp"
#include "sim/runtime/run_options.hpp"

namespace tilesim {

class PointRunner {
 public:
  // Throws for a fault that all points would share: a missing file, an unknown key.
  PointRunner(const SweepPlan& plan, const std::vector<Point>& points, ReadOptions read, RunOptions run);

  // The point's report, with "point" and with "sources": the files that were read and how they stood.
  // What goes wrong ends up in it.
  Json run(const Point& point, int threads);
  Json failure(const Point& point, const Error& error) const;

  // Differs whenever the result may, unless only the files in its "sources" do.
  std::string identity(const Point& point) const;
  static bool sources_unchanged(const Json& report);

  std::int64_t host_bytes(const Point& point);

 private:
  struct Inputs {
    std::string workload;
    std::string config;
    ConfigOverrides sets;
    std::map<std::string, std::string> fields;  // of the descriptor
  };
  // The last one read; neighbouring points mostly share it.
  struct Loaded {
    std::string path;
    std::map<std::string, std::string> fields;
    Workload workload;
    std::map<std::string, std::string> stamps;
  };

  Inputs inputs_of(const Point& point) const;
  const Loaded& load(const Inputs& inputs, const ChipConfig& chip);

  const SweepPlan& plan_;
  ReadOptions read_;
  RunOptions run_;
  std::string options_text_;
  std::map<std::string, std::string> base_chips_;  // resolved, by name or file
  std::optional<Loaded> loaded_;
};

}  // namespace tilesim
