// linalg's named ops. Each takes its destination last, and products add to what that holds.
#include <algorithm>

#include "sim/readers/mlir/affine_map.hpp"
#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

Value destination(const Site& site) { return site.operand(site.operand_count() - 1); }

Value input(const Site& site, std::size_t index) {
  const Attribute* kind = site.find("cast");
  const bool is_unsigned = kind != nullptr && kind->text().find("cast_unsigned") != std::string::npos;
  return is_unsigned ? as_unsigned(site.operand(index)) : site.operand(index);
}

// The two factors of a product, less their zero points if it is quantized.
std::pair<Value, Value> factors(const Site& site) {
  Value left = input(site, 0), right = input(site, 1);
  const bool quantized = site.operand_count() == 5;
  prepare_factors(left, right, quantized ? site.operand(2) : nullptr, quantized ? site.operand(3) : nullptr,
                  destination(site)->dtype());
  return {left, right};
}

// `formula` has a letter for each dimension of the operands and the result: "mk,kn,mn".
Value product(const Site& site, std::string_view formula) {
  std::vector<Integers> labels(1);
  for (const char letter : formula) letter == ',' ? void(labels.emplace_back()) : labels.back().push_back(letter);
  if (const Attribute* maps = site.find("indexing_maps")) labels = loops_of_operands(*maps);
  const auto [left, right] = factors(site);
  const Value sum = contract({left, labels.at(0)}, {right, labels.at(1)}, labels.at(2), destination(site)->dtype());
  return site.deliver(accumulate(sum, destination(site)));
}

// The letters of each operand's dimensions. g counts groups, c channels in a group, and f filters in a group.
struct ConvLayout {
  const char* name;
  std::string input, filter, output;
};

const std::initializer_list<ConvLayout> kConvolutions{
    {"conv_1d", "w", "w", "w"},
    {"conv_1d_nwc_wcf", "nwc", "wcf", "nwf"},
    {"conv_1d_ncw_fcw", "ncw", "fcw", "nfw"},
    {"conv_2d", "hw", "hw", "hw"},
    {"conv_2d_nhwc_hwcf", "nhwc", "hwcf", "nhwf"},
    {"conv_2d_nhwc_fhwc", "nhwc", "fhwc", "nhwf"},
    {"conv_2d_nchw_fchw", "nchw", "fchw", "nfhw"},
    {"conv_2d_nhwgc_gfhwc", "nhwgc", "gfhwc", "nhwgf"},
    {"conv_2d_ngchw_gfchw", "ngchw", "gfchw", "ngfhw"},
    {"conv_2d_ngchw_fgchw", "ngchw", "fgchw", "ngfhw"},
    {"depthwise_conv_1d_nwc_wc", "nwg", "wg", "nwg"},
    {"depthwise_conv_1d_nwc_wcm", "nwg", "wgf", "nwgf"},
    {"depthwise_conv_1d_ncw_cw", "ngw", "gw", "ngw"},
    {"depthwise_conv_2d_nhwc_hwc", "nhwg", "hwg", "nhwg"},
    {"depthwise_conv_2d_nhwc_hwcm", "nhwg", "hwgf", "nhwgf"},
    {"depthwise_conv_2d_nchw_chw", "nghw", "ghw", "nghw"},
};

std::int64_t size_of(Value value, const std::string& letters, char letter) {
  const std::size_t dim = letters.find(letter);
  return dim == std::string::npos ? 1 : value->size(static_cast<std::int64_t>(dim));
}

// Height and width; a 1-D op has only the second.
Integers window_steps(const Site& site, std::string_view name) {
  Integers steps = site.integers(name, Integers{1, 1});
  if (steps.size() == 1) steps.insert(steps.begin(), 1);
  return steps;
}

// The destination decides how many windows there are, and may leave the end of the input unread.
Value crop(Value nhwc, Value result, const std::string& letters) {
  for (const auto& [dim, letter] : {std::pair{1, 'h'}, {2, 'w'}}) {
    const std::int64_t size = size_of(result, letters, letter);
    if (size > nhwc->size(dim)) {
      throw bad_input("the input has room for {} windows along {}, but the destination has {}", nhwc->size(dim), letter,
                      size);
    }
    nhwc = slice_along(nhwc, dim, 0, size);
  }
  return nhwc;
}

// An NHWC result in the destination's layout.
Value from_nhwc(Value nhwc, Value result, const std::string& letters) {
  std::string present;
  Shape shape;
  for (const char letter : std::string_view("nhwgf")) {
    if (letters.find(letter) == std::string::npos) continue;
    present += letter;
    shape.push_back(size_of(result, letters, letter));
  }
  std::vector<std::string> groups;
  for (const char letter : letters) groups.emplace_back(1, letter);
  return rearrange(reshape(crop(nhwc, result, letters), shape), present, groups);
}

