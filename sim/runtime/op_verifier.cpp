#include "sim/runtime/op_verifier.hpp"

#include <algorithm>

namespace tilesim {
namespace {

// Of the copies that wait their turn. A larger step is verified in place, by all threads.
constexpr std::int64_t kMostPendingBytes = std::int64_t{160} << 20;

}  // namespace

void record(StepReport& step, const Verdict& verdict, const std::string& tensor, const SourceLine& where) {
  const Agreement before = step.verify.value_or(Agreement{});
  step.verify = {std::min(verdict.pcc, before.pcc), std::max(verdict.atol, before.atol), before.exact && verdict.exact};
  if (!verdict.mismatch.empty())
    step.fail(Status::Failed, workload_fault("'{}' is wrong: {}", tensor, verdict.mismatch).at(where).describe());
}

void OpVerifier::verify(std::size_t step, const TensorRefs& inputs, const DeviceTensor& output) {
  const Limits limits{.spoilt_values = reports_[step].misnormalised};
  Pending work{step, Snapshot::bytes_of(output)};
  for (const DeviceTensor* input : inputs) work.bytes += Snapshot::bytes_of(*input);
  const bool has_sparse =
      std::ranges::any_of(inputs, [](const DeviceTensor* input) { return input->sparse != nullptr; });
  const bool is_last = step + 1 == program_.steps.size();
  if (threads_ == 1 || is_last || has_sparse || work.bytes > kMostPendingBytes / 2) {
    finish();
    pending_.push_back({.step = step, .outcome = std::async(std::launch::deferred, [&] {
                                        return judge(step, inputs, output, limits, threads_);
                                      })});
    return finish();
  }

  TensorRefs copies;
  for (const DeviceTensor* input : inputs) {
    const auto known = outputs_.find(input->name);
    const auto copy = known == outputs_.end() ? nullptr : known->second.lock();
    copies.push_back(work.tensors.emplace_back(copy ? copy : std::make_shared<Snapshot>(*input)).get());
  }
  const auto is_done = [](const Pending& oldest) {
    return oldest.outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (!pending_.empty() && (is_done(pending_.front()) || pending_bytes_ + work.bytes > kMostPendingBytes))
    collect_oldest();
  outputs_[output.name] = work.tensors.emplace_back(std::make_shared<Snapshot>(output));
  if (!beside_) beside_.emplace();
  work.outcome = beside_->add(
      [=, this, copy = work.tensors.back().get()] { return judge(step, copies, *copy, limits, threads_ - 1); });
  pending_bytes_ += work.bytes;
  pending_.push_back(std::move(work));
}

void OpVerifier::finish() {
  while (!pending_.empty()) collect_oldest();
  outputs_.clear();
}

OpVerifier::Outcome OpVerifier::judge(std::size_t step, const TensorRefs& inputs, const DeviceTensor& output,
                                      const Limits& limits, int threads) {
  const Op& op = std::get<Op>(program_.steps[step].work);
  Outcome outcome{verify_op(op, inputs, output, limits, threads)};
  if (!program_.is_function || program_.steps.size() == 1) return outcome;
  host_run_.follow(op, inputs, output.spec, threads);
  if (std::ranges::count(*program_.results, op.output, &Result::tensor) > 0)
    outcome.end_to_end = host_run_.agreement_with(output);
  for (const std::string& name : plan_.steps[step].last_uses) host_run_.forget(name);
  return outcome;
}

void OpVerifier::collect_oldest() {
  Pending work = std::move(pending_.front());
  pending_.pop_front();
  pending_bytes_ -= work.bytes;
  const Step& step = program_.steps[work.step];
  StepReport& report = reports_[work.step];
  try {
    const Outcome outcome = work.outcome.get();
    record(report, outcome.verdict, std::get<Op>(step.work).output, step.where);
    report.end_to_end = outcome.end_to_end;
  } catch (const Error& error) {
    report.fail(error.status(), error.at(step.where).describe());
  }
}

}  // namespace tilesim
