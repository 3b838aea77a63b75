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

// A page stays quick to open by keeping maps and timelines for the longest steps only.
void drop_details_of_short_steps(Json& steps) {
  constexpr std::size_t kMostDetailed = 200;
  std::vector<Json*> by_length;
  for (Json& step : steps) by_length.push_back(&step);
  std::ranges::sort(by_length, {}, [](const Json* step) { return std::pair(-(*step)["cycles"].get<Cycle>(), step); });
  for (std::size_t i = kMostDetailed; i < by_length.size(); ++i) {
    by_length[i]->erase("maps");
    for (Json& launch : (*by_length[i])["launches"]) launch.erase("timeline");
  }
}

}  // namespace

std::string render_run_page(Json report) {
  Json sources = Json::object();
  for (const Json& finding : report["findings"]) add_source(sources, finding["file"]);
  for (const Json& step : report["steps"]) {
    for (const Json& line : step.value("lines", Json::array())) add_source(sources, line["file"]);
  }
  report["sources"] = std::move(sources);
  drop_details_of_short_steps(report["steps"]);
  return render_page(report, {"widgets.js", "plot.js", "floorplan.js", "timeline.js", "source.js", "run.js"});
}

std::string render_sweep_page(const Json& sweep) { return render_page(sweep, {"widgets.js", "plot.js", "sweep.js"}); }

}  // namespace tilesim
