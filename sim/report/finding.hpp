// A broken rule, a hang or a fault in a kernel.
#pragma once

#include <string>

#include "models/interface/error.hpp"
#include "models/interface/launch.hpp"

namespace tilesim {

enum class Severity { Note, Warning, Error };

struct Finding {
  std::string rule;
  Severity severity = Severity::Error;
  std::string message;
  SourceLine where;
  Coord core;
  Processor processor{};
};

}  // namespace tilesim
