// TOSA. What was an attribute before 1.0 is often an operand since, and both are read.
// The checks are the specification's ERROR_IF conditions; those on result shapes are Site::set_result's.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/constants.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

std::string listed(const Integers& values) { return fmt::format("[{}]", fmt::join(values, ", ")); }

Integers attribute_or_operand(const Site& site, std::string_view name, std::size_t index) {
  return site.find(name) ? site.integers(name) : known_integers(site.operand(index));
}

Integers one_per_dimension(const Site& site, std::string_view name, std::size_t index) {
  Integers values = attribute_or_operand(site, name, index);
  if (std::ssize(values) != site.operand(0)->rank()) {
    throw bad_input("{} {} needs one value for each dimension of {}", name, listed(values),
                    to_string(site.operand(0)->shape()));
  }
  return values;
}

std::int64_t axis_of(const Site& site) {
  const std::int64_t axis = site.integer("axis"), rank = site.operand(0)->rank();
  if (axis < 0 || axis >= rank) throw bad_input("axis {} must be at least 0 and below the rank, {}", axis, rank);
  return axis;
}

void require_rank(Value value, std::int64_t rank, std::string_view role) {
  if (value->rank() != rank)
    throw bad_input("the {} must have rank {}, not shape {}", role, rank, to_string(value->shape()));
}

void require_alike(const Values& values, bool same_dtype = true) {
  for (const Value value : values) {
    if (value->rank() != values[0]->rank()) {
      throw bad_input("shapes {} and {} must have the same rank", to_string(values[0]->shape()),
                      to_string(value->shape()));
    }
    if (same_dtype && value->dtype() != values[0]->dtype()) {
      throw bad_input("its operands must have one element type, not {} and {}", name_of(values[0]->dtype()),
                      name_of(value->dtype()));
    }
  }
}

// An operand since 1.0; before, an attribute or a field of quantization_info. Null if there is none.
Value zero_point(const Site& site, const std::string& name, std::size_t index, Value of) {
  Value zero = index < site.operand_count() ? site.operand(index) : nullptr;
  if (site.find(name)) zero = site.graph().splat({}, DType::I32, site.integer(name));
  if (const Attribute* info = site.find("quantization_info")) {
    const std::string& text = info->text();
    const std::size_t equals = text.find('=', text.find(name));
    if (equals != std::string::npos)
      zero = site.graph().splat({}, DType::I32, std::int64_t{std::strtoll(&text[equals + 1], nullptr, 10)});
  }
  if (zero == nullptr) return nullptr;
  if (element_count(zero->shape()) != 1)
    throw bad_input("{} must have one element, not {}", name, to_string(zero->shape()));
  if (value_bits(of->dtype()) == 8) return zero;
  if (zero->is_splat() && !zero->is_zero())
    throw bad_input("{} must be 0 for {}; only int8 has zero points", name, name_of(of->dtype()));
  return nullptr;
}

Value read_constant(const Site& site) {
  return constant(site.graph(), site.attribute(site.find("value") ? "value" : "values"), site.result_type());
}

Value concat_op(const Site& site) {
  const std::int64_t axis = axis_of(site);
  require_alike(site.operands());
  return concat(site.operands(), axis);
}

Value pad_op(const Site& site) {
  const Value input = site.operand(0);
  Value fill = site.operand_count() > 2 ? site.operand(2) : zero_point(site, "input_zp", 2, input);
  if (fill == nullptr) fill = site.graph().splat({}, input->dtype(), std::int64_t{0});
  if (element_count(fill->shape()) != 1 || (site.operand_count() > 2 && fill->dtype() != input->dtype())) {
    throw bad_input("pad_const must be one {}, not {} of {}", name_of(input->dtype()), to_string(fill->shape()),
                    name_of(fill->dtype()));
  }
  return pad(input, known_integers(site.operand(1)), fill);
}

Value slice_op(const Site& site) {
  const Value input = site.operand(0);
  const Integers starts = one_per_dimension(site, "start", 1), sizes = one_per_dimension(site, "size", 2);
  Integers ends = input->shape();
  for (std::size_t d = 0; d < ends.size(); ++d) {
    // MLIR adds that a size of -1 takes all the rest.
    if (starts[d] < 0 || starts[d] >= ends[d] || (sizes[d] != -1 && (sizes[d] < 1 || sizes[d] > ends[d] - starts[d]))) {
      throw bad_input("start {} and size {} do not lie within {}", listed(starts), listed(sizes),
                      to_string(input->shape()));
    }
    if (sizes[d] != -1) ends[d] = starts[d] + sizes[d];
  }
  return slice(input, starts, ends, Integers(ends.size(), 1));
}

Value tile_op(const Site& site) {
  const Integers multiples = one_per_dimension(site, "multiples", 1);
  if (std::ranges::any_of(multiples, [](std::int64_t times) { return times < 1; })) {
    throw bad_input("multiples {} must each be at least 1", listed(multiples));
  }
  return repeat(site.operand(0), multiples);
}

