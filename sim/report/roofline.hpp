// A step's place under the two limits of a chip: its arithmetic and its DRAM.
#pragma once

#include <algorithm>
#include <optional>

#include "sim/report/report.hpp"

namespace tilesim {

struct Roofline {
  // "matrix": a multiply-add is two operations. "vector": each element of the largest tensor is one.
  const char* unit = "";
  double operations = 0;
  double gops = 0;
  double peak_gops = 0;  // of the whole compute grid, at the step's fidelity
  double peak_dram_gbps = 0;
  std::optional<double> intensity;  // operations for each DRAM byte, if it moved any

  double roof_gops() const { return intensity ? std::min(peak_gops, *intensity * peak_dram_gbps) : peak_gops; }
};

// Nothing for a step without tensors.
std::optional<Roofline> place_on_roofline(const StepReport& step, const ChipConfig& chip);

}  // namespace tilesim
