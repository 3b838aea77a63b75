#include "sim/program/op.hpp"

#include <fmt/format.h>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

struct Quoted {
  std::string operator()(const Attributes::Integers& list) const { return fmt::format("a list of {}", list.size()); }
  template <class T>
  std::string operator()(const T& value) const {
    return fmt::format("'{:.80}'", fmt::to_string(value));
  }
};

template <class T>
T get(const Attributes& attributes, const std::string& key, std::optional<T> fallback, std::string_view kind) {
  const auto& values = attributes.values();
  const auto found = values.find(key);
  if (found == values.end()) {
    if (!fallback) throw bad_input("'{}' is missing; give it as {}", key, kind);
    return *std::move(fallback);
  }
  if (const T* value = std::get_if<T>(&found->second)) return *value;
  if (const auto* whole = std::get_if<std::int64_t>(&found->second)) {
    if constexpr (std::is_same_v<T, double>) return static_cast<double>(*whole);
    if constexpr (std::is_same_v<T, Attributes::Integers>) return T{*whole};
    if constexpr (std::is_same_v<T, bool>) {
      if (*whole == 0 || *whole == 1) return *whole == 1;
    }
  }
  throw bad_input("'{}' must be {}, not {}", key, kind, std::visit(Quoted{}, found->second)).at(attributes.where(key));
}

}  // namespace

bool Attributes::flag(const std::string& key, std::optional<bool> fallback) const {
  return get(*this, key, fallback, "true or false");
}

std::int64_t Attributes::integer(const std::string& key, std::optional<std::int64_t> fallback) const {
  return get(*this, key, fallback, "a whole number");
}

double Attributes::number(const std::string& key, std::optional<double> fallback) const {
  return get(*this, key, fallback, "a number");
}

std::string Attributes::text(const std::string& key, std::optional<std::string> fallback) const {
  return lower_case(get(*this, key, std::move(fallback), "a name"));
}

Attributes::Integers Attributes::integers(const std::string& key, std::optional<Integers> fallback) const {
  return get(*this, key, std::move(fallback), "a list of whole numbers");
}

}  // namespace tilesim
