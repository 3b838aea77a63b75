#include "models/config/document.hpp"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace tilesim {
namespace {

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

bool same_letters(const std::string& a, const std::string& b) { return strcasecmp(a.c_str(), b.c_str()) == 0; }

}  // namespace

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
