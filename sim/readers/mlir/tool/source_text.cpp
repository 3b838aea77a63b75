#include "sim/readers/mlir/tool/source_text.hpp"

#include <algorithm>
#include <utility>

namespace tilesim::mlir_tool {
namespace {

constexpr std::string_view kFunction = "func.func ";

std::size_t find_or_end(std::string_view text, char letter, std::size_t from) {
  return std::min(text.find(letter, from), text.size());
}

// The first word of the line that starts at `at`, and all that follows it.
std::string_view after_indent(std::string_view text, std::size_t at, std::string_view spaces = " \t") {
  return text.substr(std::min(text.find_first_not_of(spaces, at), text.size()));
}

std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t at = open + 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at;
}

bool continues_statement(std::string_view text, std::size_t line_end) {
  const std::string_view next = after_indent(text, line_end, " \t\n");
  return next.starts_with('{') || next.starts_with('(') || next.starts_with("->") || next.starts_with("attributes") ||
         text.substr(0, text.find_last_not_of(" \t\n", line_end) + 1).ends_with("->");
}

// A statement ends with the first line that leaves no bracket open and is not continued.
std::size_t statement_end(std::string_view text, std::size_t start) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') at = closing_quote(text, at);
    if (letter == '/' && text.substr(at).starts_with("//")) at = find_or_end(text, '\n', at) - 1;
    if (letter == '(' || letter == '{' || letter == '[') ++depth;
    if (letter == ')' || letter == '}' || letter == ']') --depth;
    if (depth < 0 || (letter == '\n' && depth == 0 && !continues_statement(text, at))) return at;
  }
  return text.size();
}

void blank(std::string& text, std::size_t first, std::size_t end) {
  std::replace_if(text.begin() + first, text.begin() + end, [](char letter) { return letter != '\n'; }, ' ');
}

// These say nothing about what a function computes, and their syntax changes from release to release.
void blank_ignored_statements(std::string& text) {
  for (std::size_t at = 0; at < text.size(); at = find_or_end(text, '\n', at) + 1) {
    const std::string_view line = after_indent(text, at);
    for (const std::string_view start : {"transform.named_sequence", "transform.sequence",
                                         "transform.with_pdl_patterns", "ttcore.device @", "tt.device @"}) {
      if (line.starts_with(start)) blank(text, at, statement_end(text, at));
    }
  }
}

BlankedFunction describe_function(std::string_view header, int line) {
  const std::size_t name = std::min(find_or_end(header, '@', 0) + 1, header.size());
  return {std::string(header.substr(name, header.find_first_of("( \n", name) - name)), line,
          header.substr(0, name).find("private") == std::string_view::npos};
}

}  // namespace

std::vector<Section> split_into_sections(std::string_view text) {
  std::vector<Section> sections(1);
  int line = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = find_or_end(text, '\n', at);
    const std::string_view content = after_indent(text.substr(0, end), at);
    ++line;
    if (content.substr(0, content.find_last_not_of(" \t") + 1) == "// -----") {
      sections.push_back({"", line});
    } else {
      sections.back().text.append(text.substr(at, end - at)).push_back('\n');
    }
    at = end + 1;
  }
  for (Section& section : sections) blank_ignored_statements(section.text);
  return sections;
}

std::optional<BlankedFunction> blank_function_at(Section& section, int line) {
  const std::string_view text = section.text;
  std::optional<BlankedFunction> function;
  std::size_t start = 0, line_start = 0;
  for (std::size_t at = 0, number = section.lines_before + 1; at < text.size() && std::cmp_less_equal(number, line);
       at = find_or_end(text, '\n', at) + 1, ++number) {
    line_start = at;
    if (!after_indent(text, at).starts_with(kFunction)) continue;
    start = at;
    function = describe_function(after_indent(text, at), static_cast<int>(number));
  }
  if (!function) return std::nullopt;
  const std::size_t end = statement_end(text, start);
  if (end <= line_start || end == text.size()) return std::nullopt;
  blank(section.text, start, end);
  return function;
}

}  // namespace tilesim::mlir_tool
