// Cuts an .mlir file into what MLIR's parser should see. Every edit keeps the lines where they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim::mlir_tool {

struct Section {
  std::string text;
  int lines_before = 0;
};

// The parts between `// -----` lines, with transform scripts and device descriptions blanked.
std::vector<Section> split_into_sections(std::string_view text);

struct BlankedFunction {
  std::string name;
  int line = 0;  // in the file
  bool is_public = true;
};

// Blanks the function that holds this line of the file, if one does.
std::optional<BlankedFunction> blank_function_at(Section& section, int line);

}  // namespace tilesim::mlir_tool
