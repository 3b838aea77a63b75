// From presets, files and overrides to a whole, checked chip.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/config/chip_config.hpp"

namespace tilesim {

inline constexpr const char* kDefaultPreset = "wormhole_n150";

using ConfigOverrides = std::vector<std::pair<std::string, std::string>>;

bool is_preset(const std::string& name);

// A file that extends nothing extends the default preset. A file may also be a SoC descriptor of tt-metal.
ChipConfig load_config(const std::string& preset_or_file = kDefaultPreset, const ConfigOverrides& overrides = {});

}  // namespace tilesim
