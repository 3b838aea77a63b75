#include "sim/report/kernel_messages.hpp"

#include <nlohmann/json.hpp>

namespace tilesim {
namespace {

std::string render_output(const Json& step, const Painter& paint) {
  std::string text;
  for (const Json& line : step.value("prints", Json::array())) {
    const std::string who = fmt::format("({}, {}) {}:", line["core"][0].get<int>(), line["core"][1].get<int>(),
                                        line.value("processor", ""));
    text += fmt::format("{} {}\n", paint(who, Colour::Dim), paint(line["text"]));
  }
  if (!step.contains("zones")) return text;
  TextTable table({"zone", "processor", ">times", ">mean cycles"});
  for (const Json& zone : step["zones"]) {
    const long long count = zone["count"];
    table.add_row({zone.value("name", ""), zone.value("processor", ""), with_commas(count),
                   with_commas(zone["cycles"].get<long long>() / count)});
  }
  return text + table.render(paint);
}

// As a compiler would: the place, the rule, the line itself, and then the explanation.
std::string render_finding(const Json& finding, const Painter& paint) {
  const std::string severity = finding["severity"], source = finding["source"];
  const Colour colour = severity == "error" ? Colour::Red : severity == "warning" ? Colour::Yellow : Colour::Dim;
  const int line = finding["line"], cores = finding["cores"];
  const std::string file = finding["file"];
  std::string text = file.empty() ? "" : paint(fmt::format("{}:{}:", file, line), Colour::Bold) + " ";
  text += fmt::format("{} {}{}\n", paint(severity + ":", colour), finding.value("rule", ""),
                      cores > 1 ? fmt::format(", on {} cores", cores) : "");
  if (!source.empty()) text += fmt::format("{} {}\n", paint(fmt::format("{:>6} |", line), Colour::Dim), paint(source));
  text += "  ";
  for (const char letter : paint(finding["message"])) text += letter == '\n' ? "\n  " : std::string(1, letter);
  return text + '\n';
}

}  // namespace

std::string render_kernel_messages(const Json& report, const Painter& paint) {
  std::string text;
  for (const Json& step : report["steps"]) text += render_output(step, paint);
  for (const Json& finding : report["findings"]) text += render_finding(finding, paint);
  return text;
}

}  // namespace tilesim
