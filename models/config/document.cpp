#include "models/config/document.hpp"

#include <strings.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "models/interface/files.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kMaxDocumentBytes = std::int64_t{32} << 20;
constexpr int kMaxDepth = 64;
// What aliases may add to the values and text that the file spells out.
constexpr std::int64_t kMaxAliasedBytes = std::int64_t{128} << 20;

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

bool same_letters(const std::string& a, const std::string& b) { return strcasecmp(a.c_str(), b.c_str()) == 0; }

}  // namespace

// Copies yaml-cpp's graph into a tree, within the limits that keep an alias bomb harmless.
class DocumentBuilder {
 public:
  DocumentBuilder(const std::string& origin, std::string_view text)
      : file_(std::make_shared<std::string>(origin)),
        has_lines_(text.find('\n') != std::string_view::npos || origin.find("--") != 0),
        budget_(std::ssize(text) * static_cast<std::int64_t>(sizeof(Field)) + kMaxAliasedBytes) {}

  int line_of(const YAML::Mark& mark) const { return has_lines_ ? mark.line + 1 : 0; }

  Field build(const YAML::Node& node, const std::string& key, int line, int depth) {
    Field field;
    field.file_ = file_;
    field.key_ = key;
    field.line_ = line;
    budget_ -= static_cast<std::int64_t>(sizeof(Field) + key.size() + node.Scalar().size());
    if (depth > kMaxDepth) throw field.error("values nest deeper than the limit of {}", kMaxDepth);
    if (budget_ < 0) throw field.error("aliases expand past the limit of {}", human_bytes(kMaxAliasedBytes));
    if (node.IsScalar()) {
      field.kind_ = Field::Kind::Scalar;
      field.text_ = node.Scalar();
    } else if (node.IsSequence()) {
      field.kind_ = Field::Kind::List;
      field.children_.reserve(node.size());
      for (const YAML::Node& item : node) field.children_.push_back(build(item, key, line_of(item.Mark()), depth + 1));
    } else if (node.IsMap()) {
      field.kind_ = Field::Kind::Map;
      add_entries(node, field, depth);
    }
    return field;
  }

 private:
  void add_entries(const YAML::Node& node, Field& map, int depth) {
    std::unordered_set<std::string> seen;
    std::vector<Field> merged;
    for (const auto& pair : node) {
      Field entry = build(pair.second, pair.first.Scalar(), line_of(pair.first.Mark()), depth + 1);
      if (!pair.first.IsScalar()) throw entry.error("a key must be a plain name");
      if (entry.key_ == "<<") {
        merged = entry.is_list() ? std::move(entry.children_) : std::vector{std::move(entry)};
      } else if (seen.insert(entry.key_).second) {
        map.children_.push_back(std::move(entry));
      } else {
        throw entry.error("'{}' is given twice; keep one", entry.key_);
      }
    }
    for (const Field& base : merged) {
      for (const Field& entry : base.entries()) {
        if (seen.insert(entry.key_).second) map.children_.push_back(entry);
      }
    }
  }

  std::shared_ptr<const std::string> file_;
  bool has_lines_;
  std::int64_t budget_;
};

Field Field::load_file(const std::string& path) { return parse(read_text_file(path, kMaxDocumentBytes), path); }

Field Field::parse(const std::string& text, const std::string& origin) {
  DocumentBuilder builder(origin, text);
  try {
    return builder.build(YAML::Load(text), "", builder.line_of({}), 0);
  } catch (const YAML::DeepRecursion& error) {
    throw bad_input("values nest deeper than the limit of {}", kMaxDepth).at({origin, builder.line_of(error.mark)});
  } catch (const YAML::Exception& error) {
    throw bad_input("not valid YAML or JSON: {}; check the brackets, quotes and indentation (spaces, not tabs)",
                    error.msg)
        .at({origin, builder.line_of(error.mark)});
  }
}

Field Field::with_key(const std::string& key) const {
  Field renamed = *this;
  renamed.key_ = key;
  for (Field& item : renamed.children_) {
    if (is_list()) item = item.with_key(key);
  }
  return renamed;
}

Error Field::mismatch(std::string_view expected) const {
  constexpr std::size_t kMostQuoted = 80;
  const std::string found = is_scalar() ? fmt::format("'{}'", text_.substr(0, kMostQuoted))
                            : is_list() ? fmt::format("a list of {}", children_.size())
                            : is_map()  ? "a map"
                                        : "blank";
  return error("{} must be {}, not {}", key_.empty() ? "the file" : "'" + key_ + "'", expected, found);
}

