// Every config key, with its unit, range and meaning, bound to its field.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "models/config/chip_config.hpp"
#include "models/config/document.hpp"

namespace tilesim {

struct ConfigKey {
  using Target = std::variant<std::int64_t*, double*, std::string*, Coord*, std::vector<int>*, std::vector<Coord>*>;

  std::string name;
  Target target;
  std::string unit;
  double lowest = 0;
  double highest = 0;
  std::string meaning;
  std::vector<std::string> choices;  // of a text value

  // Checks the value against the range, and stores it.
  void read(const Field& value) const;
  // The value as JSON, which read() takes back.
  std::string json() const;
  // A number, or a size such as 8x8.
  bool is_quantity() const;
};

// The keys, in the order of the manual, bound to the fields of `config`.
std::vector<ConfigKey> config_keys(ChipConfig& config);

// Throws, with a suggestion, unless the name is that of a key or of a section of keys.
void check_config_key(const std::string& name);

// The chip as a config file that explains itself.
std::string describe_config(ChipConfig config);

}  // namespace tilesim
