#include "sim/runtime/run_workload.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "models/interface/files.hpp"
#include "sim/runtime/footprint.hpp"
#include "sim/runtime/host_limits.hpp"
#include "sim/runtime/process_pool.hpp"
#include "sim/runtime/run_program.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

// Of a process, beside its tensors.
constexpr std::int64_t kBaseHostBytes = std::int64_t{128} << 20;

std::int64_t device_bytes(const Program& program, const ChipConfig& config) try {
  return program.refusal ? 0 : peak_bytes(program, plan_program(program), config);
} catch (const Error&) {
  return 0;  // running it gives the same error, in its place
}

class WorkloadRunner {
 public:
  WorkloadRunner(const Workload& workload, const ChipConfig& config, const WorkloadRun& run)
      : workload_(workload),
        config_(config),
        run_(run),
        reports_(workload.size()),
        available_(available_host_bytes()) {}

  std::vector<Json> run() {
    std::map<std::string_view, std::size_t> first_of;
    std::vector<std::pair<std::size_t, std::size_t>> repeats;
    for (std::size_t i = 0; i < workload_.size(); ++i) {
      const Program& program = workload_[i];
      const bool may_repeat = !program.identity.empty() && !program.refusal && run_.options.listeners.empty();
      const std::size_t first = may_repeat ? first_of.emplace(program.identity, i).first->second : i;
      first == i ? admit(i) : void(repeats.emplace_back(i, first));
    }
    simulate();
    for (const auto& [repeat, first] : repeats) copy_results(repeat, first);
    return std::move(reports_);
  }

 private:
  struct Job {
    std::size_t program;
    std::int64_t device_bytes;
  };

  Json json_of(const ProgramReport& report, const Program& program) const {
    Json json = to_json(report, config_, run_.maps);
    for (Json& step : json["steps"]) {
      if (program.is_function) step["function"] = program.name;
    }
    return json;
  }

  std::int64_t host_bytes(const Job& job) const {
    return kBaseHostBytes + (run_.options.timing_only ? 0 : job.device_bytes);
  }

  void admit(std::size_t index) {
    const Program& program = workload_[index];
    const Job job{index, device_bytes(program, config_)};
    // What does not fit the chip either gets that answer, from its allocator.
    const bool fits_chip = job.device_bytes <= config_.dram.banks * config_.dram.bank_bytes;
    if (fits_chip && job.device_bytes > kBaseHostBytes && host_bytes(job) > std::max(available_, kBaseHostBytes)) {
      const Error error = workload_fault(
          "its tensors need {} of the host's memory, and {} is available; --timing-only gives "
          "the cycles without the data",
          human_bytes(job.device_bytes), human_bytes(available_));
      reports_[index] = json_of(refuse_program(program, error), program);
      return;
    }
    jobs_.push_back(job);
    total_work_ += work_of(job);
  }

  // For the progress bar: bytes, and a little for starting.
  static double work_of(const Job& job) { return static_cast<double>(job.device_bytes) + (1 << 20); }

  Json simulate(const Job& job, int threads, const std::function<void(double)>& progress) {
    RunOptions options = run_.options;
    options.jobs = threads;
    options.profile_lines |= run_.maps;
    options.progress = progress;
    if (!chip_) {
      chip_ = std::make_unique<Chip>(config_, run_.make_bank);
      chip_->set_worker_threads(options.timing_only ? 0 : threads - 1);
    }
    return json_of(run_program(workload_[job.program], *chip_, options), workload_[job.program]);
  }

  void show_progress(const Job& job, double share) const {
    if (run_.options.progress) run_.options.progress((work_done_ + share * work_of(job)) / total_work_);
  }

  void finish(const Job& job, Json report) {
    reports_[job.program] = std::move(report);
    show_progress(job, 1);
    work_done_ += work_of(job);
  }

  void simulate() {
    const int workers = run_.options.jobs;
    if (jobs_.size() < 2 || workers == 1 || !run_.options.listeners.empty()) {
      for (const Job& job : jobs_)
        finish(job, simulate(job, workers, [&](double share) { show_progress(job, share); }));
      return;
    }
    Jobs jobs;
    for (const Job& job : jobs_) jobs.bytes.push_back(host_bytes(job));
    jobs.run = [&](std::size_t job) { return dump_json(simulate(jobs_[job], 1, {})); };
    jobs.done = [&](std::size_t job, const std::string& result) { finish(jobs_[job], Json::parse(result)); };
    jobs.lost = [&](std::size_t job, const Error& error) {
      const Program& program = workload_[jobs_[job].program];
      finish(jobs_[job], json_of(refuse_program(program, error), program));
    };
    run_in_processes(jobs, workers);
  }

  void copy_results(std::size_t repeat, std::size_t first) {
    const Program &original = workload_[first], &copy = workload_[repeat];
    const auto place = [](const Program& program) {
      return fmt::format("{}:{}:", program.where.file, program.where.line);
    };
    for (Json& step : (reports_[repeat] = reports_[first])["steps"]) {
      step["line"] = copy.where.line;
      if (const std::string message = step.value("message", ""); message.starts_with(place(original))) {
        step["message"] = place(copy) + message.substr(place(original).size());
      }
    }
    const fs::path out = run_.options.out;
    if (out.empty() || run_.options.timing_only || !fs::exists(out / original.folder)) return;
    for (const fs::directory_entry& file : fs::directory_iterator(out / original.folder)) {
      write_file(out / copy.folder / file.path().filename(),
                 [&](std::ostream& to) { to << std::ifstream(file.path(), std::ios::binary).rdbuf(); });
    }
  }

  const Workload& workload_;
  const ChipConfig& config_;
  const WorkloadRun& run_;
  std::vector<Json> reports_;
  std::int64_t available_;
  std::vector<Job> jobs_;
  double total_work_ = 0;
  double work_done_ = 0;
  std::unique_ptr<Chip> chip_;  // one in each process
};

}  // namespace

std::int64_t most_host_bytes(const Workload& workload, const ChipConfig& config) {
  std::int64_t most = 0;
  for (const Program& program : workload) most = std::max(most, device_bytes(program, config));
  return most;
}

Json run_workload(const Workload& workload, const ChipConfig& config, const WorkloadRun& run) {
  return assemble_report(run.name, WorkloadRunner(workload, config, run).run(), config, run.options.timing_only);
}

}  // namespace tilesim