const std::string& Field::text() const {
  if (!is_scalar()) throw mismatch("a single value");
  return text_;
}

std::optional<std::int64_t> Field::as_integer() const {
  std::string_view digits = text_;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.starts_with("0x") || digits.starts_with("0X")) return parse_whole<std::int64_t>(digits.substr(2), 16);
  return parse_whole<std::int64_t>(digits);
}

std::optional<double> Field::as_number() const {
  if (const auto whole = as_integer()) return static_cast<double>(*whole);
  std::string digits = text_.substr(text_.starts_with('+') ? 1 : 0);
  // YAML spells the special values ".inf" and ".nan".
  if (const auto dot = digits.find('.'); dot < 2 && std::isalpha(static_cast<unsigned char>(digits[dot + 1]))) {
    digits.erase(dot, 1);
  }
  return parse_whole<double>(digits);
}

std::optional<bool> Field::as_flag() const {
  const auto is = [&](const char* word) { return same_letters(text_, word); };
  if (is("true") || is("yes") || is("on")) return true;
  if (is("false") || is("no") || is("off")) return false;
  return std::nullopt;
}

std::int64_t Field::integer(std::int64_t lowest, std::int64_t highest) const {
  std::optional<std::int64_t> value = as_integer();
  // Scripts that compute a size often write it as 64.0.
  if (const auto real = as_number(); !value && real && std::abs(*real) < 0x1p53 && *real == std::trunc(*real)) {
    value = static_cast<std::int64_t>(*real);
  }
  if (!value) throw mismatch("a whole number");
  if (*value < lowest || *value > highest) throw mismatch(fmt::format("from {} to {}", lowest, highest));
  return *value;
}

double Field::number() const {
  if (const auto value = as_number()) return *value;
  throw mismatch("a number");
}

bool Field::flag() const {
  if (const auto value = as_flag()) return *value;
  if (text_ == "0" || text_ == "1") return text_ == "1";
  throw mismatch("true or false");
}

std::size_t Field::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find_if(choices, [&](const std::string& name) { return same_letters(name, text()); });
  if (found == choices.end()) throw error("unknown {} '{}'; {}", key_, text(), suggest(text(), choices));
  return found - choices.begin();
}

const std::vector<Field>& Field::items() const {
  if (!is_list() && kind_ != Kind::Null) throw mismatch("a list");
  return children_;
}

const std::vector<Field>& Field::entries() const {
  if (!is_map() && kind_ != Kind::Null) throw mismatch("a map of keys and values");
  return children_;
}

const Field* Field::find(std::string_view key) const {
  const auto found = std::ranges::find(entries(), key, &Field::key_);
  return found == children_.end() || found->kind_ == Kind::Null ? nullptr : &*found;
}

const Field& Field::at(std::string_view key) const {
  if (const Field* found = find(key)) return *found;
  throw error("'{}' is missing{}; add it", key, key_.empty() ? "" : " under '" + key_ + "'");
}

std::span<const Field> items_of(const Field* list) { return list ? list->items() : std::span<const Field>{}; }

void Field::allow_only(const std::vector<std::string>& keys) const {
  for (const Field& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) == keys.end()) {
      throw entry.error("unknown key '{}'; {}", entry.key_, suggest(entry.key_, keys));
    }
  }
}

void Field::assign(std::string_view path, const Field& value) {
  const std::size_t dot = path.find('.');
  const std::string head(path.substr(0, dot));
  if (is_scalar()) throw error("'{}' is a single value and has no '{}' to set", key_, head);
  auto child = children_.end();
  if (is_list()) {
    const auto index = parse_whole<std::size_t>(head);
    if (!index || *index >= children_.size()) {
      throw error("'{}' has {} items, numbered from 0, and none is '{}'", key_, children_.size(), head);
    }
    child = children_.begin() + static_cast<std::ptrdiff_t>(*index);
  } else if (child = std::ranges::find(children_, head, &Field::key_); child == children_.end()) {
    kind_ = Kind::Map;
    Field& added = children_.emplace_back();
    added.file_ = file_;
    added.line_ = line_;
    added.key_ = head;
    child = children_.end() - 1;
  }
  if (dot == std::string_view::npos) {
    *child = value.with_key(child->key_);
  } else {
    child->assign(path.substr(dot + 1), value);
  }
}

}  // namespace tilesim