Value convolution(const Site& site, const ConvLayout& layout) {
  auto [image, filter] = factors(site);
  Attributes attributes{{"stride", window_steps(site, "strides")},
                        {"dilation", window_steps(site, "dilations")},
                        {"groups", size_of(image, layout.input, 'g')},
                        {"weight_layout", std::string("hwcf")}};
  // A constant filter is laid out beforehand; any other is transposed on the chip.
  if ((filter->kind == Node::Kind::Constant || filter->spec.encoding) &&
      (layout.filter == "fhwc" || layout.filter == "fchw")) {
    attributes.set("weight_layout", layout.filter);
  } else {
    filter = rearrange(filter, layout.filter, {"h", "w", "c", "gf"});
  }
  const Value result = destination(site);
  const Value sum = site.graph().op({.name = "conv2d", .attributes = attributes},
                                    {rearrange(image, layout.input, {"n", "h", "w", "gc"}), filter}, result->dtype());
  return site.deliver(accumulate(from_nhwc(sum, result, layout.output), result));
}

// The second operand only gives the window's shape.
Value pooling(const Site& site, const std::string& letters, bool is_max) {
  const Value result = destination(site);
  const Value image = cast(rearrange(site.operand(0), letters, {"n", "h", "w", "f"}), result->dtype());
  const Shape& window = site.operand(1)->shape();
  Attributes attributes{{"stride", window_steps(site, "strides")}, {"dilation", window_steps(site, "dilations")}};
  if (is_max) {
    attributes.set("kernel_size", window);
    const Value largest = site.graph().op({.name = "max_pool2d", .attributes = attributes}, {image}, result->dtype());
    return site.deliver(elementwise("maximum", {from_nhwc(largest, result, letters), result}));
  }
  attributes.set("groups", image->size(3));
  const Value ones =
      site.graph().splat({image->size(3), window.at(0), window.at(1), 1}, result->dtype(), std::int64_t{1});
  const Value sum = site.graph().op({.name = "conv2d", .attributes = attributes}, {image, ones}, result->dtype());
  return site.deliver(accumulate(from_nhwc(sum, result, letters), result));
}

// Both fill and copy.
Value overwrite(const Site& site) {
  const Value result = destination(site);
  return site.deliver(broadcast(cast(input(site, 0), result->dtype()), result->shape()));
}

Value add_dimensions(const Site& site) {
  Shape shape = destination(site)->shape();
  for (const std::int64_t dim : site.integers("dimensions")) shape.at(dim) = 1;
  return site.deliver(broadcast(reshape(site.operand(0), shape), destination(site)->shape()));
}

Value named_elementwise(const Site& site, const std::string& name) {
  Values inputs = site.operands();
  inputs.pop_back();
  if (name == "divide" && !is_float(inputs.at(0)->dtype())) throw not_modelled("integer division is not modelled");
  return site.deliver(elementwise(name, inputs));
}

}  // namespace

void add_linalg_translators(Translators& translators) {
  using Table = std::initializer_list<std::pair<std::string, const char*>>;
  for (const auto& [name, formula] : Table{{"matmul", "mk,kn,mn"},
                                           {"quantized_matmul", "mk,kn,mn"},
                                           {"batch_matmul", "bmk,bkn,bmn"},
                                           {"quantized_batch_matmul", "bmk,bkn,bmn"},
                                           {"batch_reduce_matmul", "bmk,bkn,mn"},
                                           {"matvec", "mk,k,m"},
                                           {"vecmat", "k,kn,n"},
                                           {"batch_matvec", "bmk,bk,bm"},
                                           {"batch_vecmat", "bk,bkn,bn"},
                                           {"dot", "k,k,"},
                                           {"contract", ""}}) {
    translators["linalg." + name] = [formula = formula](const Site& site) { return product(site, formula); };
  }
  for (const ConvLayout& layout : kConvolutions) {
    const Translator translator = [&layout](const Site& site) { return convolution(site, layout); };
    translators[fmt::format("linalg.{}", layout.name)] = translators[fmt::format("linalg.{}_q", layout.name)] =
        translator;
  }
  for (const auto& [name, letters] : Table{{"nhwc", "nhwf"}, {"nchw", "nfhw"}}) {
    translators["linalg.pooling_" + name + "_max"] = [letters = letters](const Site& site) {
      return pooling(site, letters, true);
    };
    translators["linalg.pooling_" + name + "_sum"] = [letters = letters](const Site& site) {
      return pooling(site, letters, false);
    };
  }
  for (const auto& [from, to] :
       Table{{"add", "add"},     {"sub", "subtract"}, {"mul", "multiply"},  {"div", "divide"},
             {"max", "maximum"}, {"min", "minimum"},  {"powf", "pow"},      {"select", "where"},
             {"abs", "abs"},     {"ceil", "ceil"},    {"floor", "floor"},   {"negf", "neg"},
             {"exp", "exp"},     {"log", "log"},      {"sqrt", "sqrt"},     {"rsqrt", "rsqrt"},
             {"tanh", "tanh"},   {"erf", "erf"},      {"square", "square"}, {"reciprocal", "reciprocal"}}) {
    translators["linalg." + from] = [to = to](const Site& site) { return named_elementwise(site, to); };
  }
  translators["linalg.fill"] = translators["linalg.copy"] = overwrite;
  translators["linalg.broadcast"] = add_dimensions;
  translators["linalg.transpose"] = [](const Site& site) {
    return site.deliver(permute(site.operand(0), site.integers("permutation")));
  };
  translators["linalg.softmax"] = [](const Site& site) {
    const Op softmax{.name = "softmax", .attributes = {{"dim", site.integer("dimension")}}};
    return site.deliver(site.graph().op(softmax, {site.operand(0)}, site.operand(0)->dtype()));
  };
}

}  // namespace tilesim::mlir
