#include "models/interface/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "models/interface/spelling.hpp"

namespace tilesim {

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 5> kNames{"ok", "failed", "bad_input", "not_modelled", "skipped"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string Error::describe() const {
  if (where_.file.empty()) return what();
  if (where_.line == 0) return fmt::format("{}: {}", where_.file, what());
  return fmt::format("{}:{}: {}", where_.file, where_.line, what());
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  constexpr std::size_t kMostListed = 24, kLongestCompared = 200;
  if (known.empty()) return "there are none to choose from";
  name = name.substr(0, kLongestCompared);
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, name.size() / 3)) return fmt::format("did you mean '{}'?", nearest);
  if (known.size() > kMostListed) return fmt::format("the nearest known name is '{}'", nearest);
  return fmt::format("use one of: {}", fmt::join(known, ", "));
}

std::string human_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, kUnits[unit]);
}

}  // namespace tilesim