// Floats round to the nearest integer, ties to even, where a typecast would truncate.
Value cast_op(const Site& site) {
  const Value input = site.operand(0);
  const DType dtype = site.result_dtype();
  const bool rounds = is_float(input->dtype()) && !is_float(dtype) && dtype != DType::Bool;
  return cast(rounds ? elementwise("round", {input}) : input, dtype);
}

Value multiply_op(const Site& site) {
  const bool shifts = site.operand_count() > 2 ? !site.operand(2)->is_zero() : site.integer("shift", 0) != 0;
  if (shifts) throw not_modelled("a shift other than 0 is not modelled");
  require_alike({site.operand(0), site.operand(1)});
  return elementwise("multiply",
                     {cast(site.operand(0), site.result_dtype()), cast(site.operand(1), site.result_dtype())});
}

Value negate_op(const Site& site) {
  const Value input = site.operand(0);
  if (!is_float(input->dtype()) && value_bits(input->dtype()) < 32)
    throw not_modelled("it saturates below 32 bits, which is not modelled");
  return elementwise("neg", {input});
}

Value clamp_op(const Site& site) {
  const std::string suffix = site.find("min_val") ? "_val" : is_float(site.result_dtype()) ? "_fp" : "_int";
  const Attribute &low = site.attribute("min" + suffix), &high = site.attribute("max" + suffix);
  if (!(low.number() <= high.number()))
    throw bad_input("its minimum {} must not exceed its maximum {}", low.number(), high.number());
  return elementwise("clamp", {site.operand(0)},
                     {{"min", attribute_of(scalar_of(low))}, {"max", attribute_of(scalar_of(high))}});
}

Integers window_attribute(const Site& site, std::string_view name, std::size_t count, std::int64_t least) {
  Integers values = site.integers(name);
  if (values.size() != count || std::ranges::min(values) < least || std::ranges::max(values) > INT32_MAX) {
    throw bad_input("{} {} must be {} 32-bit values of at least {}", name, listed(values), count, least);
  }
  return values;
}

// The windows must cover the padded input exactly.
Attributes window_of(const Site& site, const Integers& kernel) {
  const Value input = site.operand(0);
  require_rank(input, 4, "input");
  const Integers padding = window_attribute(site, "pad", 4, 0), stride = window_attribute(site, "stride", 2, 1);
  const Integers dilation = site.find("dilation") ? window_attribute(site, "dilation", 2, 1) : Integers{1, 1};
  for (std::size_t d = 0; d < 2; ++d) {
    const std::int64_t span = input->shape()[d + 1] - 1 + padding[2 * d] + padding[2 * d + 1] -
                              (element_count({kernel[d], dilation[d]}) - dilation[d]);
    if (span % stride[d] != 0) {
      throw bad_input("the padded {} less the kernel's, {}, must be a multiple of stride {}",
                      d == 0 ? "height" : "width", span, stride[d]);
    }
  }
  return {{"padding", padding}, {"stride", stride}, {"dilation", dilation}};
}

// `name` on the first two operands less their zero points, plus the bias if there is one.
Value biased_product(const Site& site, Op op, Value weight, std::int64_t filters) {
  Value input = site.operand(0);
  const Value bias = site.operand(2);
  const DType dtype = site.result_dtype();
  if (bias->shape() != Shape{filters} && bias->shape() != Shape{1}) {
    throw bad_input("the bias must have shape {} or 1, not {}", filters, to_string(bias->shape()));
  }
  if (is_float(input->dtype()) != is_float(weight->dtype()) || is_float(input->dtype()) != is_float(dtype)) {
    throw bad_input("its input, weight and result must be all floats or all integers");
  }
  prepare_factors(input, weight, zero_point(site, "input_zp", 3, input), zero_point(site, "weight_zp", 4, weight),
                  dtype);
  if (bias->is_zero()) return site.graph().op(std::move(op), {input, weight}, dtype);
  if (is_float(dtype)) return site.graph().op(std::move(op), {input, weight, broadcast(bias, {filters})}, dtype);
  return elementwise("add", {site.graph().op(std::move(op), {input, weight}, dtype), cast(bias, dtype)});
}

Value conv2d_op(const Site& site) {
  const Value weight = site.operand(1);
  require_rank(weight, 4, "weight");
  return biased_product(site, {.name = "conv2d", .attributes = window_of(site, {weight->size(1), weight->size(2)})},
                        weight, weight->size(0));
}

Value depthwise_conv2d_op(const Site& site) {
  const Value weight = rearrange(site.operand(1), "hwgf", {"h", "w", "c", "gf"});
  Op op{.name = "conv2d", .attributes = window_of(site, weight->shape())};
  op.attributes.set("groups", site.operand(1)->size(2));
  op.attributes.set("weight_layout", std::string("hwcf"));
  return biased_product(site, op, weight, weight->size(3));
}

