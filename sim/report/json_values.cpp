#include "sim/report/json_values.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/interface/files.hpp"

namespace tilesim {
namespace {

void add_flattened(const Json& object, const std::string& prefix, Json& flat) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      add_flattened(value, prefix + key + ".", flat);
    } else {
      flat[prefix + key] = value;
    }
  }
}

std::string compact(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string csv_cell(const Json& value) {
  std::string text = plain_text(value);
  if (value.is_string() && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

// Steps are taken out as they come, since a parser with a callback searches the whole list after each.
Json parse_report(const std::string& text, const std::vector<std::string>& unwanted) try {
  static constexpr int kMaxDepth = 64, kStepDepth = 2;
  Json steps = Json::array();
  bool in_steps = false;
  Json report = Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > kMaxDepth) throw bad_input("values nest deeper than the limit of {}", kMaxDepth);
    const bool is_key = event == Json::parse_event_t::key;
    if (is_key && depth == 1) in_steps = parsed == "steps";
    if (!in_steps) return true;
    if (is_key && depth == kStepDepth + 1) return std::ranges::count(unwanted, parsed.get_ref<std::string&>()) == 0;
    if (event != Json::parse_event_t::object_end || depth != kStepDepth) return true;
    steps.push_back(std::move(parsed));
    return false;
  });
  if (!steps.empty()) report["steps"] = std::move(steps);
  return report;
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  throw bad_input("not valid JSON:{}", cause.substr(cause.find(']') + 1));
}

}  // namespace

Json flatten_keys(const Json& object) {
  Json flat = Json::object();
  add_flattened(object, "", flat);
  return flat;
}

std::string plain_text(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return value;
  std::string text = compact(value);
  if (value.is_number_float() && text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::string json_string(std::string_view text) { return compact(text); }

std::string csv_line(const Json& cells) {
  std::string line;
  for (const Json& cell : cells) line += csv_cell(cell) + ',';
  line.back() = '\n';
  return line;
}

Json read_report(const std::string& path, const std::vector<std::string>& unwanted) try {
  constexpr std::int64_t kMaxReportBytes = std::int64_t{4} << 30;
  Json report = parse_report(read_text_file(path, kMaxReportBytes), unwanted);
  if (report.is_array()) throw bad_input("this is a list; name one report, such as a file of a sweep's points/ folder");
  if (!report.contains("version") || !report.contains("cycles") || !report.contains("steps")) {
    throw bad_input("this is not a report; make one with 'tilesim run --json'");
  }
  if (report["version"] != kReportVersion) {
    throw bad_input("the report has version {}, and this program reads {}; run the workload again",
                    compact(report["version"]), kReportVersion);
  }
  return report;
} catch (const Error& error) {
  throw error.at({path});
}

}  // namespace tilesim
