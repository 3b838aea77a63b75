#include "sim/runtime/host_run.hpp"

#include <algorithm>

#include "sim/ops/op_definition.hpp"
#include "sim/reference/verify.hpp"

namespace tilesim {

void HostRun::follow(const Op& op, const TensorRefs& inputs, const TensorSpec& output, int threads) {
  const auto is_computed = [&](const std::string& name) { return values_.contains(name); };
  if (find_op(op.name).keeps_values && std::ranges::none_of(op.inputs, is_computed)) return;
  Operands operands;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    operands.push_back(is_computed(op.inputs[i]) ? Operand(inputs[i]->spec, values_[op.inputs[i]].values)
                                                 : Operand(*inputs[i]));
  }
  HostValues values = evaluate_op(op, operands, output, threads);
  if (value_bits(output.dtype) == 16 && is_float(output.dtype)) {
    auto& floats = std::get<std::vector<float>>(values);
    round_to_16_bits(output.dtype, floats, floats.data());
  }
  values_[op.output] = {output.shape, std::move(values)};
}

Agreement HostRun::agreement_with(const DeviceTensor& tensor) const {
  const auto found = values_.find(tensor.name);
  if (found == values_.end()) return {};
  const Verdict verdict = verify_values(found->second, tensor, {.pcc = -1});
  return {verdict.pcc, verdict.atol, verdict.exact};
}

void HostRun::forget(const std::string& name) { values_.erase(name); }

}  // namespace tilesim
