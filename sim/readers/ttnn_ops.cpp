#include "sim/readers/ttnn_ops.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"
#include "sim/program/host_values.hpp"

namespace tilesim {
namespace {

using Integers = Attributes::Integers;
using Keys = std::initializer_list<const char*>;

std::string bare_name(const TtnnCall& call) { return call.name.substr(call.name.find('.') + 1); }

// Keys that mean nothing here are passed over, so a misspelt one would leave its default in force.
void refuse_misspelt_keys(const TtnnCall& call, const std::vector<std::string>& known) {
  for (const auto& [key, value] : call.attributes.values()) refuse_misspelt_key(key, known);
}

// Gives `key` the value of the first of `sources` that the call has.
void take(const TtnnCall& call, Op& op, const char* key, Keys sources) {
  const auto* found = std::ranges::find_if(sources, [&](const char* source) { return call.attributes.has(source); });
  if (found == sources.end()) return refuse_misspelt_keys(call, {sources.begin(), sources.end()});
  op.attributes.set(key, call.attributes.values().at(*found));
}

void keep(const TtnnCall& call, Op& op, Keys keys) {
  refuse_misspelt_keys(call, {keys.begin(), keys.end()});
  for (const char* key : keys) {
    if (call.attributes.has(key)) take(call, op, key, {key});
  }
}

// The text of a dialect attribute; empty if there is none.
std::string text_of(const TtnnCall& call, const std::string& key) {
  const auto found = call.attributes.values().find(key);
  const auto* text = found == call.attributes.values().end() ? nullptr : std::get_if<std::string>(&found->second);
  return text ? *text : "";
}

// The word after "key =" in a dialect attribute, in lower case; empty if there is none.
std::string field_of(std::string_view text, const std::string& key) {
  std::size_t at = text.find(key + " =");
  // "activation" is also the end of "deallocate_activation".
  while (at != std::string_view::npos && at > 0 && text[at - 1] == '_') at = text.find(key + " =", at + 1);
  if (at == std::string_view::npos) return "";
  std::string word;
  for (const unsigned char letter : text.substr(at + key.size() + 2)) {
    if (std::isalnum(letter) || letter == '_') {
      word += static_cast<char>(std::tolower(letter));
    } else if (!word.empty() || letter == ',' || letter == '>') {
      break;
    }
  }
  return word;
}

ComputeOptions compute_options(const TtnnCall& call) {
  const std::string config = text_of(call, "compute_config");
  ComputeOptions options;
  if (const std::string name = field_of(config, "math_fidelity"); !name.empty()) {
    const auto* found = std::ranges::find(kFidelityNames, name, lower_case);
    if (found == kFidelityNames.end()) {
      throw bad_input("unknown math_fidelity '{}'; {}", name,
                      suggest(name, {kFidelityNames.begin(), kFidelityNames.end()}));
    }
    options.math_fidelity = static_cast<Fidelity>(1 + (found - kFidelityNames.begin()));
  }
  const auto flag = [&](const std::string& key) {
    const std::string word = field_of(config, key);
    return word.empty() ? std::nullopt : std::optional(word == "true");
  };
  options.fp32_dest_acc_en = flag("fp32_dest_acc_en");
  options.packer_l1_acc = flag("packer_l1_acc");
  options.math_approx_mode = flag("math_approx_mode");
  return options;
}

// ttnn casts a fill value to the tensor's type, where a descriptor would be refused.
void take_fill_value(const TtnnCall& call, Op& op) {
  take(call, op, "value", {"value", "fill_value", "fillValue"});
  if (!op.attributes.has("value") || is_float(call.output.dtype)) return;
  if (const auto* number = std::get_if<double>(&op.attributes.values().at("value"))) {
    const auto [lowest, highest] = integer_range(call.output.dtype);
    const auto whole = static_cast<std::int64_t>(std::isnan(*number) ? 0 : std::clamp(*number, -0x1p62, 0x1p62));
    op.attributes.set("value", std::clamp(whole, lowest, highest));
  }
}

// Height and width, from a list, one number for both, or the two keys of older files.
Integers pair_of(const TtnnCall& call, const std::string& key, const std::string& stem, std::int64_t fallback) {
  const Attributes& given = call.attributes;
  refuse_misspelt_keys(call, {key, stem + "_height", stem + "_width"});
  Integers pair = given.integers(
      key, Integers{given.integer(stem + "_height", fallback), given.integer(stem + "_width", fallback)});
  if (pair.size() == 1) pair.push_back(pair.front());
  return pair;
}

void take_window(const TtnnCall& call, Op& op) {
  if (call.attributes.integer("channel_dim", 3) != 3 || call.attributes.integer("height_dim", 1) != 1) {
    throw not_modelled("'{}' is modelled for NHWC images only", call.name);
  }
  op.attributes.set("stride", pair_of(call, "stride", "stride", 1));
  op.attributes.set("dilation", pair_of(call, "dilation", "dilation", 1));
  Integers padding = pair_of(call, "padding", "padding", 0);
  // TTIR goes round the image: top, left, bottom, right.
  if (padding.size() == 4 && call.name.starts_with("ttir")) std::swap(padding[1], padding[2]);
  if (padding.size() == 2) padding = {padding[0], padding[0], padding[1], padding[1]};
  op.attributes.set("padding", padding);
  for (const char* key : {"batch_size", "input_height", "input_width"}) {
    const Integers flattened = numbers_in(field_of(text_of(call, "flattened_compat_info"), key));
    if (!flattened.empty()) op.attributes.set(key, flattened.front());
    keep(call, op, {key});
  }
}

void translate_conv2d(const TtnnCall& call, Op& op) {
  take_window(call, op);
  keep(call, op, {"groups"});
  op.attributes.set("weight_layout", "fchw");
  const std::string config = text_of(call, "conv2d_config");
  std::string activation = field_of(config, "op_type");
  if (activation.empty()) activation = field_of(config, "activation");
  if (!activation.empty()) op.attributes.set("activation", activation);
}

void translate_pool(const TtnnCall& call, Op& op) {
  take_window(call, op);
  op.attributes.set("kernel_size",
                    pair_of(call, call.attributes.has("kernel") ? "kernel" : "kernel_size", "kernel", 0));
  keep(call, op, {"ceil_mode", "count_include_pad"});
}

void translate_matmul(const TtnnCall& call, Op& op) {
  keep(call, op, {"transpose_a", "transpose_b", "activation"});
  const std::string fused = field_of(text_of(call, "matmul_program_config"), "op_type");
  if (!fused.empty()) op.attributes.set("activation", fused);
}

void translate_gelu(const TtnnCall& call, Op& op) {
  if (text_of(call, "approximate") == "tanh") op.name = "gelu_tanh";
}

void translate_reduction(const TtnnCall& call, Op& op) {
  keep(call, op, {"keep_dim"});
  if (call.attributes.flag("all_dimensions", false)) return;
  take(call, op, "dims", {"dim_arg", "dim"});
  Integers dims = op.attributes.integers("dims", Integers{});
  if (dims.size() != 1 || dims[0] < 0 || call.inputs.empty()) return;
  // Older tables name only the first of several neighbouring dimensions.
  const std::int64_t rank = std::ssize(call.inputs[0].shape), lost = rank - std::ssize(call.output.shape);
  while (std::ssize(dims) < lost && dims.back() < rank - 1) dims.push_back(dims.back() + 1);
  op.attributes.set("dims", dims);
}

void translate_norm(const TtnnCall& call, Op& op) {
  const Integers segments = call.attributes.integers("operandSegmentSizes", Integers{});
  if (segments.size() > 2 && segments[1] == 0 && segments[2] > 0) {
    throw not_modelled("'{}' with a bias and no weight", call.name);
  }
  const Integers normalised = call.attributes.integers("normalized_shape", Integers{1});
  if (normalised.size() > 1 && element_count(normalised) != normalised.back()) {
    throw not_modelled("'{}' over more than the last dimension", call.name);
  }
  keep(call, op, {"epsilon"});
}

void translate_along(const TtnnCall& call, Op& op) {
  take(call, op, "dim", {"dim", "dimension"});
  keep(call, op, {"epsilon"});
}

void translate_to_shape(const TtnnCall& call, Op& op) { op.attributes.set("shape", call.output.shape); }

void translate_repeat(const TtnnCall& call, Op& op) {
  take(call, op, "repeats", {"repeat_dimensions", "repeat_dims", "shape"});
  if (const std::string text = text_of(call, "repeat_dims"); !text.empty()) {
    op.attributes.set("repeats", numbers_in(text));
  }
}

void translate_pad(const TtnnCall& call, Op& op) {
  keep(call, op, {"padding"});
  take_fill_value(call, op);
}

void translate_full(const TtnnCall& call, Op& op) {
  translate_to_shape(call, op);
  op.attributes.set("value", std::int64_t{bare_name(call) == "ones" ? 1 : 0});
  take_fill_value(call, op);
}

void translate_arange(const TtnnCall& call, Op& op) {
  translate_to_shape(call, op);
  keep(call, op, {"start", "end", "step"});
  take(call, op, "dim", {"arange_dimension"});
}

void translate_slice(const TtnnCall& call, Op& op) { keep(call, op, {"begins", "ends", "step"}); }
void translate_reverse(const TtnnCall& call, Op& op) { take(call, op, "dims", {"dimensions"}); }
void translate_scalar(const TtnnCall& call, Op& op) { take(call, op, "scalar", {"rhs", "exponent"}); }
void translate_slope(const TtnnCall& call, Op& op) { take(call, op, "negative_slope", {"parameter"}); }
void drop_keys(const TtnnCall&, Op&) {}

// Keys that say where the result goes, which its tensor says too, or how ttnn would spread the work.
void keep_own_keys(const TtnnCall& call, Op& op) {
  static const std::set<std::string> kIgnored{
      "operandSegmentSizes", "operand_constraints", "memory_config", "dtype", "output_dtype", "layout",
      "compute_config",      "use_multicore",       "channel_last"};
  for (const auto& [key, value] : call.attributes.values()) {
    if (!kIgnored.contains(key) && key.find('.') == std::string::npos) op.attributes.set(key, value);
  }
}

struct Rule {
  const char* op;
  void (*translate)(const TtnnCall&, Op&);
  std::size_t most_inputs = 1;
};

const std::map<std::string, Rule>& rules() {
  static const std::map<std::string, Rule> kRules{
      {"conv2d", {"conv2d", translate_conv2d, 3}},
      {"max_pool2d", {"max_pool2d", translate_pool}},
      {"avg_pool2d", {"avg_pool2d", translate_pool}},
      {"matmul", {"matmul", translate_matmul, 2}},
      {"linear", {"matmul", translate_matmul, 3}},
      {"embedding", {"embedding", drop_keys, 2}},
      {"sum", {"sum", translate_reduction}},
      {"mean", {"mean", translate_reduction}},
      {"max", {"max", translate_reduction}},
      {"min", {"min", translate_reduction}},
      {"prod", {"prod", translate_reduction}},
      {"reduce_or", {"any", translate_reduction}},
      {"reduce_and", {"all", translate_reduction}},
      {"argmax", {"argmax", translate_reduction}},
      {"cumsum", {"cumsum", translate_along}},
      {"moreh_cumsum", {"cumsum", translate_along}},
      {"softmax", {"softmax", translate_along}},
      {"layer_norm", {"layer_norm", translate_norm, 3}},
      {"rms_norm", {"rms_norm", translate_norm, 3}},
      {"batch_norm", {"batch_norm", translate_along, 5}},
      {"batch_norm_inference", {"batch_norm", translate_along, 5}},
      {"reshape", {"reshape", translate_to_shape}},
      {"squeeze", {"reshape", translate_to_shape}},
      {"unsqueeze", {"reshape", translate_to_shape}},
      {"broadcast", {"broadcast_to", translate_to_shape}},
      {"repeat", {"repeat", translate_repeat}},
      {"pad", {"pad", translate_pad}},
      {"slice", {"slice", translate_slice}},
      {"slice_static", {"slice", translate_slice}},
      {"reverse", {"reverse", translate_reverse}},
      {"permute", {"permute", keep_own_keys}},
      {"transpose", {"transpose", keep_own_keys}},
      {"to_layout", {"to_layout", drop_keys}},
      {"to_memory_config", {"to_memory_config", drop_keys}},
      {"typecast", {"typecast", drop_keys}},
      {"to_dtype", {"typecast", drop_keys}},
      {"full", {"full", translate_full, 0}},
      {"zeros", {"full", translate_full, 0}},
      {"ones", {"full", translate_full, 0}},
      {"arange", {"arange", translate_arange, 0}},
      {"div", {"divide", keep_own_keys, 2}},
      {"gelu", {"gelu", translate_gelu}},
      {"leaky_relu", {"leaky_relu", translate_slope}},
      {"logical_left_shift", {"bitwise_left_shift", keep_own_keys, 2}},
      {"right_shift", {"bitwise_right_shift", keep_own_keys, 2}},
      {"pow_tensor", {"pow", keep_own_keys, 2}},
      {"pow_scalar", {"pow", translate_scalar}},
      {"clamp", {"clamp", keep_own_keys}},
      {"clamp_scalar", {"clamp", keep_own_keys}},
  };
  return kRules;
}

}  // namespace

Integers numbers_in(std::string_view text) {
  Integers numbers;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const bool digit = std::isdigit(static_cast<unsigned char>(*next));
    next = digit ? std::from_chars(next, end, numbers.emplace_back()).ptr : next + 1;
  }
  return numbers;
}

bool lists_destination(const TtnnCall& call) {
  const std::size_t count = call.inputs.size();
  if (count == 0 || element_count(call.inputs.back().shape) != element_count(call.output.shape)) return false;
  const std::string name = bare_name(call);
  // One of several parts cannot be as large as the whole.
  if (name == "concat") return count > 1;
  // A bias is one row, which an output rarely is; files with the older keys always list the destination.
  if (name == "conv2d" && count == 3) return call.output.rows() > 1 || call.attributes.has("kernel_height");
  if (const auto rule = rules().find(name); rule != rules().end()) return count > rule->second.most_inputs;
  const Integers segments = call.attributes.integers("operandSegmentSizes", Integers{});
  return segments.size() == 2 && segments[1] == 1 && segments[0] == std::ssize(call.inputs) - 1;
}

Op translate_ttnn_call(const TtnnCall& call) {
  Op op{.name = bare_name(call), .compute = compute_options(call)};
  const auto rule = rules().find(op.name);
  if (rule == rules().end()) {
    keep_own_keys(call, op);
  } else {
    op.name = rule->second.op;
    rule->second.translate(call, op);
  }
  return op;
}

}  // namespace tilesim
