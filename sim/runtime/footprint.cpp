#include "sim/runtime/footprint.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "sim/ops/lowering.hpp"

namespace tilesim {
namespace {

// A smaller op is not worth lowering twice.
constexpr std::int64_t kLeastBytesToLower = std::int64_t{4} << 20;

std::int64_t bytes_of(const PageLayout& layout) { return layout.pages() * layout.page_stride; }

// Lowers an op without a chip, only to see what temporaries it asks for.
class DryLowering final : public Lowering {
 public:
  DryLowering(const ChipConfig& chip, const Op& op, TensorRefs inputs, const DeviceTensor& output)
      : chip_(chip), op_(op), inputs_(std::move(inputs)), output_(output) {}

  std::int64_t peak_bytes() && {
    find_op(op_.name).lower(*this);
    return peak_;
  }

  const ChipConfig& chip() const override { return chip_; }
  const Op& op() const override { return op_; }
  const TensorRefs& inputs() const override { return inputs_; }
  const DeviceTensor& output() const override { return output_; }
  std::int64_t free_l1_bytes() const override { return chip_.l1.bytes - chip_.l1.reserved_bytes; }

  const DeviceTensor& temporary(const std::string& purpose, const TensorSpec& spec) override {
    const DeviceTensor& tensor = owned_.emplace_back(DeviceTensor{purpose, spec, lay_out(spec, chip_)});
    peak_ = std::max(peak_, held_ += bytes_of(tensor.layout));
    return tensor;
  }
  const DeviceTensor& prepared(const std::string& purpose, const TensorSpec& spec,
                               const std::function<HostValues()>& /*values*/) override {
    return temporary(purpose, spec);
  }
  const DeviceTensor& view(const DeviceTensor& tensor, const TensorSpec& spec) override {
    return owned_.emplace_back(DeviceTensor{tensor.name, spec, lay_out(spec, chip_)});
  }
  void run(const Op& op, const TensorRefs& inputs, const DeviceTensor& output) override {
    peak_ = std::max(peak_, held_ + DryLowering(chip_, op, inputs, output).peak_bytes());
  }

  void launch(KernelProgram /*program*/) override {}
  void set_engine(std::string /*engine*/) override {}
  void note(const std::string& /*key*/, Attributes::Value /*value*/) override {}

 private:
  const ChipConfig& chip_;
  const Op& op_;
  TensorRefs inputs_;
  const DeviceTensor& output_;
  std::deque<DeviceTensor> owned_;
  std::int64_t held_ = 0;
  std::int64_t peak_ = 0;
};

std::int64_t temporary_bytes(const Op& op, const PlannedStep& step, const ChipConfig& chip) try {
  const auto is_sparse = [](const TensorSpec& spec) { return static_cast<bool>(spec.encoding); };
  if (step.is_view || std::ranges::any_of(step.inputs, is_sparse)) return 0;
  const DeviceTensor output{op.output, step.output, lay_out(step.output, chip)};
  std::int64_t bytes = bytes_of(output.layout);
  std::deque<DeviceTensor> tensors;
  TensorRefs inputs;
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    inputs.push_back(&tensors.emplace_back(DeviceTensor{op.inputs[i], step.inputs[i], lay_out(step.inputs[i], chip)}));
    bytes += bytes_of(inputs.back()->layout);
  }
  // A lowering may take for granted that its tensors fit the chip.
  if (bytes < kLeastBytesToLower || bytes > chip.dram.banks * chip.dram.bank_bytes) return 0;
  return DryLowering(chip, op, inputs, output).peak_bytes();
} catch (const Error&) {
  return 0;  // running it gives the same error, in its place
}

}  // namespace

std::int64_t peak_bytes(const Program& program, const Plan& plan, const ChipConfig& chip) {
  std::map<std::string, std::int64_t> live;
  std::int64_t held = 0, peak = 0;
  const auto hold = [&](const std::string& name, const TensorSpec& spec) {
    if (spec.encoding) return;
    const std::int64_t bytes = bytes_of(lay_out(spec, chip));
    held += bytes - std::exchange(live[name], bytes);
  };
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const PlannedStep& step = plan.steps[i];
    const Op* op = std::get_if<Op>(&program.steps[i].work);
    for (std::size_t input = 0; input < step.uses.size(); ++input) hold(step.uses[input], step.inputs[input]);
    if (op) hold(op->output, step.output);
    peak = std::max(peak, held + (op ? temporary_bytes(*op, step, chip) : 0));
    for (const std::string& name : step.last_uses) held -= std::exchange(live[name], 0);
  }
  return peak;
}

}  // namespace tilesim
