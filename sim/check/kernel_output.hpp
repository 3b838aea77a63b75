// Collects what kernels print, and how long their profiler zones take.
#pragma once

#include <map>

#include "kernels/abi/print.h"
#include "sim/check/launch_facts.hpp"
#include "sim/report/finding.hpp"

namespace tilesim {

class KernelOutput : public Observer {
 public:
  explicit KernelOutput(const LaunchFacts& facts) : facts_(facts) {}

  void trap_called(const HartView& hart, const TrapCall& call) override;

  // In order of time, with the lines that kernels left unfinished.
  std::vector<PrintedLine> take_lines();
  std::vector<ZoneTime> zones() const;

 private:
  struct Style {
    std::uint32_t base = 10, width = 0;
    int precision = -1;
    bool fixed = false;
    char fill = ' ';
    std::string prefix;
  };
  struct Hart {
    Spot spot;  // where the line began
    Cycle time = 0;
    std::string line;
    Style style;
    std::optional<std::string> format;  // what is left of it
    std::vector<Cycle> zone_starts;
  };

  void print(Hart& own, const HartView& hart, abi::PrintItem item, std::uint64_t value);
  // Writes the format up to its next field, and returns that field's style.
  Style advance_format(Hart& own);
  void write(Hart& own, std::string_view text);
  void end_line(Hart& own);

  const LaunchFacts& facts_;
  std::map<HartId, Hart> harts_;
  std::vector<PrintedLine> lines_;
  std::int64_t dropped_ = 0;
  std::map<std::pair<std::string, Processor>, ZoneTime> zones_;
};

// The text at an address of the hart's, cut short where its memory ends.
std::string text_at(const HartView& hart, std::uint32_t address);

}  // namespace tilesim
