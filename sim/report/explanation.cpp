#include "sim/report/explanation.hpp"

#include <nlohmann/json.hpp>

#include "sim/report/roofline.hpp"
#include "sim/report/why.hpp"

namespace tilesim {
namespace {

Json traffic_json(const Usage& usage, const ChipConfig& chip) {
  Json traffic = Json::object();
  if (const LinkUsage link = usage.busiest_link(chip); link.busy > 0) {
    traffic["busiest_link"] = {{"noc", link.noc},
                               {"router", {link.router.x, link.router.y}},
                               {"port", name_of(link.port)},
                               {"busy", link.busy}};
  }
  std::int64_t read = 0, written = 0;
  for (const BankUsage& bank : usage.banks) {
    read += bank.bytes_read;
    written += bank.bytes_written;
  }
  traffic["dram_bytes_read"] = read;
  traffic["dram_bytes_written"] = written;
  return traffic;
}

Json roofline_json(const Roofline& point) {
  Json json{{"unit", point.unit},
            {"operations", point.operations},
            {"gops", rounded(point.gops)},
            {"peak_gops", rounded(point.peak_gops)},
            {"peak_dram_gbps", rounded(point.peak_dram_gbps)}};
  if (point.intensity) json["intensity"] = rounded(*point.intensity, 1e6);
  json["share_of_roof"] = rounded(point.gops / point.roof_gops());
  return json;
}

Json line_json(const LineReport& line) {
  constexpr double kTenths = 10;
  Json stalled = Json::object();
  for (std::size_t cause = 0; cause < line.stalled.size(); ++cause) {
    if (line.stalled[cause] > 0) stalled[name_of(static_cast<Stall>(cause))] = rounded(line.stalled[cause], kTenths);
  }
  return {{"file", line.where.file},
          {"line", line.where.line},
          {"processor", name_of(line.processor)},
          {"cycles", rounded(line.cycles, kTenths)},
          {"stalled", std::move(stalled)}};
}

Json track_json(const Track& track) {
  Json slices = Json::array();
  for (const Slice& slice : track.slices) {
    Json& own = slices.emplace_back(Json::array({slice.from, slice.to, slice.busy}));
    if (slice.lead > 0) own.push_back(name_of(slice.cause));
  }
  return {{"core", {track.core.x, track.core.y}}, {"name", track.name}, {"slices", std::move(slices)}};
}

}  // namespace

void add_explanation(Json& json, const StepReport& step, const ChipConfig& chip) {
  json["why"] = why_so_long(step, chip);
  json["traffic"] = traffic_json(step.usage, chip);
  if (const std::optional<Roofline> point = place_on_roofline(step, chip)) json["roofline"] = roofline_json(*point);
  for (const LineReport& line : step.lines) json["lines"].push_back(line_json(line));
  for (std::size_t launch = 0; launch < step.launches.size(); ++launch) {
    json["launches"][launch]["bound"] = step.launches[launch].bound;
    for (const Track& track : step.launches[launch].timeline)
      json["launches"][launch]["timeline"].push_back(track_json(track));
  }
}

}  // namespace tilesim
