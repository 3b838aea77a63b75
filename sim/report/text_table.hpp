// Columns of text for a terminal.
#pragma once

#include <string>
#include <vector>

namespace tilesim {

enum class Colour { Plain, Bold, Dim, Red, Green, Yellow };

// Colours are for a terminal only; elsewhere the text stays plain.
class Painter {
 public:
  explicit Painter(int file_descriptor);
  // Also makes control characters harmless, since the text may be a user's.
  std::string operator()(const std::string& text, Colour colour = Colour::Plain) const;

 private:
  bool enabled_;
};

class TextTable {
 public:
  struct Cell {
    Cell(std::string text = {}, Colour colour = Colour::Plain) : text(std::move(text)), colour(colour) {}
    std::string text;
    Colour colour;
  };

  // A heading that starts with '>' marks a column of numbers, set to the right.
  explicit TextTable(const std::vector<std::string>& headings);
  void add_row(std::vector<Cell> cells) { rows_.push_back(std::move(cells)); }
  // Columns with nothing below their heading are left out.
  std::string render(const Painter& paint) const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<Cell>> rows_;
};

// "1,234,567" and "1.23 ms"
std::string with_commas(long long number);
std::string human_time(double ns);

}  // namespace tilesim
