// Runs the points of a sweep, here or on a cluster, and keeps each result as soon as it is there.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/explore/point_runner.hpp"
#include "sim/explore/sweep_results.hpp"

namespace tilesim {

struct SweepOptions {
  ReadOptions read;
  RunOptions run;
  std::string folder;  // where results are kept, and found again; may be empty unless `slurm`
  std::string csv;
  bool fresh = false;  // run again what the folder already holds
  bool slurm = false;
  std::size_t slurm_tasks = 1000;  // at most; Slurm's default limit on an array is 1001
  std::vector<std::string> sbatch_arguments;
  std::function<void(std::size_t done, std::size_t all)> progress;
  std::function<void(const std::string&)> note;
};

class Sweep {
 public:
  Sweep(const SweepPlan& plan, SweepOptions options);

  const SweepResults& run();
  // As one task of a job array: runs its share of the points, and only keeps their reports.
  void run_task(std::size_t task);

 private:
  using Indices = std::vector<std::size_t>;

  std::size_t task_of(std::size_t index) const { return index % options_.slurm_tasks; }
  // Of the point's report, within the folder.
  std::string file_of(std::size_t index) const;
  std::string path_of(std::size_t index) const { return options_.folder + "/" + file_of(index); }
  // Null unless the folder holds a report of the point that succeeded, and whose sources are unchanged.
  Json reusable_report(std::size_t index) const;
  Indices take_over_earlier_results();
  void run_here(const Indices& indices);
  void run_on_slurm();
  void keep(std::size_t index, Json report);
  void collect(std::size_t index, Json report);

  const SweepPlan& plan_;
  SweepOptions options_;
  std::vector<Point> points_;
  PointRunner runner_;
  std::vector<std::string> identities_;
  std::unique_ptr<SweepResults> results_;  // null in a task
};

}  // namespace tilesim
