#include "sim/report/diff.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

constexpr int kDiffVersion = 1;

// The library would cast any number, however large.
std::int64_t whole(const Json& value, const char* key) {
  if (!value.is_number_integer()) throw bad_input("'{}' must be a whole number, not {:.80}", key, plain_text(value));
  return value;
}

std::int64_t line_of(const Json& part) { return whole(part.value("line", Json(0)), "line"); }

// These two take what the comparison uses, and throw if a value is missing or of another kind.
Json outcome_of(const Json& part) {
  return {{"status", part.at("status").get<std::string>()},
          {"cycles", whole(part.at("cycles"), "cycles")},
          {"ns", part.at("ns").get<double>()}};
}

Json step_of(const Json& step) {
  Json kept = outcome_of(step);
  for (const char* key : {"function", "op", "name", "bound", "why"}) kept[key] = step.value(key, "");
  kept["line"] = line_of(step);
  if (const Json pcc = step.value("/verify/pcc"_json_pointer, Json()); pcc.is_number()) kept["pcc"] = pcc;
  return kept;
}

struct Side {
  explicit Side(const std::string& path) try {
    const Json report = read_report(
        path, {"maps", "lines", "launches", "inputs", "outputs", "load", "processors", "units", "traffic", "roofline"});
    totals = outcome_of(report);
    totals["file"] = path;
    config = flatten_keys(report.value("config", Json::object()));
    for (const Json& step : report["steps"]) steps.push_back(step_of(step));
    for (const Json& finding : report.value("findings", Json::array())) {
      findings.push_back(
          fmt::format("{}:{}: {}", finding.value("file", ""), line_of(finding), finding.value("rule", "")));
    }
  } catch (const Json::exception& error) {
    throw bad_input("the report is damaged ({}); make it again with 'tilesim run --json'", error.what()).at({path});
  } catch (const Error& error) {
    throw error.at({path});
  }

  Json totals, config;
  std::vector<Json> steps;
  std::vector<std::string> findings;
};

Json pair_of(const Json& a, const Json& b) {
  Json pair{{"a", a}, {"b", b}};
  if (!a.is_null() && !b.is_null() && a["ns"] > 0)
    pair["change"] = rounded(b["ns"].get<double>() / a["ns"].get<double>() - 1, 1e6);
  return pair;
}

// Steps pair by what they are, since an edit moves lines. Equals pair in order, and so do the rest of each op.
Json pair_steps(const std::vector<Json>& a, const std::vector<Json>& b) {
  std::vector<const Json*> partners(a.size());
  std::vector<bool> taken(b.size());
  for (const bool by_name : {true, false}) {
    const auto identity = [&](const Json& step) {
      return Json::array({step["function"], step["op"], by_name ? step["name"] : ""}).dump();
    };
    std::map<std::string, std::deque<std::size_t>> free;
    for (std::size_t i = 0; i < b.size(); ++i) {
      if (!taken[i]) free[identity(b[i])].push_back(i);
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
      std::deque<std::size_t>& candidates = free[identity(a[i])];
      if (partners[i] || candidates.empty()) continue;
      partners[i] = &b[candidates.front()];
      taken[candidates.front()] = true;
      candidates.pop_front();
    }
  }
  Json pairs = Json::array();
  for (std::size_t i = 0; i < a.size(); ++i) pairs.push_back(pair_of(a[i], partners[i] ? *partners[i] : Json()));
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (!taken[i]) pairs.push_back(pair_of({}, b[i]));
  }
  return pairs;
}

Json changed_keys(const Json& a, const Json& b) {
  Json all = a, changed = Json::object();
  all.update(b);
  for (const auto& [key, value] : all.items()) {
    const Json before = a.value(key, Json()), after = b.value(key, Json());
    if (before != after) changed[key] = {{"a", before}, {"b", after}};
  }
  return changed;
}

std::vector<std::string> missing_from(std::vector<std::string> all, const std::vector<std::string>& other) {
  std::erase_if(all, [&](const std::string& finding) { return std::ranges::count(other, finding) > 0; });
  return all;
}

TextTable::Cell change_cell(const Json& pair) {
  if (!pair.contains("change")) return {pair["a"].is_null() ? "added" : pair["b"].is_null() ? "removed" : ""};
  const double change = pair["change"];
  return {fmt::format("{:+.1f}%", 100 * change), change < 0 ? Colour::Green : change > 0 ? Colour::Red : Colour::Dim};
}

