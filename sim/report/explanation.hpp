// Why a step took as long as it did.
#pragma once

#include "sim/report/json_report.hpp"

namespace tilesim {

// Adds "traffic", "roofline", "lines", the launches' bounds and timelines, and "why" to the JSON of a step that ran.
void add_explanation(Json& json, const StepReport& step, const ChipConfig& chip);

}  // namespace tilesim
