// The func, tensor, memref and bufferization dialects.
#include <algorithm>
#include <limits>

#include "sim/readers/mlir/constants.hpp"
#include "sim/readers/mlir/moves.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

// Lists in which some entries stand for operands, taken in turn.
class MixedLists {
 public:
  MixedLists(const Site& site, std::size_t first_operand) : site_(site), next_(first_operand) {}

  // MLIR marks such an entry of an attribute with the lowest integer.
  Integers read(std::string_view name) {
    return fill_in(site_.integers(name), std::numeric_limits<std::int64_t>::min());
  }

  Integers fill_in(Integers values, std::int64_t marker) {
    for (std::int64_t& value : values) {
      if (value == marker) value = known_integers(site_.operand(next_++)).at(0);
    }
    return values;
  }

 private:
  const Site& site_;
  std::size_t next_;
};

Shape sized_result(const Site& site, std::size_t first_size) {
  return MixedLists(site, first_size).fill_in(site.result_type().shape.value_or(Shape()), kDynamic);
}

Value call(const Site& site) {
  Cells arguments;
  for (std::size_t i = 0; i < site.operand_count(); ++i) arguments.push_back(site.cell(i));
  const Cells results = site.frame().call(site.frame().symbol(site.attribute("callee").text()), arguments);
  if (results.size() != site.op().results.size()) {
    throw bad_input("it expects {} results, but the function returns {}", site.op().results.size(), results.size());
  }
  site.graph().set_line(site.op().line);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (site.result_type(i).kind == Type::Kind::MemRef || *results[i] == nullptr) {
      site.frame().define(site.op().results[i].id, results[i]);
    } else {
      site.set_result(i, *results[i]);
    }
  }
  return nullptr;
}

Value empty(const Site& site) { return site.graph().empty(sized_result(site, 0), site.result_dtype()); }

Value dim(const Site& site) {
  return site.graph().splat({}, DType::I64, site.operand(0)->size(known_integers(site.operand(1)).at(0)));
}

Value collapse_shape(const Site& site) {
  Shape shape;
  for (const Attribute& group : site.attribute("reassociation").list()) {
    shape.push_back(element_count(permuted(site.operand(0)->shape(), group.integers())));
  }
  return reshape(site.operand(0), shape);
}

Value extract_slice(const Site& site) {
  MixedLists lists(site, 1);
  const Integers offsets = lists.read("static_offsets"), sizes = lists.read("static_sizes");
  const Integers strides = lists.read("static_strides");
  const Value input = site.operand(0);
  Integers ends = offsets;
  for (std::int64_t d = 0; d < input->rank(); ++d) {
    if (strides[d] < 1) throw not_modelled("a stride of {} is not modelled", strides[d]);
    if (offsets[d] < 0 || sizes[d] < 0 || sizes[d] > (input->size(d) - offsets[d] - 1) / strides[d] + 1) {
      throw bad_input("the slice runs past dimension {} of {}", d, to_string(input->shape()));
    }
    if (sizes[d] > 0) ends[d] += (sizes[d] - 1) * strides[d] + 1;
  }
  // The result may drop dimensions of size 1.
  Shape shape = sizes;
  const Shape& declared = *site.result_type().shape;
  for (std::size_t d = 0; shape.size() > declared.size() && d < shape.size();) {
    const bool dropped = shape[d] == 1 && (d >= declared.size() || declared[d] != 1);
    dropped ? void(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(d))) : void(++d);
  }
  return reshape(slice(input, offsets, ends, strides), shape);
}

Value extract(const Site& site) {
  Value element = site.operand(0);
  for (std::int64_t d = 0; d < element->rank(); ++d) {
    const std::int64_t index = known_integers(site.operand(d + 1)).at(0);
    if (index < 0 || index >= element->size(d)) throw bad_input("index {} lies outside dimension {}", index, d);
    element = slice_along(element, d, index, index + 1);
  }
  return reshape(element, {});
}

Value insert(const Site& site) {
  MixedLists lists(site, 2);
  const Integers offsets = lists.read("static_offsets"), sizes = lists.read("static_sizes");
  if (lists.read("static_strides") != Integers(sizes.size(), 1)) throw not_modelled("strides are not modelled here");
  return insert_slice(site.operand(1), reshape(site.operand(0), sizes), offsets);
}

Value pad_tensor(const Site& site) {
  MixedLists lists(site, 1);
  const Integers low = lists.read("static_low"), high = lists.read("static_high");
  Integers padding;
  for (std::size_t d = 0; d < low.size(); ++d) padding.insert(padding.end(), {low[d], high[d]});
  // The body is given no coordinates, so it can only yield one value for all.
  const Cells coordinates(low.size(), std::make_shared<Value>());
  const Value fill = *site.frame().run(site.body(), coordinates).at(0);
  if (fill == nullptr) throw not_modelled("padding that depends on its coordinates is not modelled");
  site.graph().set_line(site.op().line);
  return pad(site.operand(0), padding, fill);
}

Value get_global(const Site& site) {
  const Operation& global = *site.frame().symbol(site.attribute("name").text()).op;
  if (global.attributes.find("constant") == nullptr)
    throw not_modelled("a global that is not constant is not modelled");
  return constant(site.graph(), global.attributes.at("initial_value"), site.result_type());
}

Value alias(const Site& site) {
  site.frame().define(site.op().results.at(0).id, site.cell(0));
  return nullptr;
}

}  // namespace

void add_core_translators(Translators& translators) {
  const auto first_operand = [](const Site& site) { return site.operand(0); };
  const auto copy = [](const Site& site) { return site.deliver(site.operand(0)); };
  const auto nothing = [](const Site&) -> Value { return nullptr; };
  translators.insert({
      {"func.call", call},
      {"ttcore.load_cached", call},
      {"tt.load_cached", call},
      {"tensor.empty", empty},
      {"tensor.cast", first_operand},
      {"tensor.dim", dim},
      {"tensor.splat", [](const Site& site) { return broadcast(site.operand(0), sized_result(site, 1)); }},
      {"tensor.collapse_shape", collapse_shape},
      {"tensor.expand_shape",
       [](const Site& site) { return reshape(site.operand(0), MixedLists(site, 1).read("static_output_shape")); }},
      {"tensor.reshape", [](const Site& site) { return reshape(site.operand(0), known_integers(site.operand(1))); }},
      {"tensor.concat", [](const Site& site) { return concat(site.operands(), site.integer("dim")); }},
      {"tensor.extract", extract},
      {"tensor.extract_slice", extract_slice},
      {"tensor.insert_slice", insert},
      {"tensor.pad", pad_tensor},
      {"memref.alloc", empty},
      {"memref.alloca", empty},
      {"memref.dealloc", nothing},
      {"memref.cast", alias},
      {"memref.copy", copy},
      {"memref.dim", dim},
      {"memref.get_global", get_global},
      {"bufferization.alloc_tensor",
       [](const Site& site) { return site.integers("operandSegmentSizes").at(1) > 0 ? site.operand(0) : empty(site); }},
      {"bufferization.dealloc_tensor", nothing},
      {"bufferization.materialize_in_destination", copy},
      {"bufferization.to_buffer", first_operand},
      {"bufferization.to_tensor", first_operand},
  });
}

}  // namespace tilesim::mlir
