#include "sim/readers/trace_cells.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <optional>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

using Text = std::string_view;
constexpr std::size_t kNone = Text::npos;

// For quoting in a message.
Text excerpt(Text text) { return text.substr(0, 80); }

template <class T, class... Base>
std::optional<T> parse_number(Text text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

int nesting(char letter) {
  return Text("<([{").find(letter) != kNone ? 1 : Text(">)]}").find(letter) != kNone ? -1 : 0;
}

// The items of the list that `text` opens with its first bracket, without their quotes. Takes the list off `text`.
std::vector<Text> take_list(Text& text) {
  std::vector<Text> items;
  std::size_t start = 1;
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && nesting(text[0]) > 0; ++i) {
    depth += nesting(text[i]);
    if (depth > 1 || (depth == 1 && text[i] != ',')) continue;
    Text item = trimmed(text.substr(start, i - start));
    if (item.size() > 1 && (item[0] == '\'' || item[0] == '"')) item = item.substr(1, item.size() - 2);
    if (depth == 1 || !item.empty()) items.push_back(item);
    start = i + 1;
    if (depth == 0) {
      text = trimmed(text.substr(start));
      return items;
    }
  }
  throw bad_input("expected a list in matching brackets at '{}'", excerpt(text));
}

// "[1,11,ui32]"
TensorSpec parse_shape(Text whole) {
  Text rest = whole;
  std::vector<Text> items = take_list(rest);
  if (items.empty()) throw bad_input("'tensor<{}>' has no type; write it as tensor<[2,3,bf16]>", excerpt(whole));
  TensorSpec spec{.dtype = parse_dtype(items.back())};
  items.pop_back();
  for (const Text item : items) {
    const auto size = parse_number<std::int64_t>(item);
    if (!size) throw bad_input("'{}' in 'tensor<{}>' is not a size", excerpt(item), excerpt(whole));
    spec.shape.push_back(*size);
  }
  element_count(spec.shape);
  return spec;
}

// The shape's type decides what the values mean, and the layout's how wide they are stored.
DType stored_type(DType meant, DType stored) {
  if (meant == DType::Bool) return value_bits(stored) == 8 && !is_float(stored) ? meant : stored;
  if (is_float(meant)) return is_float(stored) ? stored : meant;
  if (value_bits(meant) == value_bits(stored)) return meant;
  return find_dtype(fmt::format("{}{}", is_signed(meant) ? 'i' : 'u', value_bits(stored))).value_or(meant);
}

Memory parse_memory(Text space, Text scheme) {
  // What a table leaves on the host is simulated from DRAM.
  if (space == "dram" || space == "system" || space == "system_memory") return Memory::Dram;
  if (space != "l1")
    throw bad_input("unknown memory '{}'; {}", excerpt(space), suggest(space, {"dram", "l1", "system_memory"}));
  if (scheme == "height_sharded") return Memory::HeightSharded;
  if (scheme == "width_sharded") return Memory::WidthSharded;
  if (scheme == "block_sharded") return Memory::BlockSharded;
  // Whatever else may follow the memory says nothing of shards.
  refuse_misspelt_key(scheme, {"height_sharded", "width_sharded", "block_sharded"});
  return Memory::L1;
}

// "(74, 7, 'tile<32x32, f32>', 'dram')" or "(196, 16, 'bf16', 'dram')"
void apply_layout(Text text, TensorSpec& spec) {
  if (text.starts_with("n/a")) return;
  const Text shown = excerpt(text.substr(0, text.find(')') + 1));
  const std::vector<Text> items = take_list(text);
  const auto element = std::ranges::find_if(items, [](Text item) { return !parse_number<std::int64_t>(item); });
  if (element == items.begin() || items.end() - element < 2) {
    throw bad_input("memory_config {} must be (rows, columns, 'element', 'memory')", shown);
  }
  spec.memory = parse_memory(element[1], items.back());
  Text type = *element;
  spec.layout = type.starts_with("tile<") ? Layout::Tile : Layout::RowMajor;
  if (spec.layout == Layout::Tile) {
    type.remove_prefix(4);
    const std::vector<Text> tile = take_list(type);
    if (tile.size() != 2) throw bad_input("'{}' must be like tile<32x32, bf16>", excerpt(*element));
    if (tile[0] != "32x32") throw not_modelled("tiles of {} are not modelled, only 32x32", excerpt(tile[0]));
    type = tile[1];
    // A grid that follows neither rule of padding is stale, and the hardware's rule applies.
    const std::int64_t side = abi::kTileSide, collapsed = ceil_div(spec.rows(), side);
    const std::int64_t matrix_rows = spec.shape.size() > 2 ? spec.shape[spec.shape.size() - 2] : 0;
    spec.collapsed = matrix_rows > 0 && parse_number<std::int64_t>(items[0]) == collapsed &&
                     collapsed != spec.rows() / matrix_rows * ceil_div(matrix_rows, side);
  }
  spec.dtype = stored_type(spec.dtype, parse_dtype(type));
}

