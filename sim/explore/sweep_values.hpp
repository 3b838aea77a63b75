// The values that a key takes in a sweep.
#pragma once

#include <vector>

#include "models/config/document.hpp"
#include "sim/explore/sweep_plan.hpp"

namespace tilesim {

Setting setting_of(const std::string& key, const Field& value);

// One value, or a list. A range among them stands for all its members: 1..4, 0..64:16, 3..48:x2, or the same with ':'
// for '..'.
std::vector<Setting> expand_values(const std::string& key, const Field& values);

}  // namespace tilesim
