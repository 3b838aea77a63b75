// Verifies the op steps of one program. Given a second host core, it does so on copies of their tensors, while the
// chip goes on with the next steps.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "sim/reference/verify.hpp"
#include "sim/runtime/host_run.hpp"
#include "sim/runtime/plan.hpp"
#include "sim/runtime/snapshot.hpp"
#include "sim/runtime/task_thread.hpp"

namespace tilesim {

// Adds a verdict on one of its tensors to a step's report.
void record(StepReport& step, const Verdict& verdict, const std::string& tensor, const SourceLine& where);

class OpVerifier {
 public:
  OpVerifier(const Program& program, const Plan& plan, int threads, std::vector<StepReport>& reports)
      : program_(program), plan_(plan), threads_(threads), reports_(reports) {}

  // Of a step that has just run. The outcome is in its report by the time that finish() returns.
  void verify(std::size_t step, const TensorRefs& inputs, const DeviceTensor& output);
  // To be called, too, before anything but an op may change a tensor.
  void finish();

 private:
  struct Outcome {
    Verdict verdict;
    std::optional<Agreement> end_to_end;
  };
  struct Pending {
    std::size_t step;
    std::int64_t bytes = 0;
    std::vector<std::shared_ptr<const Snapshot>> tensors;
    std::future<Outcome> outcome;
  };

  Outcome judge(std::size_t step, const TensorRefs& inputs, const DeviceTensor& output, const Limits& limits,
                int threads);
  void collect_oldest();

  const Program& program_;
  const Plan& plan_;
  int threads_;
  std::vector<StepReport>& reports_;
  HostRun host_run_;
  std::deque<Pending> pending_;
  std::int64_t pending_bytes_ = 0;
  std::map<std::string, std::weak_ptr<const Snapshot>> outputs_;  // one copy serves the steps that read it, too
  std::optional<TaskThread<Outcome>> beside_;                     // last, to stop before what its tasks use goes
};

}  // namespace tilesim
