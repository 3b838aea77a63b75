#include "sim/readers/trace_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "models/interface/files.hpp"
#include "models/interface/spelling.hpp"
#include "sim/readers/trace_cells.hpp"
#include "sim/readers/ttnn_ops.hpp"

namespace tilesim {
namespace {

using Text = std::string_view;
using Cells = std::vector<Text>;

enum Column : std::uint8_t { Name, InputShapes, InputLayouts, OpAttributes, OutputShapes, OutputLayouts, kColumns };
constexpr std::array<Text, kColumns> kTitles{"name",       "input shapes",  "input layouts",
                                             "attributes", "output shapes", "output layouts"};

// Which cell holds each column.
using Header = std::array<std::size_t, kColumns>;
using Row = std::array<Text, kColumns>;
constexpr std::size_t kAbsent = SIZE_MAX;
constexpr Header kUsualHeader{0, 1, 2, 3, 4, 5};

// In lower case, without what Markdown editors and browsers add.
std::string plain_text(Text line) {
  constexpr std::array<std::pair<Text, Text>, 9> kReplacements{{{"<br>", " "},
                                                                {"<br/>", " "},
                                                                {"<br />", " "},
                                                                {"&lt;", "<"},
                                                                {"&gt;", ">"},
                                                                {"&nbsp;", " "},
                                                                {"\xc2\xa0", " "},
                                                                {"\\", ""},
                                                                {"`", ""}}};
  std::string text(line);
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  for (const auto& [from, to] : kReplacements) {
    std::string replaced;
    std::size_t done = 0;
    for (std::size_t at = text.find(from); at != Text::npos; at = text.find(from, done)) {
      replaced.append(text, done, at - done).append(to);
      done = at + from.size();
    }
    if (done > 0) text = replaced.append(text, done);
  }
  return text;
}

// Cells are parted by bars, or by tabs when the table was copied from a browser. None if the line is prose.
Cells split_cells(Text line) {
  const char bar = line.find('|') != Text::npos ? '|' : '\t';
  if (line.find(bar) == Text::npos || trimmed(line).empty() || trimmed(line).starts_with('#')) return {};
  if (trimmed(line).starts_with('|')) line = trimmed(line).substr(1);
  Cells cells;
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find(bar, start), line.size());
    cells.push_back(trimmed(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

bool is_rule(const Cells& cells) {
  return std::ranges::all_of(cells,
                             [](Text cell) { return !cell.empty() && cell.find_first_not_of("-: ") == Text::npos; });
}

std::optional<Header> parse_header(const Cells& cells) {
  Header header;
  header.fill(kAbsent);
  int known = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t bold = cells[i].size() > 4 && cells[i].starts_with("**") ? 2 : 0;
    const auto* title = std::ranges::find(kTitles, cells[i].substr(bold, cells[i].size() - 2 * bold));
    if (title == kTitles.end()) continue;
    header[title - kTitles.begin()] = i;
    ++known;
  }
  if (known < 2) return std::nullopt;
  for (const Column needed : {Name, InputShapes, OutputShapes}) {
    if (header[needed] != kAbsent) continue;
    throw bad_input(
        "the header has no column '{}'; if '{}' is meant, rename it", kTitles[needed],
        std::ranges::min(cells, {}, [&](std::string_view cell) { return edit_distance(cell, kTitles[needed]); }));
  }
  return header;
}

void declare(Program& program, const std::string& name, const TensorSpec& spec) {
  program.tensors.push_back({.name = name, .spec = spec, .where = program.where});
  program.results->push_back({name, name});
}

void add_step(const Row& row, Program& program) {
  TtnnCall call{std::string(row[Name]), {}, parse_tensor_cells(row[InputShapes], row[InputLayouts])};
  if (call.inputs.empty() && (row[OutputShapes].empty() || row[OutputShapes] == "nan" || row[OutputShapes][0] == '!')) {
    throw Error(Status::Skipped, "the row has no tensors");
  }
  if (program.name.empty()) throw bad_input("the row names no op");
  if (program.name == "to_device" || program.name == "from_device" || program.name == "empty" ||
      program.name == "constant") {
    throw not_modelled("'{}' is the host's work and launches no kernel", call.name);
  }
  const std::vector<TensorSpec> outputs = parse_tensor_cells(row[OutputShapes], row[OutputLayouts]);
  if (outputs.empty()) throw bad_input("the row has no output shape");
  if (outputs.size() > 1) throw not_modelled("'{}' with {} outputs is not modelled", call.name, outputs.size());
  call.output = outputs.front();
  call.attributes = parse_attribute_cell(row[OpAttributes]);
  if (lists_destination(call)) call.inputs.pop_back();

  Op op = translate_ttnn_call(call);
  program.name = op.name;
  // ttnn has no scalars, and states a reduction of everything as one element.
  if (call.output.shape == Shape{1} && !call.inputs.empty() && !op.attributes.flag("keep_dim", true)) {
    const std::size_t rank = call.inputs[0].shape.size();
    if (op.attributes.integers("dims", Shape(rank)).size() == rank) {
      op.attributes.set("keep_dim", true);
      call.output.shape.assign(rank, 1);
    }
  }
  program.results.emplace();
  for (const TensorSpec& input : call.inputs) {
    op.inputs.push_back(fmt::format("input{}", op.inputs.size()));
    declare(program, op.inputs.back(), input);
  }
  op.output = "output";
  declare(program, op.output, call.output);
  program.steps.push_back({std::move(op), program.where});
  for (const Text cell : row) program.identity.append(cell).append("|");
}

Program read_row(const Cells& cells, const Header& header, const SourceLine& where) {
  Row row;
  for (std::size_t i = 0; i < kColumns; ++i) row[i] = header[i] < cells.size() ? cells[header[i]] : "";
  Program program{.folder = fmt::format("line{}", where.line), .where = where};
  if (row[Name] != "nan") program.name = row[Name].substr(row[Name].find('.') + 1);
  try {
    add_step(row, program);
  } catch (const Error& error) {
    program.refusal = error.at(where);
  }
  return program;
}

// A file gives its data to that input of every row.
void give_files(const ReadOptions& options, Workload& workload) {
  for (const auto& [name, file] : options.inputs) {
    bool used = false;
    for (Program& program : workload) {
      const auto tensor = std::ranges::find(program.tensors, name, &TensorDeclaration::name);
      if (tensor == program.tensors.end() || name == "output") continue;
      tensor->file = file;
      used = true;
    }
    if (!used) throw bad_input("--input names '{}', which no row has; a row's inputs are input0, input1, ...", name);
  }
}

}  // namespace

Workload read_trace_table(const std::string& path, const ReadOptions& options) {
  const std::string text = read_text_file(path);
  Workload workload;
  std::optional<Header> header;
  SourceLine where{path};
  for (std::size_t start = 0; start < text.size() && where.line < options.last_line;) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string line = plain_text(Text(text).substr(start, end - start));
    start = end + 1;
    ++where.line;
    const Cells cells = split_cells(line);
    if (is_rule(cells)) continue;
    try {
      if (const auto titles = parse_header(cells)) {
        header = titles;
        continue;
      }
    } catch (const Error& error) {
      throw error.at(where);
    }
    // Rows pasted without their header have the usual columns.
    if (!header && cells.size() >= kColumns && cells[0].starts_with("ttnn.")) header = kUsualHeader;
    if (header && where.line >= options.first_line) workload.push_back(read_row(cells, *header, where));
  }
  if (!workload.empty()) {
    give_files(options, workload);
    return workload;
  }
  if (options.first_line > 1 || options.last_line != INT_MAX) {
    throw bad_input("--lines {}-{} holds no row of an op-trace table", options.first_line, options.last_line)
        .at({path});
  }
  throw bad_input(
      "the file holds no row of an op-trace table, whose header is like "
      "| Name | Input Shapes | Input Layouts | Attributes | Output Shapes | Output Layouts |")
      .at({path});
}

}  // namespace tilesim
