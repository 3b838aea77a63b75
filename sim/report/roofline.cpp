#include "sim/report/roofline.hpp"

namespace tilesim {
namespace {

double most_elements(const StepReport& step) {
  std::int64_t most = 0;
  for (const TensorReport& tensor : step.outputs) most = std::max(most, element_count(tensor.spec.shape));
  // Such an op reads only as much of its inputs as it writes.
  if (step.engine == "data movement") return static_cast<double>(most);
  for (const TensorReport& tensor : step.inputs) most = std::max(most, element_count(tensor.spec.shape));
  return static_cast<double>(most);
}

double matrix_operations_per_cycle(const StepReport& step, const ChipConfig& chip) {
  constexpr double kPerProduct = 2.0 * abi::kTileSide * abi::kTileSide * abi::kTileSide;
  return kPerProduct / (chip.math.product_cycles * static_cast<int>(step.fidelity.value_or(Fidelity::LoFi)));
}

// An element-wise op may run on either unit.
double elements_per_cycle(const ChipConfig& chip) {
  return std::max<double>(chip.sfpu.lanes, abi::kTileSide * abi::kTileSide / chip.math.elementwise_cycles);
}

}  // namespace

std::optional<Roofline> place_on_roofline(const StepReport& step, const ChipConfig& chip) {
  const bool multiplies = step.multiply_adds > 0;
  Roofline point{multiplies ? "matrix" : "vector", multiplies ? 2 * step.multiply_adds : most_elements(step)};
  if (point.operations == 0) return std::nullopt;
  const double per_cycle = multiplies ? matrix_operations_per_cycle(step, chip) : elements_per_cycle(chip);
  point.gops = point.operations / chip.to_ns(step.usage.cycles);
  point.peak_gops = per_cycle * chip.cores() / chip.to_ns(1);
  point.peak_dram_gbps = static_cast<double>(chip.dram.banks) * chip.dram.bank_gbps;
  if (const std::int64_t bytes = step.usage.dram_bytes(); bytes > 0)
    point.intensity = point.operations / static_cast<double>(bytes);
  return point;
}

}  // namespace tilesim