Value fully_connected_op(const Site& site) {
  require_rank(site.operand(0), 2, "input");
  require_rank(site.operand(1), 2, "weight");
  return biased_product(site, {.name = "matmul", .attributes = {{"transpose_b", true}}}, site.operand(1),
                        site.operand(1)->size(0));
}

Value matmul_op(const Site& site) {
  Value left = site.operand(0), right = site.operand(1);
  require_rank(left, 3, "first operand");
  require_alike({left, right});
  prepare_factors(left, right, zero_point(site, "a_zp", 2, left), zero_point(site, "b_zp", 3, right),
                  site.result_dtype());
  return contract({left, {0, 1, 3}}, {right, {0, 3, 2}}, {0, 1, 2}, site.result_dtype());
}

Value pool_op(const Site& site) {
  const Integers kernel = window_attribute(site, "kernel", 2, 1);
  Op op{.name = site.short_name(), .attributes = window_of(site, kernel)};
  const Integers padding = site.integers("pad");
  for (std::size_t side = 0; side < 4; ++side) {
    if (padding[side] >= kernel[side / 2])
      throw bad_input("pad {} must be smaller than kernel {}", listed(padding), listed(kernel));
  }
  op.attributes.set("kernel_size", kernel);
  if (op.name == "avg_pool2d") {
    if (!is_float(site.result_dtype())) throw not_modelled("its fixed-point form is not modelled");
    op.attributes.set("count_include_pad", false);
  }
  return site.graph().op(op, {site.operand(0)}, site.operand(0)->dtype());
}

void refuse_ignoring_nan(const Site& site) {
  const Attribute* mode = site.find("nan_mode");
  if (mode != nullptr && is_float(site.operand(0)->dtype()) && mode->text().find("IGNORE") != std::string::npos) {
    throw not_modelled("nan_mode IGNORE is not modelled");
  }
}

Translators tosa_ops() {
  Translators ops{
      {"const", read_constant},
      {"const_shape", read_constant},
      {"identity", [](const Site& site) { return site.operand(0); }},
      {"concat", concat_op},
      {"pad", pad_op},
      {"reshape",
       [](const Site& site) { return reshape(site.operand(0), attribute_or_operand(site, "new_shape", 1)); }},
      {"reverse", [](const Site& site) { return reverse(site.operand(0), {axis_of(site)}); }},
      {"slice", slice_op},
      {"tile", tile_op},
      {"transpose", [](const Site& site) { return permute(site.operand(0), attribute_or_operand(site, "perms", 1)); }},
      {"cast", cast_op},
      {"mul", multiply_op},
      {"negate", negate_op},
      {"clamp", clamp_op},
      {"conv2d", conv2d_op},
      {"depthwise_conv2d", depthwise_conv2d_op},
      {"fully_connected", fully_connected_op},
      {"matmul", matmul_op},
      {"max_pool2d", pool_op},
      {"avg_pool2d", pool_op},
      {"argmax",
       [](const Site& site) { return reduce("argmax", site.operand(0), {axis_of(site)}, false, site.result_dtype()); }},
  };
  using Renames = std::initializer_list<std::pair<const char*, const char*>>;
  for (const auto& [from, to] : Renames{{"equal", "eq"}, {"greater", "gt"}, {"greater_equal", "ge"}}) {
    ops[from] = [to = to](const Site& site) {
      require_alike(site.operands());
      return compare(to, site.operand(0), site.operand(1));
    };
  }
  for (const auto& [from, to] : Renames{{"sum", "sum"},
                                        {"max", "max"},
                                        {"min", "min"},
                                        {"prod", "prod"},
                                        {"product", "prod"},
                                        {"any", "any"},
                                        {"all", "all"}}) {
    ops[std::string("reduce_") + from] = [to = to](const Site& site) {
      return reduce(to, site.operand(0), {axis_of(site)}, true, site.operand(0)->dtype());
    };
  }
  for (const std::string name :
       {"abs",        "add",         "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "ceil",
        "cos",        "erf",         "exp",         "floor",       "log",        "logical_and", "logical_not",
        "logical_or", "logical_xor", "maximum",     "minimum",     "pow",        "reciprocal",  "rsqrt",
        "select",     "sigmoid",     "sin",         "sub",         "tanh"}) {
    ops[name] = [name](const Site& site) {
      require_alike(site.operands(), name != "select");
      return elementwise(name == "sub" ? "subtract" : name == "select" ? "where" : name, site.operands());
    };
  }
  return ops;
}

}  // namespace

void add_tosa_translators(Translators& translators) {
  for (const auto& [name, translator] : tosa_ops()) {
    translators["tosa." + name] = [translator = translator](const Site& site) {
      refuse_ignoring_nan(site);
      return translator(site);
    };
  }
}

}  // namespace tilesim::mlir
