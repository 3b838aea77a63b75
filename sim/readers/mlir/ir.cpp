#include "sim/readers/mlir/ir.hpp"

#include <algorithm>

#include "sim/readers/mlir/constants.hpp"

namespace tilesim::mlir {
namespace {

template <class T>
const T& get(const Attribute& attribute, std::string_view kind) {
  if (const T* value = attribute.get_if<T>()) return *value;
  throw bad_input("an attribute must be {}", kind);
}

}  // namespace

std::int64_t Attribute::integer() const {
  if (const bool* flag = get_if<bool>()) return *flag ? 1 : 0;
  return get<std::int64_t>(*this, "a whole number");
}

double Attribute::number() const {
  if (const auto* whole = get_if<std::int64_t>()) return static_cast<double>(*whole);
  return get<double>(*this, "a number");
}

Integers Attribute::integers() const {
  if (const auto* whole = get_if<std::int64_t>()) return {*whole};
  if (const auto* elements = get_if<Elements>()) return decode_integers(*elements);
  Integers values;
  for (const Attribute& item : get<List>(*this, "a list of whole numbers")) values.push_back(item.integer());
  return values;
}

const std::string& Attribute::text() const { return get<std::string>(*this, "a string"); }
const Attribute::List& Attribute::list() const { return get<List>(*this, "a list"); }
const Type& Attribute::type() const { return *get<const Type*>(*this, "a type"); }
const Elements& Attribute::elements() const { return get<Elements>(*this, "a dense constant"); }

const Attribute* Attribute::find(std::string_view name) const {
  const auto& entries = get<Dictionary>(*this, "a dictionary");
  const auto found = std::ranges::find(entries, name, &NamedAttribute::name);
  return found == entries.end() ? nullptr : &found->value;
}

const Attribute& Attribute::at(std::string_view name) const {
  if (const Attribute* entry = find(name)) return *entry;
  throw bad_input("attribute '{}' is missing", name);
}

DType Type::dtype() const {
  // TOSA's 48-bit accumulators may not overflow, so 64 bits hold them exactly.
  if (element == "i48") return DType::I64;
  // tt-mlir may spell an element as its tile: !ttcore.tile<32x32, bfp_bf8>
  const std::size_t tile = element.find(".tile<32x32,");
  const std::size_t start = tile == std::string::npos ? 0 : element.find_last_of(", ") + 1;
  const std::string name = element.substr(start, tile == std::string::npos ? tile : element.size() - start - 1);
  if (const auto found = find_dtype(name); found && kind != Kind::Other) return *found;
  throw not_modelled("element type '{}' is not modelled; use i1, i8 to i64, ui8 to ui32, f16, bf16, f32 or f64",
                     element);
}

bool Type::is_static() const { return shape && std::ranges::count(*shape, kDynamic) == 0; }

bool Type::admits(const Shape& actual) const {
  return !shape ||
         std::ranges::equal(*shape, actual, [](auto size, auto got) { return size == kDynamic || size == got; });
}

}  // namespace tilesim::mlir
