#include "sim/explore/sweep.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

#include "models/interface/files.hpp"
#include "sim/explore/slurm.hpp"
#include "sim/report/json_values.hpp"
#include "sim/runtime/process_pool.hpp"

namespace tilesim {

namespace fs = std::filesystem;

Sweep::Sweep(const SweepPlan& plan, SweepOptions options)
    : plan_(plan),
      options_(std::move(options)),
      points_(plan.points()),
      runner_(plan, points_, options_.read, options_.run) {
  if (options_.folder.empty()) return;
  for (const Point& point : points_) identities_.push_back(runner_.identity(point));
}

const SweepResults& Sweep::run() {
  const bool is_kept = !options_.folder.empty();
  std::vector<std::string> csv_files;
  if (is_kept) csv_files.push_back(options_.folder + "/results.csv");
  if (!options_.csv.empty()) csv_files.push_back(options_.csv);
  results_ = std::make_unique<SweepResults>(plan_, points_.size(), csv_files);
  const std::string json_file = options_.folder + "/results.json";
  if (is_kept) fs::remove(json_file);

  options_.slurm ? run_on_slurm() : run_here(take_over_earlier_results());
  results_->put_csv_files_in_order();
  if (is_kept) write_file(json_file, [&](std::ostream& out) { results_->write_json([&](auto text) { out << text; }); });
  return *results_;
}

void Sweep::run_task(std::size_t task) {
  Indices own;
  for (std::size_t index = 0; index < points_.size(); ++index) {
    if (task_of(index) == task && reusable_report(index).is_null()) own.push_back(index);
  }
  run_here(own);
}

// Named by what it holds, so that a sweep with more or other values still finds it.
std::string Sweep::file_of(std::size_t index) const {
  return identities_.empty() ? "" : fmt::format("points/{}.json", identities_[index]);
}

Json Sweep::reusable_report(std::size_t index) const try {
  Json report = read_report(path_of(index));
  return report["status"] == name_of(Status::Ok) && PointRunner::sources_unchanged(report) ? report : Json();
} catch (const Error&) {
  return {};
}

// Returns the points that are left to run.
Sweep::Indices Sweep::take_over_earlier_results() {
  Indices left;
  for (std::size_t index = 0; index < points_.size(); ++index) {
    Json report = options_.folder.empty() || options_.fresh ? Json() : reusable_report(index);
    if (!report.is_null()) {
      collect(index, std::move(report));
      continue;
    }
    left.push_back(index);
    if (!options_.folder.empty()) fs::remove(path_of(index));
  }
  if (results_->count() > 0) {
    options_.note(fmt::format("{} of {} points are already in {}; --fresh would run them again", results_->count(),
                              points_.size(), options_.folder));
  }
  return left;
}

void Sweep::run_here(const Indices& indices) {
  if (indices.empty()) return;
  const int threads = std::max(1, options_.run.jobs / static_cast<int>(indices.size()));
  Jobs jobs;
  for (const std::size_t index : indices) jobs.bytes.push_back(runner_.host_bytes(points_[index]));
  jobs.run = [&](std::size_t job) { return dump_json(runner_.run(points_[indices[job]], threads)); };
  jobs.done = [&](std::size_t job, const std::string& report) { keep(indices[job], Json::parse(report)); };
  jobs.lost = [&](std::size_t job, const Error& error) {
    keep(indices[job], runner_.failure(points_[indices[job]], error));
  };
  run_in_processes(jobs, options_.run.jobs);
}

void Sweep::run_on_slurm() {
  const SlurmArray array(options_.folder + "/slurm");
  if (array.is_queued()) {
    options_.note(fmt::format("waiting for this folder's earlier job; 'scancel --name {}' ends it", array.name()));
    array.wait([] { return false; });
  }
  Indices left = take_over_earlier_results();
  if (left.empty()) return;
  std::set<std::size_t> tasks;
  for (const std::size_t index : left) tasks.insert(task_of(index));
  const std::string job = array.submit({tasks.begin(), tasks.end()}, options_.sbatch_arguments);
  options_.note(fmt::format("submitted {} points as Slurm job {}", left.size(), job));

  const auto collect_arrivals = [&] {
    std::erase_if(left, [&](std::size_t index) {
      if (fs::exists(path_of(index))) collect(index, read_report(path_of(index)));
      return results_->has(index);
    });
    return left.empty();
  };
  array.wait(collect_arrivals);
  collect_arrivals();
  for (const std::size_t index : left) {
    const Error error =
        workload_fault("its Slurm task ended without a result; see {}/task-{}.log, and run the sweep again to retry",
                       array.folder(), task_of(index));
    keep(index, runner_.failure(points_[index], error));
  }
}

void Sweep::keep(std::size_t index, Json report) {
  if (!options_.folder.empty()) write_file(path_of(index), dump_json(report));
  if (results_) collect(index, std::move(report));
}

void Sweep::collect(std::size_t index, Json report) {
  results_->add(index, std::move(report), file_of(index));
  options_.progress(results_->count(), points_.size());
}

}  // namespace tilesim
