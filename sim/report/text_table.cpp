#include "sim/report/text_table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace tilesim {
namespace {

std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

Painter::Painter(int file_descriptor) : enabled_(isatty(file_descriptor) != 0 && !std::getenv("NO_COLOR")) {}

std::string Painter::operator()(const std::string& text, Colour colour) const {
  constexpr std::array kCodes{0, 1, 2, 31, 32, 33};
  std::string safe = text;
  std::ranges::replace_if(safe, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; }, '?');
  if (!enabled_ || colour == Colour::Plain) return safe;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(colour)], safe);
}

TextTable::TextTable(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    rows_[0].emplace_back(heading.substr(to_the_right_.back() ? 1 : 0), Colour::Bold);
  }
}

std::string TextTable::render(const Painter& paint) const {
  std::vector<std::size_t> widths(to_the_right_.size());
  for (std::size_t row = 1; row < rows_.size(); ++row) {
    for (std::size_t column = 0; column < rows_[row].size(); ++column) {
      const std::size_t width = width_of(rows_[row][column].text);
      if (width > 0) widths[column] = std::max({widths[column], width, width_of(rows_[0][column].text)});
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = paint(row[column].text, row[column].colour),
                        gap(widths[column] - width_of(row[column].text), ' ');
      line += to_the_right_[column] ? fmt::format("{}{}  ", gap, cell) : fmt::format("{}{}  ", cell, gap);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string with_commas(long long number) {
  std::string digits = std::to_string(number);
  for (auto place = std::ssize(digits) - 3; place > (number < 0 ? 1 : 0); place -= 3) digits.insert(place, ",");
  return digits;
}

std::string human_time(double ns) {
  constexpr std::array kUnits{"ns", "us", "ms", "s"};
  std::size_t unit = 0;
  for (; ns >= 1000 && unit + 1 < kUnits.size(); ++unit) ns /= 1000;
  return fmt::format("{:.{}f} {}", ns, unit == 0 ? 0 : 2, kUnits[unit]);
}

}  // namespace tilesim
