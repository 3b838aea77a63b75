#include "sim/runtime/lower_op.hpp"

#include "sim/ops/op_definition.hpp"

namespace tilesim {
namespace {

// What an op and the ops that it runs have in common.
struct StepState {
  Launcher& launcher;
  StepReport& report;
  bool with_data;
  int tensors_made = 0;
};

class ChipLowering final : public Lowering {
 public:
  ChipLowering(StepState& step, const Op& op, const TensorRefs& inputs, const DeviceTensor& output)
      : step_(step), op_(op), inputs_(inputs), output_(output) {}

  // Returns the engine.
  std::string lower() {
    find_op(op_.name).lower(*this);
    return engine_.empty() ? inner_engine_ : engine_;
  }

  const ChipConfig& chip() const override { return step_.launcher.chip(); }
  const Op& op() const override { return op_; }
  const TensorRefs& inputs() const override { return inputs_; }
  const DeviceTensor& output() const override { return output_; }

  std::int64_t free_l1_bytes() const override {
    // Each buffer may lose a little to alignment.
    const std::int64_t lost = abi::kCircularBuffers * kBufferAlignment;
    return std::max<std::int64_t>(0, memory().buffers_end() - memory().buffers_begin() - lost);
  }

  const DeviceTensor& temporary(const std::string& purpose, const TensorSpec& spec) override {
    return *owned_.emplace_back(memory().allocate(name_for(purpose), spec));
  }

  const DeviceTensor& prepared(const std::string& purpose, const TensorSpec& spec,
                               const std::function<HostValues()>& values) override {
    const DeviceTensor& tensor = temporary(purpose, spec);
    if (step_.with_data) {
      write_tensor(tensor, values(), Padding::Zero);
      step_.launcher.tell_loaded(tensor, Padding::Zero);
    }
    return tensor;
  }

  const DeviceTensor& view(const DeviceTensor& tensor, const TensorSpec& spec) override {
    return *owned_.emplace_back(memory().view(tensor, name_for("view"), spec));
  }

  void launch(KernelProgram program) override {
    if (program.name.empty()) program.name = op_.name;
    step_.launcher.launch(program, step_.with_data, step_.report);
  }

  void run(const Op& op, const TensorRefs& inputs, const DeviceTensor& output) override {
    std::string engine = ChipLowering(step_, op, inputs, output).lower();
    if (inner_engine_.empty() || engine != "data movement") inner_engine_ = std::move(engine);
  }

  void set_engine(std::string engine) override { engine_ = std::move(engine); }
  void note(const std::string& key, Attributes::Value value) override { step_.report.details[key] = std::move(value); }

 private:
  DeviceMemory& memory() const { return step_.launcher.memory(); }
  std::string name_for(const std::string& purpose) {
    return fmt::format("{}.{}.{}", step_.report.name, purpose, step_.tensors_made++);
  }

  StepState& step_;
  const Op& op_;
  const TensorRefs& inputs_;
  const DeviceTensor& output_;
  std::vector<TensorHandle> owned_;
  std::string engine_;
  std::string inner_engine_;
};

}  // namespace

void lower_op(const Op& op, const TensorRefs& inputs, const DeviceTensor& output, bool with_data, Launcher& launcher,
              StepReport& step) {
  StepState state{launcher, step, with_data};
  step.engine = ChipLowering(state, op, inputs, output).lower();
}

}  // namespace tilesim