// One text if both sides agree.
std::string transition(const Json& pair, const char* key) {
  const auto text = [&](const char* side) {
    const Json value = pair[side].is_null() ? Json() : pair[side].value(key, Json());
    return value.is_number_float() ? fmt::format("{:.6f}", value.get<double>()) : plain_text(value);
  };
  const std::string a = text("a"), b = text("b");
  return a == b || a.empty() || b.empty() ? std::max(a, b) : a + " > " + b;
}

bool differs(const Json& pair) {
  if (pair["a"].is_null() || pair["b"].is_null()) return true;
  return std::ranges::any_of(std::array{"cycles", "ns", "status", "bound", "pcc"}, [&](const char* key) {
    return pair["a"].value(key, Json()) != pair["b"].value(key, Json());
  });
}

std::vector<TextTable::Cell> row_of(const Json& pair) {
  const auto cycles = [&](const char* side) { return pair[side].is_null() ? "" : with_commas(pair[side]["cycles"]); };
  const auto time = [&](const char* side) { return pair[side].is_null() ? "" : human_time(pair[side]["ns"]); };
  return {transition(pair, "line"), transition(pair, "function"), transition(pair, "op"),  transition(pair, "name"),
          std::string(cycles("a")), std::string(cycles("b")),     std::string(time("a")),  std::string(time("b")),
          change_cell(pair),        transition(pair, "bound"),    transition(pair, "pcc"), transition(pair, "status")};
}

// Both sides' account of the step whose time changed most.
std::string render_largest_change(const Json& steps, const Painter& paint) {
  const auto size = [](const Json& pair) {
    return pair.contains("change") ? std::abs(pair["b"]["ns"].get<double>() - pair["a"]["ns"].get<double>()) : 0;
  };
  const auto largest =
      std::max_element(steps.begin(), steps.end(), [&](const Json& a, const Json& b) { return size(a) < size(b); });
  if (largest == steps.end() || size(*largest) == 0) return {};
  return paint(fmt::format("\nThe largest change is in {} on line {}.\nA: {}\nB: {}\n", transition(*largest, "op"),
                           transition(*largest, "line"), plain_text((*largest)["a"]["why"]),
                           plain_text((*largest)["b"]["why"])));
}

}  // namespace

Json diff_reports(const std::string& path_a, const std::string& path_b) {
  const Side a(path_a), b(path_b);
  Json diff{{"version", kDiffVersion}};
  diff.update(pair_of(a.totals, b.totals));
  diff["config"] = changed_keys(a.config, b.config);
  diff["steps"] = pair_steps(a.steps, b.steps);
  diff["findings"] = {{"a", missing_from(a.findings, b.findings)}, {"b", missing_from(b.findings, a.findings)}};
  return diff;
}

std::string render_diff(const Json& diff, const Painter& paint) {
  constexpr std::size_t kLongestValue = 40;
  const auto brief = [](const Json& value) {
    return plain_text(value).size() > kLongestValue ? plain_text(value).substr(0, kLongestValue) + "..."
                                                    : plain_text(value);
  };
  std::string text =
      paint(fmt::format("A: {}\nB: {}\n\n", plain_text(diff["a"]["file"]), plain_text(diff["b"]["file"])));
  TextTable keys({"config", "A", "B"});
  for (const auto& [key, sides] : diff["config"].items()) keys.add_row({key, brief(sides["a"]), brief(sides["b"])});
  if (!diff["config"].empty()) text += keys.render(paint) + "\n";

  TextTable steps({">line", "function", "op", "name", ">cycles A", ">cycles B", ">time A", ">time B", ">change",
                   "bound", ">PCC", "status"});
  std::size_t same = 0;
  for (const Json& pair : diff["steps"]) differs(pair) ? steps.add_row(row_of(pair)) : void(++same);
  std::vector<TextTable::Cell> total = row_of(diff);
  total[2] = {"total", Colour::Bold};
  steps.add_row(std::move(total));
  text += steps.render(paint);
  if (same > 0) text += fmt::format("{} of {} steps are the same.\n", same, diff["steps"].size());
  for (const auto& [side, findings] : diff["findings"].items()) {
    for (const Json& finding : findings)
      text += paint(fmt::format("Only in {}: {}\n", side == "a" ? 'A' : 'B', plain_text(finding)));
  }
  return text + render_largest_change(diff["steps"], paint);
}

}  // namespace tilesim
