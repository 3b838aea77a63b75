#include "sim/report/rankings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tilesim {
namespace {

constexpr std::size_t kFewestSteps = 4;
constexpr std::size_t kSlowestShown = 10;

struct Kind {
  std::string op;
  std::int64_t steps = 0;
  Cycle cycles = 0;
  double ns = 0;
};

std::string share_of(Cycle cycles, const Json& report) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(cycles) / report["cycles"].get<double>());
}

std::vector<Kind> kinds_of(const std::vector<const Json*>& steps) {
  std::vector<Kind> kinds;
  for (const Json* step : steps) {
    const std::string op = step->at("op");
    auto kind = std::ranges::find(kinds, op, &Kind::op);
    if (kind == kinds.end()) kind = kinds.insert(kind, {op});
    ++kind->steps;
    kind->cycles += step->at("cycles").get<Cycle>();
    kind->ns += step->at("ns").get<double>();
  }
  std::ranges::stable_sort(kinds, std::greater(), &Kind::cycles);
  return kinds;
}

std::string render_slowest(std::vector<const Json*> steps, const Json& report, const Painter& paint) {
  std::ranges::stable_sort(steps, std::greater(), [](const Json* step) { return step->at("cycles").get<Cycle>(); });
  steps.resize(std::min(steps.size(), kSlowestShown));
  TextTable table({"slowest steps", ">line", "shape", ">cycles", ">time", ">share", "bound"});
  for (const Json* each : steps) {
    const Json& step = *each;
    table.add_row({step["op"].get<std::string>(), step["line"].dump(),
                   step["outputs"].empty() ? "" : to_string(step["outputs"][0]["shape"].get<Shape>()),
                   with_commas(step["cycles"]), human_time(step["ns"]), share_of(step["cycles"], report),
                   step["bound"].get<std::string>()});
  }
  return table.render(paint);
}

std::string render_kinds(std::vector<Kind> kinds, const Json& report, const Painter& paint) {
  const auto overhead = report["launch_overhead_cycles"].get<Cycle>();
  kinds.push_back({"launch overhead", 0, overhead,
                   report["ns"].get<double>() * static_cast<double>(overhead) / report["cycles"].get<double>()});
  TextTable table({"op kinds", ">steps", ">cycles", ">time", ">share"});
  for (const Kind& kind : kinds) {
    table.add_row({kind.op, kind.steps > 0 ? with_commas(kind.steps) : "", with_commas(kind.cycles),
                   human_time(kind.ns), share_of(kind.cycles, report)});
  }
  return table.render(paint);
}

}  // namespace

std::string render_rankings(const Json& report, const Painter& paint) {
  std::vector<const Json*> steps;
  for (const Json& step : report["steps"]) {
    if (step["cycles"] > 0) steps.push_back(&step);
  }
  const std::vector<Kind> kinds = kinds_of(steps);
  if (steps.size() < kFewestSteps || kinds.size() < 2) return "";
  return "\n" + render_slowest(steps, report, paint) + "\n" + render_kinds(kinds, report, paint);
}

}  // namespace tilesim
