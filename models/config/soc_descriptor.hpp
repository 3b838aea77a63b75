// tt-metal's SoC descriptor YAML, read as a config.
#pragma once

#include <string>

#include "models/config/document.hpp"

namespace tilesim {

// It says where things are and how large, but not how fast; that comes from the preset of its architecture.
struct SocDescriptor {
  std::string preset;
  Field keys;  // as a config file would give them
};

bool is_soc_descriptor(const Field& file);
SocDescriptor read_soc_descriptor(const Field& file);

}  // namespace tilesim
