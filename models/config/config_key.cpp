// How each kind of config value is read and written.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "models/config/schema.hpp"

namespace tilesim {
namespace {

// "8x8", "8-8" as in tt-metal's files, or [8, 8].
Coord read_pair(const ConfigKey& key, const Field& value) {
  const std::string expected = fmt::format("two whole numbers from {} to {}, such as 4x2", key.lowest, key.highest);
  Coord pair;
  if (value.is_list()) {
    if (value.items().size() != 2) throw value.mismatch(expected);
    pair = {static_cast<int>(value.items()[0].integer(0, INT16_MAX)),
            static_cast<int>(value.items()[1].integer(0, INT16_MAX))};
  } else {
    std::string text = value.text();
    std::erase(text, ' ');
    const char* end = text.data() + text.size();
    const auto x = std::from_chars(text.data(), end, pair.x);
    if (x.ec != std::errc{} || x.ptr == end || std::string_view("xX-,").find(*x.ptr) == std::string_view::npos) {
      throw value.mismatch(expected);
    }
    const auto y = std::from_chars(x.ptr + 1, end, pair.y);
    if (y.ec != std::errc{} || y.ptr != end) throw value.mismatch(expected);
  }
  if (std::min(pair.x, pair.y) < key.lowest || std::max(pair.x, pair.y) > key.highest) throw value.mismatch(expected);
  return pair;
}

struct Reader {
  const ConfigKey& key;
  const Field& value;

  std::int64_t whole(const Field& field) const {
    return field.integer(static_cast<std::int64_t>(key.lowest), static_cast<std::int64_t>(key.highest));
  }
  void operator()(std::int64_t* target) const { *target = whole(value); }
  void operator()(double* target) const {
    *target = value.number();
    if (!(*target >= key.lowest && *target <= key.highest)) {
      throw value.mismatch(fmt::format("from {} to {} {}", key.lowest, key.highest, key.unit));
    }
  }
  void operator()(std::string* target) const { *target = key.choices[value.choice(key.choices)]; }
  void operator()(Coord* target) const { *target = read_pair(key, value); }
  void operator()(std::vector<int>* target) const {
    target->clear();
    for (const Field& item : value.is_scalar() ? std::vector{value} : value.items()) {
      target->push_back(static_cast<int>(whole(item)));
    }
  }
  void operator()(std::vector<Coord>* target) const {
    target->clear();
    for (const Field& item : value.items()) target->push_back(read_pair(key, item));
  }
};

struct Writer {
  std::string operator()(const std::int64_t* value) const { return fmt::format("{}", *value); }
  std::string operator()(const double* value) const { return fmt::format("{}", *value); }
  std::string operator()(const std::string* value) const { return fmt::format("\"{}\"", *value); }
  std::string operator()(const Coord* value) const { return fmt::format("\"{}x{}\"", value->x, value->y); }
  std::string operator()(const std::vector<int>* value) const { return fmt::format("[{}]", fmt::join(*value, ", ")); }
  std::string operator()(const std::vector<Coord>* value) const {
    std::string list;
    for (const Coord each : *value) list += fmt::format("{}[{}, {}]", list.empty() ? "" : ", ", each.x, each.y);
    return "[" + list + "]";
  }
};

}  // namespace

void ConfigKey::read(const Field& value) const { std::visit(Reader{*this, value}, target); }

std::string ConfigKey::json() const { return std::visit(Writer{}, target); }

bool ConfigKey::is_quantity() const {
  return std::holds_alternative<std::int64_t*>(target) || std::holds_alternative<double*>(target) ||
         std::holds_alternative<Coord*>(target);
}

void check_config_key(const std::string& name) {
  ChipConfig config;
  // A missing section is the likeliest slip, so keys with the same last part are suggested first.
  std::vector<std::string> all{"extends", "version"}, same_ending;
  const std::string ending = "." + name.substr(name.rfind('.') + 1);
  for (const ConfigKey& key : config_keys(config)) {
    if (key.name == name || key.name.starts_with(name + ".")) return;
    all.push_back(key.name);
    if (("." + key.name).ends_with(ending)) same_ending.push_back(key.name);
  }
  throw bad_input("unknown config key '{}'; {} ('tilesim config' lists them all)", name,
                  suggest(name, same_ending.empty() ? all : same_ending));
}

std::string describe_config(ChipConfig config) {
  std::string text = "# Every key of the chip. This text is itself a config file.\n";
  std::string section;
  for (const ConfigKey& key : config_keys(config)) {
    const std::size_t dot = key.name.rfind('.');
    const std::string own_section = dot == std::string::npos ? "" : key.name.substr(0, dot);
    if (std::exchange(section, own_section) != own_section) text += '\n';
    std::string value = key.json();
    std::erase(value, '"');
    const std::string range = key.choices.empty() ? fmt::format("{}, {} to {}", key.unit, key.lowest, key.highest)
                                                  : fmt::format("{}", fmt::join(key.choices, " or "));
    text += fmt::format("{:<44} # {} ({})\n", key.name + ": " + value, key.meaning, range);
  }
  return text;
}

}  // namespace tilesim
