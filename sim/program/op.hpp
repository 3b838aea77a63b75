// An op step, before it is lowered to kernels.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/interface/error.hpp"
#include "models/interface/launch.hpp"

namespace tilesim {

// An op's own keys. Nested lists are flattened, and nested maps spelt with dots: "program_config.in0_block_w".
// Each getter throws, naming the key, if the value is of another kind, or is missing and has no fallback.
class Attributes {
 public:
  using Integers = std::vector<std::int64_t>;
  using Value = std::variant<bool, std::int64_t, double, std::string, Integers>;

  Attributes() = default;
  Attributes(std::initializer_list<std::pair<const std::string, Value>> values) : values_(values) {}

  void set(const std::string& key, Value value) { values_[key] = std::move(value); }
  void erase(const std::string& key) { values_.erase(key); }
  // Where a file gave the key, for messages; no file if none did.
  void locate(const std::string& key, SourceLine where) { places_[key] = std::move(where); }
  SourceLine where(const std::string& key) const { return places_.contains(key) ? places_.at(key) : SourceLine{}; }
  bool has(const std::string& key) const { return values_.contains(key); }
  const std::map<std::string, Value>& values() const { return values_; }

  bool flag(const std::string& key, std::optional<bool> fallback = {}) const;
  std::int64_t integer(const std::string& key, std::optional<std::int64_t> fallback = {}) const;
  double number(const std::string& key, std::optional<double> fallback = {}) const;
  std::string text(const std::string& key, std::optional<std::string> fallback = {}) const;
  // A lone integer counts as a list of one.
  Integers integers(const std::string& key, std::optional<Integers> fallback = {}) const;

  bool operator==(const Attributes& other) const { return values_ == other.values_; }

 private:
  std::map<std::string, Value> values_;
  std::map<std::string, SourceLine> places_;
};

// What is left out takes the op's most accurate setting.
struct ComputeOptions {
  std::optional<Fidelity> math_fidelity;
  std::optional<bool> fp32_dest_acc_en;
  std::optional<bool> packer_l1_acc;
  std::optional<bool> math_approx_mode;
  std::optional<bool> bfp8_pack_precise;
  bool operator==(const ComputeOptions&) const = default;
};

struct Op {
  std::string name;
  std::vector<std::string> inputs;
  std::string output;
  Attributes attributes;
  ComputeOptions compute;
  bool operator==(const Op&) const = default;
};

}  // namespace tilesim
