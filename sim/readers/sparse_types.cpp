#include "sim/readers/sparse_types.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "models/interface/spelling.hpp"
#include "sim/program/sparse_encoding.hpp"
#include "sim/readers/mlir/constants.hpp"
#include "sim/readers/mlir/ir.hpp"

namespace tilesim {
namespace {

using mlir::Attribute;

std::string without_blanks(std::string_view text) {
  std::string kept(text);
  std::erase_if(kept, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return kept;
}

// By the name that each has in a `map = [...]` of the source.
std::map<std::string, std::string> declared_symbols(std::string_view source) {
  constexpr std::size_t kLongestList = 256;
  std::map<std::string, std::string> symbols;
  for (std::size_t at = source.find("map"); at != std::string_view::npos; at = source.find("map", at + 1)) {
    const std::string text = without_blanks(source.substr(at, kLongestList));
    if (!text.starts_with("map=[")) continue;
    for (std::size_t first = text.find('['), count = 0; first != std::string::npos && text[first] != ']'; ++count) {
      const std::size_t end = text.find_first_of(",]", first + 1);
      symbols.try_emplace(text.substr(first + 1, end - first - 1), fmt::format("s{}", count));
      first = end;
    }
  }
  return symbols;
}

std::optional<std::int64_t> bound(const Bindings& bindings, const std::string& name, std::int64_t lowest) {
  const auto found = bindings.find(name);
  if (found == bindings.end()) return std::nullopt;
  if (found->second < lowest || found->second > INT32_MAX) {
    throw bad_input("--bind {}={} must be from {} to {}", name, found->second, lowest, INT32_MAX);
  }
  return found->second;
}

// An affine expression that only multiplies.
struct Factors {
  std::int64_t constant = 1;
  std::int64_t symbols = 1;  // the product of those that are bound
  bool has_symbols = false;
  std::string unbound;
  std::vector<std::size_t> dimensions;

  void multiply(const Attribute& expression, const Bindings& bindings) {
    const Attribute::List& parts = expression.list();
    const std::string& kind = parts.at(0).text();
    if (kind == "mul") {
      multiply(parts.at(1), bindings);
      multiply(parts.at(2), bindings);
    } else if (kind == "dimension") {
      dimensions.push_back(parts.at(1).integer());
    } else if (kind == "constant") {
      constant = element_count({constant, parts.at(1).integer()});
    } else if (kind == "symbol") {
      const std::string name = fmt::format("s{}", parts.at(1).integer());
      const std::optional<std::int64_t> value = bound(bindings, name, 1);
      has_symbols = true;
      symbols = element_count({symbols, value.value_or(1)});
      if (!value) unbound = name;
    } else {
      throw not_modelled("'{}' within a level's expression is not modelled; use d, d floordiv N, d mod N or d * symbol",
                         kind);
    }
  }
  std::int64_t value() const { return element_count({constant, symbols}); }
};

void read_expression(const Attribute& expression, const Bindings& bindings, SparseLevel& level) {
  const std::string& kind = expression.list().at(0).text();
  const bool divides = kind == "floordiv" || kind == "mod";
  Factors term, divisor;
  term.multiply(divides ? expression.list().at(1) : expression, bindings);
  if (divides) divisor.multiply(expression.list().at(2), bindings);
  if (term.dimensions.size() != 1 || !divisor.dimensions.empty() || divisor.constant < 1 || term.constant < 1 ||
      (term.has_symbols ? divides : term.constant != 1)) {
    throw not_modelled("a level is modelled only as d, d floordiv N, d mod N or d * symbol * N");
  }
  if (!divisor.unbound.empty())
    throw bad_input("the block size needs a value; give it with --bind {}=N", divisor.unbound);
  level.dimension = term.dimensions[0];
  if (divides) {
    level.part = kind == "mod" ? LevelPart::InBlock : LevelPart::Block;
    level.block = divisor.value();
  } else if (term.has_symbols) {
    level.part = LevelPart::Counter;
    level.block = term.constant;
    level.size = term.unbound.empty() ? term.value() : 0;
  }
}

SparseLevel read_level(const Attribute& type) {
  const std::vector<std::string> formats{"dense", "batch", "compressed", "loose_compressed", "singleton", "structured"};
  const auto format = std::ranges::find(formats, type.at("format").text());
  if (format == formats.end()) throw not_modelled("level format '{}' is not modelled", type.at("format").text());
  return {.format = static_cast<LevelFormat>(format - formats.begin()),
          .kept = type.at("n").integer(),
          .unique = type.at("unique").integer() != 0,
          .ordered = type.at("ordered").integer() != 0,
          .soa = type.at("soa").integer() != 0};
}

void read_slices(const Attribute::List& slices, const Bindings& bindings, SparseEncoding& encoding) {
  const Shape given = encoding.shape;
  encoding.slices.resize(given.size());
  std::vector<std::optional<std::int64_t>> sizes;
  bool whole_is_given = false;
  for (std::size_t d = 0; d < slices.size(); ++d) {
    const auto part = [&](const char* key, std::int64_t lowest) {
      const std::int64_t stated = slices[d].at(key).integer();
      if (stated > INT32_MAX) throw bad_input("the slice's {} of {} is past the limit of {}", key, stated, INT32_MAX);
      return stated == mlir::kDynamic ? bound(bindings, fmt::format("{}{}", key, d), lowest) : stated;
    };
    encoding.slices[d] = {part("offset", 0).value_or(0), part("stride", 1).value_or(1)};
    whole_is_given |= sizes.emplace_back(part("size", 1)).value_or(given[d]) != given[d];
  }
  for (std::size_t d = 0; d < slices.size(); ++d) {
    const auto [offset, stride] = encoding.slices[d];
    const std::int64_t fitting = std::max<std::int64_t>(ceil_div(given[d] - offset, stride), 1);
    encoding.shape[d] = sizes[d].value_or(whole_is_given ? fitting : given[d]);
    const std::int64_t reach = offset + (element_count({encoding.shape[d], stride}) - stride) + 1;
    if (!whole_is_given) encoding.stored_shape[d] = reach;
    if (reach <= encoding.stored_shape[d]) continue;
    throw bad_input(
        "slice({}, {}, {}) of dimension {} needs {} elements, and shape {} has {}; give the slice's own shape, or a "
        "larger one to cut it from",
        offset, encoding.shape[d], stride, d, reach, to_string(given), given[d]);
  }
}

// A complex number comes as its text, and is a value like any other if it is real.
Scalar read_value(const Attribute& value) {
  const std::string* text = value.get_if<std::string>();
  if (text == nullptr) return mlir::scalar_of(value);
  const std::size_t comma = text->find(','), space = text->rfind(' ', comma);
  if (!text->starts_with("#complex.number<") || comma == std::string::npos ||
      std::strtod(&(*text)[comma + 1], nullptr) != 0) {
    throw not_modelled("the encoding's value {:.60} is not modelled; use a real number", *text);
  }
  return std::strtod(&(*text)[space], nullptr);
}

DType index_type(std::int64_t width) {
  return width == 8 ? DType::U8 : width == 16 ? DType::U16 : width == 32 ? DType::U32 : DType::I64;
}

std::string encoding_text(const std::string& given) {
  if (given.find('<') != std::string::npos) return given;
  const std::string name = lower_case(without_blanks(given));
  std::vector<std::string> names;
  for (const NamedEncoding& usual : usual_encodings()) {
    if (names.emplace_back(usual.name) != name) continue;
    return fmt::format("#sparse_tensor.encoding<{{map = {}(i, j) -> ({}), posWidth = 32, crdWidth = {}}}>",
                       name == "ell" ? "[c]" : "", usual.levels, usual.coordinate_width);
  }
  throw bad_input("encoding '{:.80}' is neither a #sparse_tensor.encoding<{{...}}> nor the name of one; {}", given,
                  suggest(name, names));
}

// Starting the parser takes longer than most runs, so each text is parsed once.
const Attribute& parse_encoding(const std::string& text) {
  static std::map<std::string, std::unique_ptr<const mlir::File>> parsed;
  std::unique_ptr<const mlir::File>& file = parsed[text];
  if (!file) file = mlir::parse(fmt::format("\"tensor\"() {{encoding = {}\n}} : () -> ()", text), "");
  const mlir::Section& section = file->sections.at(0);
  if (section.error) throw bad_input("MLIR cannot parse the 'encoding': {}", section.error->what());
  const Attribute* encoding = section.ops.empty() ? nullptr : section.ops[0].attributes.find("encoding");
  if (encoding == nullptr || !encoding->get_if<Attribute::Dictionary>() || encoding->find("levels") == nullptr) {
    throw bad_input("the 'encoding' must be a #sparse_tensor.encoding<{{...}}>, not '{:.80}'", text);
  }
  return *encoding;
}

}  // namespace

Bindings canonical_bindings(const Bindings& given, std::string_view source) {
  if (given.empty()) return {};
  std::map<std::string, std::string> known = declared_symbols(source);
  std::vector<std::string> examples{"s0", "offset0", "size0", "stride0"};
  for (const auto& [name, canonical] : known) examples.push_back(name);
  for (std::size_t i = 0; i < kMaxRank; ++i) {
    for (const char* stem : {"s", "offset", "size", "stride"})
      known.try_emplace(fmt::format("{}{}", stem, i), fmt::format("{}{}", stem, i));
  }
  Bindings bindings;
  for (const auto& [name, value] : given) {
    if (!known.contains(name))
      throw bad_input("--bind names '{}', which no encoding has; {}", name, suggest(name, examples));
    bindings[known[name]] = value;
  }
  return bindings;
}

void apply_encoding(const Attribute& attribute, const Bindings& bindings, TensorSpec& spec) {
  SparseEncoding encoding{.text = attribute.at("text").text(),
                          .shape = spec.shape,
                          .stored_shape = spec.shape,
                          .position_type = index_type(attribute.at("pos_width").integer()),
                          .coordinate_type = index_type(attribute.at("crd_width").integer())};
  const Attribute& map = attribute.at("dim_to_lvl");
  if (map.at("dimensions").integer() != std::ssize(spec.shape)) {
    throw bad_input("the encoding has {} dimensions, and shape {} has {}", map.at("dimensions").integer(),
                    to_string(spec.shape), spec.shape.size());
  }
  for (const Attribute& type : attribute.at("levels").list()) {
    const Attribute& expression = map.at("results").list().at(encoding.levels.size());
    read_expression(expression, bindings, encoding.levels.emplace_back(read_level(type)));
  }
  read_slices(attribute.at("slices").list(), bindings, encoding);
  if (const Attribute* value = attribute.find("explicit_value")) encoding.explicit_value = read_value(*value);
  if (const Attribute* value = attribute.find("implicit_value");
      value && std::visit([](auto held) { return held != 0; }, read_value(*value))) {
    throw bad_input("the encoding's implicitVal must be zero, as in MLIR");
  }
  size_levels(encoding);
  spec.shape = encoding.shape;
  spec.encoding = std::make_shared<const SparseEncoding>(std::move(encoding));
}

void apply_encoding(const std::string& text, const Bindings& bindings, TensorSpec& spec) {
  apply_encoding(parse_encoding(encoding_text(text)), bindings, spec);
}

const std::vector<NamedEncoding>& usual_encodings() {
  const auto blocks = [](int side) {
    return NamedEncoding{
        fmt::format("bsr{}", side),
        fmt::format("i floordiv {0} : dense, j floordiv {0} : compressed, i mod {0} : dense, j mod {0} : dense", side)};
  };
  static const std::vector<NamedEncoding> kUsual{
      {"csr", "i : dense, j : compressed"},
      {"csc", "j : dense, i : compressed"},
      {"dcsr", "i : compressed, j : compressed"},
      {"dcsc", "j : compressed, i : compressed"},
      {"coo", "i : compressed(nonunique), j : singleton"},
      {"ell", "c * i : dense, i : dense, j : compressed"},
      blocks(4),
      blocks(16),
      blocks(32),
      {"2:4", "i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4]", 8}};
  return kUsual;
}

}  // namespace tilesim