// "1 : i32", "4.0e+00 : f32", or an f32's bits as in "0xff800000 : f32"
std::optional<Attributes::Value> parse_scalar(Text text) {
  if (text == "true" || text == "false") return text == "true";
  const Text number = trimmed(text.substr(0, text.find(':')));
  if (number.starts_with("0x") && text.ends_with("f32")) {
    if (const auto bits = parse_number<std::uint32_t>(number.substr(2), 16)) return double{std::bit_cast<float>(*bits)};
  }
  if (const auto whole = parse_number<std::int64_t>(number)) return *whole;
  if (const auto real = parse_number<double>(number)) return *real;
  return std::nullopt;
}

Attributes::Value parse_value(Text text) {
  if (text.size() > 1 && text.starts_with('"')) return std::string(text.substr(1, text.size() - 2));
  const bool is_array = text.starts_with("array<");
  if (!is_array && !text.starts_with('[')) return parse_scalar(text).value_or(std::string(text));
  Text rest = text.substr(is_array ? 5 : 0);
  std::vector<Text> items = take_list(rest);
  // An array starts with its type: "array<i32: 1, 1>", or "array<i32>" when it is empty.
  if (is_array && !items.empty()) {
    const std::size_t colon = items[0].find(':');
    if (colon == kNone) return Attributes::Integers{};
    items[0] = trimmed(items[0].substr(colon + 1));
  }
  Attributes::Integers numbers;
  for (const Text item : items) {
    const auto value = parse_scalar(item);
    if (!value || !std::holds_alternative<std::int64_t>(*value)) return std::string(text);
    numbers.push_back(std::get<std::int64_t>(*value));
  }
  return numbers;
}

// Where the next "key:" outside any brackets starts. A type's colon has a space before it.
std::size_t find_key(Text text) {
  int depth = 0;
  std::size_t word = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += nesting(text[i]);
    const bool names_key = depth == 0 && text[i] == ':' && std::isalpha(static_cast<unsigned char>(text[word]));
    if (names_key) return word;
    if (text[i] == ' ' || text[i] == ',') word = i + 1;
  }
  return kNone;
}

bool is_blank(Text cell) { return cell.empty() || cell == "nan" || cell == "n/a"; }

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == kNone ? Text() : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::vector<TensorSpec> parse_tensor_cells(std::string_view shapes, std::string_view layouts) {
  std::vector<TensorSpec> tensors;
  while (!is_blank(shapes)) {
    if (shapes.starts_with("tensor<")) {
      shapes.remove_prefix(6);
      const std::vector<Text> parts = take_list(shapes);
      tensors.push_back(parse_shape(parts.empty() ? "" : parts[0]));
    } else if (shapes.starts_with("!tt") || shapes.starts_with("loc(") || shapes.starts_with(',')) {
      shapes = trimmed(shapes.substr(shapes[0] == ',' ? 1 : std::min(shapes.size(), shapes.find(' '))));
    } else {
      throw bad_input("'{}' is not a shape; write it as tensor<[2,3,bf16]>", excerpt(shapes));
    }
  }
  constexpr Text kMarker = "memory_config:";
  std::vector<Text> stated;
  for (std::size_t at = layouts.find(kMarker); at != kNone; at = layouts.find(kMarker, at + 1)) {
    stated.push_back(trimmed(layouts.substr(at + kMarker.size())));
  }
  if (stated.empty() && !is_blank(layouts) && !layouts.starts_with("n/a")) {
    throw bad_input("the layout '{}' has no 'memory_config:'", excerpt(layouts));
  }
  if (!stated.empty() && stated.size() != tensors.size()) {
    throw bad_input("{} tensors have {} layouts; give one for each, or none", tensors.size(), stated.size());
  }
  for (std::size_t i = 0; i < stated.size(); ++i) apply_layout(stated[i], tensors[i]);
  return tensors;
}

Attributes parse_attribute_cell(std::string_view cell) {
  Attributes attributes;
  if (is_blank(cell)) return attributes;
  if (find_key(cell) != 0) throw bad_input("attributes must be like 'dim: 1 : si32', not '{}'", excerpt(cell));
  while (!cell.empty()) {
    const Text key = cell.substr(0, cell.find(':'));
    cell = trimmed(cell.substr(key.size() + 1));
    const std::size_t next = std::min(find_key(cell), cell.size());
    Text value = trimmed(cell.substr(0, next));
    if (value.ends_with(',')) value.remove_suffix(1);
    cell.remove_prefix(next);
    // Two of the dialect's keys have capitals.
    const Text spelt = key == "operandsegmentsizes" ? "operandSegmentSizes" : key == "fillvalue" ? "fillValue" : key;
    attributes.set(std::string(spelt), parse_value(value));
  }
  return attributes;
}

}  // namespace tilesim
