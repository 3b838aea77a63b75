#include "sim/explore/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"
#include "models/interface/process.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// All that a user typed reaches it as arguments, so no shell reads any of it.
constexpr const char* kTaskScript = R"(#!/bin/sh
# One task of a sweep's job array. Arguments: the working directory, tilesim, and the sweep's own.
cd "$1" || exit
program=$2
shift 2
exec "$program" sweep {} "$SLURM_ARRAY_TASK_ID" "$@"
)";

// Those after "tilesim sweep".
std::vector<std::string> own_arguments() {
  std::ifstream file("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return {std::find(words.begin() + 1, words.end(), "sweep") + 1, words.end()};
}

// "0-3,7,9-10"
std::string array_spec(const std::vector<std::size_t>& tasks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < tasks.size(); first = ++last) {
    while (last + 1 < tasks.size() && tasks[last + 1] == tasks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(tasks[first]) : fmt::format("{}-{}", tasks[first], tasks[last]));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

std::string output_of(const std::vector<std::string>& command) try {
  const ProcessResult result = run_process(command);
  if (!result.succeeded)
    throw bad_input("{} failed: {}", command[0], result.errors.substr(0, result.errors.find_last_not_of('\n') + 1));
  return result.output;
} catch (const Error& error) {
  throw bad_input("{}; --slurm needs Slurm's commands on the PATH and a cluster that takes the job", error.what());
}

}  // namespace

SlurmArray::SlurmArray(const std::string& folder)
    : folder_(fs::weakly_canonical(fs::absolute(folder))),
      name_(fmt::format("tilesim-{:016x}", std::hash<std::string>{}(folder_))) {}

std::string SlurmArray::submit(const std::vector<std::size_t>& tasks,
                               const std::vector<std::string>& sbatch_arguments) const {
  const std::string script = folder_ + "/task.sh";
  write_file(script, fmt::format(kTaskScript, kSlurmTaskOption));
  std::vector<std::string> command{"sbatch"};
  std::ranges::copy(sbatch_arguments, std::back_inserter(command));
  command.insert(command.end(),
                 {"--parsable", "--job-name=" + name_, "--array=" + array_spec(tasks), "--chdir=" + folder_,
                  "--output=task-%a.log", script, fs::current_path(), fs::read_symlink("/proc/self/exe")});
  std::ranges::move(own_arguments(), std::back_inserter(command));
  const std::string answer = output_of(command);
  return answer.substr(0, answer.find_first_of(";\n"));
}

bool SlurmArray::is_queued() const {
  return !output_of({"squeue", "--noheader", "--format=%i", "--name=" + name_}).empty();
}

void SlurmArray::wait(const std::function<bool()>& all_done) const {
  // The controller is shared, so it is asked less and less often; and it may be away for a while.
  constexpr int kMostFailures = 5;
  std::chrono::milliseconds interval = 500ms;
  auto next_question = std::chrono::steady_clock::now() + interval;
  for (int failures = 0; !all_done(); std::this_thread::sleep_for(std::min(interval / 5, 1000ms))) {
    if (std::chrono::steady_clock::now() < next_question) continue;
    try {
      if (!is_queued()) return;
      failures = 0;
    } catch (const Error&) {
      if (++failures == kMostFailures) throw;
    }
    interval = std::min(interval * 5 / 4, 30000ms);
    next_question = std::chrono::steady_clock::now() + interval;
  }
}

}  // namespace tilesim
