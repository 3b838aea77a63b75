#include "sim/explore/sweep_values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

std::string json_of(const Field& value) {
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Field& item : value.items()) parts.push_back(json_of(item));
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (value.is_map()) {
    for (const Field& entry : value.entries()) parts.push_back(json_string(entry.key()) + ":" + json_of(entry));
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  if (!value.is_scalar()) return "null";
  if (const auto whole = value.as_integer()) return std::to_string(*whole);
  if (const auto number = value.as_number(); number && std::isfinite(*number)) return fmt::format("{:#}", *number);
  if (const auto flag = value.as_flag()) return *flag ? "true" : "false";
  return json_string(value.text());
}

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(number) ? std::optional(number)
                                                                                           : std::nullopt;
}

struct Range {
  double first = 0;
  double last = 0;
  double step = 1;
  bool multiplies = false;

  double member(std::size_t index) const {
    const auto steps = static_cast<double>(index);
    return multiplies ? first * std::pow(step, steps) : first + step * steps;
  }
  // How many steps lead from the first to the last; negative or not a number if none do.
  double steps() const {
    return first == last ? 0 : multiplies ? std::log(last / first) / std::log(step) : (last - first) / step;
  }
};

std::optional<Range> range_in(const Field& value) {
  if (!value.is_scalar()) return std::nullopt;
  std::string text = value.text();
  std::erase(text, ' ');
  if (const std::size_t dots = text.find(".."); dots != std::string::npos) text.replace(dots, 2, ":");
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || !number_in(text.substr(0, colon))) return std::nullopt;
  const std::size_t second = text.find(':', colon + 1);
  const std::string step_text = second == std::string::npos ? "1" : text.substr(second + 1);
  const bool multiplies = step_text.find_first_of("x*") == 0;
  const auto last = number_in(text.substr(colon + 1, second - colon - 1)),
             step = number_in(step_text.substr(multiplies ? 1 : 0));
  if (!last || !step) throw value.error("'{}' is not a range; write it as 1..4, 0..64:16 or 3..48:x2", value.text());
  return Range{*number_in(text.substr(0, colon)), *last, *step, multiplies};
}

void add_members(const Range& range, const Field& value, const std::string& key, std::vector<Setting>& settings) {
  // The last value counts even if rounding leaves it a hair out of reach.
  const double steps = std::floor(range.steps() + 1e-9);
  if (!(steps >= 0) || std::isinf(steps) || range.step == 0) {
    throw value.error("the range '{}' never reaches its end; give it a step that leads there", value.text());
  }
  if (steps + static_cast<double>(settings.size()) >= SweepPlan::kMostPoints) {
    throw value.error("the range '{}' passes the limit of {} points; take larger steps", value.text(),
                      SweepPlan::kMostPoints);
  }
  for (std::size_t i = 0; i <= static_cast<std::size_t>(steps); ++i) {
    const std::string number = fmt::format("{:.14g}", range.member(i));
    settings.push_back({key, number, number});
  }
}

}  // namespace

Setting setting_of(const std::string& key, const Field& value) {
  const std::string json = json_of(value);
  return {key, json, value.is_scalar() ? value.text() : json};
}

std::vector<Setting> expand_values(const std::string& key, const Field& values) {
  std::vector<Setting> settings;
  const std::vector<Field> listed = values.is_scalar() ? std::vector{values} : values.with_key(key).items();
  for (const Field& value : listed) {
    if (value.kind() == Field::Kind::Null) throw value.error("'{}' has a blank value; remove the spare comma", key);
    if (const std::optional<Range> range = range_in(value)) {
      add_members(*range, value, key, settings);
    } else {
      settings.push_back(setting_of(key, value));
    }
  }
  if (settings.empty()) throw values.error("'{}' has no values; list at least one", key);
  return settings;
}

}  // namespace tilesim
