#include "sim/report/html.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/interface/embedded_file.hpp"
#include "models/interface/files.hpp"

namespace tilesim {
namespace {

std::string_view asset(std::string_view name) {
  return std::ranges::find(embedded_report_assets(), name, &EmbeddedFile::name)->bytes;
}

// With no '<' left in it, nothing that a user wrote can end the script element.
std::string inert_json(const Json& data) {
  std::string text;
  for (const char letter : dump_json(data)) letter == '<' ? text += "\\u003c" : text += letter;
  return text;
}

std::string render_page(const Json& data, std::initializer_list<std::string_view> scripts) {
  std::string script;
  for (const std::string_view name : scripts) script += asset(name);
  return fmt::format(fmt::runtime(asset("page.html")), fmt::arg("style", asset("page.css")),
                     fmt::arg("data", inert_json(data)), fmt::arg("script", script));
}

void add_source(Json& sources, const std::string& file) try {
  constexpr std::int64_t kLargestSource = 1 << 20;
  if (!sources.contains(file)) sources[file] = read_text_file(file, kLargestSource);
} catch (const Error&) {
  sources[file] = nullptr;  // the page then gives the line's number alone
}

Json without(const Json& object, std::string_view unwanted) {
  Json rest = Json::object();
  rest.get_ref<Json::object_t&>().reserve(object.size() + 1);  // growing would copy every value
  for (const auto& [key, value] : object.items()) {
    if (key != unwanted) rest[key] = value;
  }
  return rest;
}

// A page stays quick to open by keeping maps and timelines for the longest steps only.
Json with_details_of_longest(const Json& steps) {
  constexpr std::size_t kMostDetailed = 200;
  std::vector<std::pair<Cycle, const Json*>> by_length;
  for (const Json& step : steps) by_length.emplace_back(-step["cycles"].get<Cycle>(), &step);
  std::ranges::sort(by_length);
  by_length.resize(std::min(by_length.size(), kMostDetailed));
  Json kept = Json::array();
  for (const Json& step : steps) {
    if (std::pair(-step["cycles"].get<Cycle>(), &step) <= by_length.back()) {
      kept.push_back(step);
      continue;
    }
    Json& launches = kept.emplace_back(without(step, "maps"))["launches"];
    for (Json& launch : launches) launch.erase("timeline");
  }
  return kept;
}

}  // namespace

std::string render_run_page(const Json& report) {
  Json sources = Json::object();
  for (const Json& finding : report["findings"]) add_source(sources, finding["file"]);
  for (const Json& step : report["steps"]) {
    for (const Json& line : step.value("lines", Json::array())) add_source(sources, line["file"]);
  }
  Json data = without(report, "steps");
  data["sources"] = std::move(sources);
  data["steps"] = with_details_of_longest(report["steps"]);
  return render_page(data, {"widgets.js", "plot.js", "floorplan.js", "timeline.js", "source.js", "run.js"});
}

std::string render_sweep_page(const Json& sweep) { return render_page(sweep, {"widgets.js", "plot.js", "sweep.js"}); }

}  // namespace tilesim
