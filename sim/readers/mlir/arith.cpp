// The arith and math dialects, on scalars and tensors alike.
#include <array>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/constants.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

const std::initializer_list<std::pair<const char*, const char*>> kElementwise{
    {"arith.addf", "add"},         {"arith.subf", "subtract"}, {"arith.mulf", "multiply"},
    {"arith.divf", "divide"},      {"arith.negf", "neg"},      {"arith.maximumf", "maximum"},
    {"arith.minimumf", "minimum"}, {"arith.select", "where"},  {"math.absf", "abs"},
    {"math.absi", "abs"},          {"math.ceil", "ceil"},      {"math.floor", "floor"},
    {"math.roundeven", "round"},   {"math.cos", "cos"},        {"math.sin", "sin"},
    {"math.erf", "erf"},           {"math.exp", "exp"},        {"math.log", "log"},
    {"math.powf", "pow"},          {"math.rsqrt", "rsqrt"},    {"math.sqrt", "sqrt"},
    {"math.tanh", "tanh"}};

struct IntegerOp {
  const char* name;
  const char* on_integers;
  const char* on_bits;  // an i1 wraps at 2, and is -1 when set
  std::uint64_t (*on_sizes)(std::uint64_t, std::uint64_t) = nullptr;
};

const std::initializer_list<IntegerOp> kIntegerOps{
    {"arith.addi", "add", "logical_xor", [](std::uint64_t a, std::uint64_t b) { return a + b; }},
    {"arith.subi", "subtract", "logical_xor", [](std::uint64_t a, std::uint64_t b) { return a - b; }},
    {"arith.muli", "multiply", "logical_and", [](std::uint64_t a, std::uint64_t b) { return a * b; }},
    {"arith.maxsi", "maximum", "logical_and"},
    {"arith.minsi", "minimum", "logical_or"},
    {"arith.andi", "bitwise_and", "logical_and"},
    {"arith.ori", "bitwise_or", "logical_or"},
    {"arith.xori", "bitwise_xor", "logical_xor"}};

// Sizes are worked out as the file is read; all other arithmetic is the chip's.
Value integer_arithmetic(const Site& site, const IntegerOp& op) {
  const Value left = site.operand(0), right = site.operand(1);
  if (op.on_sizes && site.result_type().text == "index" && left->is_splat() && right->is_splat()) {
    const std::uint64_t size = op.on_sizes(known_integers(left).at(0), known_integers(right).at(0));
    return site.graph().splat({}, DType::I64, static_cast<std::int64_t>(size));
  }
  return elementwise(left->dtype() == DType::Bool ? op.on_bits : op.on_integers, {left, right});
}

Value cast_signed(const Site& site) {
  const Value converted = cast(site.operand(0), site.result_dtype());
  // As a signed number, a set i1 is -1.
  return site.operand(0)->dtype() == DType::Bool
             ? elementwise("subtract", {site.graph().splat({}, converted->dtype(), std::int64_t{0}), converted})
             : converted;
}

Value truncate(const Site& site) {
  const Value input = site.operand(0);
  return cast(site.result_dtype() == DType::Bool ? with_scalar("bitwise_and", input, std::int64_t{1}) : input,
              site.result_dtype());
}

Value compare_integers(const Site& site) {
  // In the order of arith's predicates; the last four are unsigned.
  static constexpr std::array kNames{"eq", "ne", "lt", "le", "gt", "ge", "lt", "le", "gt", "ge"};
  const std::int64_t predicate = site.integer("predicate");
  const Value left = site.operand(0), right = site.operand(1);
  if (predicate >= 6) return compare(kNames.at(predicate), as_unsigned(left), as_unsigned(right));
  const bool reversed = left->dtype() == DType::Bool;
  return compare(kNames.at(predicate), reversed ? right : left, reversed ? left : right);
}

Value compare_floats(const Site& site) {
  const Value left = site.operand(0), right = site.operand(1);
  // The first eight are false for NaN: false, oeq, ogt, oge, olt, ole, one and ord.
  const std::int64_t predicate = site.integer("predicate");
  const auto ordered = [&](std::int64_t index) {
    static constexpr std::array kNames{"eq", "gt", "ge", "lt", "le"};
    if (index == 0) return site.graph().splat(left->shape(), DType::Bool, std::int64_t{0});
    if (index == 6) return elementwise("logical_or", {compare("lt", left, right), compare("gt", left, right)});
    if (index == 7) return elementwise("logical_and", {compare("eq", left, left), compare("eq", right, right)});
    return compare(kNames.at(index - 1), left, right);
  };
  // ueq, ugt, uge, ult, ule, une, uno and true negate these.
  static constexpr std::array kNegated{6, 5, 4, 3, 2, 1, 7, 0};
  return predicate < 8 ? ordered(predicate) : elementwise("logical_not", {ordered(kNegated.at(predicate - 8))});
}

}  // namespace

void add_arith_translators(Translators& translators) {
  for (const auto& [from, to] : kElementwise) {
    translators[from] = [to = to](const Site& site) { return elementwise(to, site.operands()); };
  }
  for (const IntegerOp& op : kIntegerOps) {
    translators[op.name] = [&op](const Site& site) { return integer_arithmetic(site, op); };
  }
  for (const std::string name : {"extf", "truncf", "extsi", "sitofp", "fptosi", "index_cast"}) {
    translators["arith." + name] = cast_signed;
  }
  for (const std::string name : {"extui", "uitofp"}) {
    translators["arith." + name] = [](const Site& site) {
      return cast(as_unsigned(site.operand(0)), site.result_dtype());
    };
  }
  translators["arith.trunci"] = truncate;
  translators["arith.cmpi"] = compare_integers;
  translators["arith.cmpf"] = compare_floats;
  translators["arith.constant"] = [](const Site& site) {
    return constant(site.graph(), site.attribute("value"), site.result_type());
  };
}

}  // namespace tilesim::mlir
