// A YAML or JSON file as a tree whose every value knows its line, with getters that explain a wrong one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/interface/error.hpp"

namespace tilesim {

class Field {
 public:
  enum class Kind { Null, Scalar, List, Map };

  static Field load_file(const std::string& path);
  // `origin` stands for the file in messages; a text of one line, such as an option's value, is cited without a line.
  static Field parse(const std::string& text, const std::string& origin);

  Kind kind() const { return kind_; }
  bool is_scalar() const { return kind_ == Kind::Scalar; }
  bool is_list() const { return kind_ == Kind::List; }
  bool is_map() const { return kind_ == Kind::Map; }
  // The key of a map's entry; a list's items share the list's.
  const std::string& key() const { return key_; }
  Field with_key(const std::string& key) const;
  SourceLine where() const { return {*file_, line_}; }

  const std::string& text() const;
  std::optional<std::int64_t> as_integer() const;
  std::optional<double> as_number() const;
  std::optional<bool> as_flag() const;
  std::int64_t integer(std::int64_t lowest = INT64_MIN, std::int64_t highest = INT64_MAX) const;
  double number() const;
  bool flag() const;
  // The index of the name, in any letter case, among the choices.
  std::size_t choice(const std::vector<std::string>& choices) const;

  // A blank value counts as an empty list or map.
  const std::vector<Field>& items() const;
  const std::vector<Field>& entries() const;
  // Null if the key is missing or blank.
  const Field* find(std::string_view key) const;
  const Field& at(std::string_view key) const;
  void allow_only(const std::vector<std::string>& keys) const;

  // Replaces or adds the value at a dotted path of keys and list indices.
  void assign(std::string_view path, const Field& value);

  template <class... Args>
  Error error(fmt::format_string<Args...> format, Args&&... args) const {
    return bad_input(format, std::forward<Args>(args)...).at(where());
  }
  // "'key' must be <expected>, not <what it is>"
  Error mismatch(std::string_view expected) const;

 private:
  friend class DocumentBuilder;

  Kind kind_ = Kind::Null;
  int line_ = 0;
  std::shared_ptr<const std::string> file_;
  std::string key_;
  std::string text_;
  std::vector<Field> children_;
};

// Of a list that may be missing.
std::span<const Field> items_of(const Field* list);

}  // namespace tilesim
