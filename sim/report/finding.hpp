// What a launch has to say about its kernels: broken rules, hangs and faults; printed lines; profiler zones.
#pragma once

#include <string>
#include <vector>

#include "models/interface/error.hpp"
#include "models/interface/launch.hpp"

namespace tilesim {

enum class Severity { Note, Warning, Error };

constexpr const char* name_of(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

struct Finding {
  struct Place {
    SourceLine where;
    Coord core;
    Processor processor{};
  };

  std::string rule;
  Severity severity = Severity::Error;
  std::string message;  // its last line may give the likely fix
  Place place;
  std::vector<Place> related;  // the other side of a race, or the waits of a hang
  int cores = 1;               // on which the same line is at fault
  std::string source;          // the text of that line
};

struct PrintedLine {
  Finding::Place place;
  Cycle cycle = 0;
  std::string text;
};

// Summed over all cores.
struct ZoneTime {
  std::string name;
  Processor processor{};
  std::int64_t count = 0;
  Cycle cycles = 0;
};

}  // namespace tilesim
