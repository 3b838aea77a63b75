// A job array on a Slurm cluster, through its own commands.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tilesim {

// The option that makes `tilesim sweep` run one task's share of its points.
inline constexpr const char* kSlurmTaskOption = "--slurm-task";

class SlurmArray {
 public:
  // The script and the tasks' logs go in the folder, which also gives the job its name.
  explicit SlurmArray(const std::string& folder);

  // Each task runs this process's own command line again, from the same directory. Returns the job's number.
  std::string submit(const std::vector<std::size_t>& tasks, const std::vector<std::string>& sbatch_arguments) const;
  // Also true of a job that an earlier, killed process submitted.
  bool is_queued() const;
  // Until the job has left the queue, or `all_done`, which is asked several times a second, says so.
  void wait(const std::function<bool()>& all_done) const;

  const std::string& name() const { return name_; }
  const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
  std::string name_;
};

}  // namespace tilesim
