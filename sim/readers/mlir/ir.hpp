// An .mlir file as plain data: what tilesim-mlir parsed, with no dialect's meaning attached.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/interface/error.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim::mlir {

using Integers = std::vector<std::int64_t>;
inline constexpr std::int64_t kDynamic = -1;

struct Type;
struct NamedAttribute;

// A `dense` or `dense_resource` constant, still in MLIR's bytes. A splat has those of one element.
struct Elements {
  const Type* type = nullptr;
  std::string_view bytes;
};

// tool/dump.hpp says which attributes become which of these. Each getter throws bad_input for another kind.
struct Attribute {
  using List = std::vector<Attribute>;
  using Dictionary = std::vector<NamedAttribute>;
  std::variant<bool, std::int64_t, double, std::string, List, Dictionary, const Type*, Elements> value;

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&value);
  }
  std::int64_t integer() const;
  double number() const;
  // A list, an integer constant or a lone integer.
  Integers integers() const;
  const std::string& text() const;
  const List& list() const;
  const Type& type() const;
  const Elements& elements() const;

  // An entry of a dictionary.
  const Attribute* find(std::string_view name) const;
  const Attribute& at(std::string_view name) const;
};

struct NamedAttribute {
  std::string name;
  Attribute value;
};

struct Type {
  enum class Kind { Tensor, MemRef, Scalar, Other };
  Kind kind = Kind::Other;
  std::string text;
  std::string element;
  std::optional<Shape> shape;  // left out when unranked; a scalar's is empty
  std::optional<Attribute> encoding;

  // Throws not_modelled for an element type that the chip has no use for.
  DType dtype() const;
  bool is_static() const;
  bool admits(const Shape& actual) const;
};

using ValueId = std::int64_t;

struct Definition {
  ValueId id = 0;
  const Type* type = nullptr;
};

struct Operation;

struct Block {
  std::vector<Definition> arguments;
  std::vector<Operation> ops;
};

struct Operation {
  std::string name;
  int line = 0;
  std::vector<ValueId> operands;
  std::vector<Definition> results;
  Attribute attributes;                     // a dictionary, properties included
  std::vector<std::vector<Block>> regions;  // each a list of blocks
  std::optional<Error> error;               // of a function that does not parse or verify
};

// What lies between two `// -----` lines.
struct Section {
  std::vector<Operation> ops;
  std::optional<Error> error;
};

struct File {
  std::string path;
  std::vector<Section> sections;
  // What the sections point into.
  std::vector<Type> types;
  std::string dump;
};

// Runs tilesim-mlir on the text; `path` only names it in errors. Throws if that executable is missing.
std::unique_ptr<const File> parse(std::string_view text, const std::string& path);
// The same, from what tilesim-mlir wrote.
std::unique_ptr<const File> load_dump(std::string dump, const std::string& path);

}  // namespace tilesim::mlir
