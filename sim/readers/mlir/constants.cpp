#include "sim/readers/mlir/constants.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/program/value_codecs.hpp"

namespace tilesim::mlir {
namespace {

constexpr std::int64_t kMostKnownIntegers = 1024;
// A `sparse` constant is spread out on the host.
constexpr std::int64_t kMostListedElements = std::int64_t{1} << 28;

std::size_t stored_bytes(const Type& type) { return type.element == "i48" ? 6 : value_bits(type.dtype()) / 8; }

template <class T, class Convert>
std::vector<T> decode_words(const Elements& elements, Convert convert) {
  const std::size_t width = stored_bytes(*elements.type);
  std::vector<T> values(elements.bytes.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, elements.bytes.data() + i * width, width);
    values[i] = convert(word);
  }
  return values;
}

HostValues decode(const Elements& elements) {
  const DType dtype = elements.type->dtype();
  switch (dtype) {
    case DType::F64:
      return decode_words<double>(elements, [](std::uint64_t word) { return std::bit_cast<double>(word); });
    case DType::F32:
      return decode_words<float>(elements, float_of);
    case DType::Bf16:
      return decode_words<float>(elements, Bf16Codec::decode);
    case DType::F16:
      return decode_words<float>(elements, F16Codec::decode);
    default:
      const std::size_t spare = is_signed(dtype) ? 64 - 8 * stored_bytes(*elements.type) : 0;
      return decode_words<std::int64_t>(
          elements, [spare](std::uint64_t word) { return static_cast<std::int64_t>(word << spare) >> spare; });
  }
}

Scalar first_of(const HostValues& values) {
  if (const auto* integers = std::get_if<Integers>(&values)) return integers->front();
  return std::visit([](const auto& floats) { return static_cast<double>(floats.front()); }, values);
}

const Shape& static_shape(const Type& type) {
  if (!type.is_static()) throw bad_input("a constant needs a static shape, not {}", type.text);
  return *type.shape;
}

// Of `dense`, `dense_resource` or `sparse` elements, which MLIR lets have any shaped type.
TensorSpec spec_of_constant(const Type& type) {
  const DType dtype = type.dtype();
  if (is_block_float(dtype)) throw not_modelled("a constant of type {} is not modelled", type.text);
  return {static_shape(type), dtype};
}

// Every element, even of a splat.
HostValues decode_all(const Elements& elements) {
  HostValues values = decode(elements);
  const std::int64_t count = element_count(*elements.type->shape);
  std::visit([&](auto& each) { each.resize(count, each.empty() ? 0 : each.front()); }, values);
  return values;
}

// `sparse<indices, values>`: zeros, except at the listed coordinates.
SparseEntries listed_entries(const Attribute& listed, const Shape& shape) {
  const auto coordinates = std::get<Integers>(decode_all(listed.at("indices").elements()));
  SparseEntries entries{shape, {}, decode_all(listed.at("values").elements())};
  entries.indices.resize(size_of(entries.values));
  for (std::size_t i = 0; i < entries.indices.size(); ++i) {
    std::int64_t& flat = entries.indices[i];
    for (std::size_t d = 0; d < shape.size(); ++d) flat = flat * shape[d] + coordinates.at(i * shape.size() + d);
  }
  sort_entries(entries);
  return entries;
}

HostValues spread(const Attribute& listed, const Shape& shape) {
  if (element_count(shape) > kMostListedElements) {
    throw not_modelled("a sparse<...> constant of a dense type may have up to 2^28 elements, not {}", to_string(shape));
  }
  SparseEntries entries = listed_entries(listed, shape);
  entries.shape = {element_count(shape)};
  HostValues values;
  read_window(entries, {0, 1, 0, entries.shape[0]}, values);
  return values;
}

Value dense_constant(Graph& graph, const Elements& elements) {
  const Type& type = *elements.type;
  const TensorSpec spec = spec_of_constant(type);
  const std::size_t width = stored_bytes(type), all_bytes = width * element_count(spec.shape);
  if (elements.bytes.size() == width) return graph.splat(spec.shape, spec.dtype, first_of(decode(elements)));
  // An elided resource leaves only its shape, so it gets seeded data, as an argument does.
  if (elements.bytes.empty()) return graph.add({.kind = Node::Kind::Constant, .spec = spec, .type = &type});
  if (elements.bytes.size() != all_bytes) {
    throw bad_input("the resource has {} bytes, but {} needs {}", elements.bytes.size(), type.text, all_bytes);
  }
  return graph.add(
      {.kind = Node::Kind::Constant, .spec = spec, .type = &type, .elements = [=] { return decode(elements); }});
}

Value sparse_constant(Graph& graph, const Attribute& listed) {
  const Type& type = listed.at("type").type();
  return graph.add({.kind = Node::Kind::Constant,
                    .spec = spec_of_constant(type),
                    .type = &type,
                    .elements = [&listed, &type] { return spread(listed, *type.shape); },
                    .entries = [&listed, &type] { return listed_entries(listed, *type.shape); }});
}

void require_few_integers(const TensorSpec& spec) {
  if (is_float(spec.dtype) || element_count(spec.shape) > kMostKnownIntegers) {
    throw bad_input("expected a few whole numbers, not {} of {}", to_string(spec.shape), name_of(spec.dtype));
  }
}

}  // namespace

Integers decode_integers(const Elements& elements) {
  require_few_integers(spec_of_constant(*elements.type));
  return std::get<Integers>(decode_all(elements));
}

Scalar scalar_of(const Attribute& number) {
  if (const auto* real = number.get_if<double>()) return *real;
  return number.integer();
}

Value constant(Graph& graph, const Attribute& attribute, const Type& type) {
  if (const auto* elements = attribute.get_if<Elements>()) return dense_constant(graph, *elements);
  if (attribute.get_if<Attribute::Dictionary>()) return sparse_constant(graph, attribute);
  if (attribute.get_if<std::string>()) throw not_modelled("constant {:.60} is not modelled", attribute.text());
  const DType dtype = type.dtype();
  return graph.splat(static_shape(type), dtype, scalar_of(attribute));
}

Integers known_integers(Value value) {
  const std::int64_t count = element_count(value->shape());
  if (count == 0) return {};
  if (value->kind != Node::Kind::Splat && !value->elements) {
    throw not_modelled("sizes, offsets and permutations that depend on data are not modelled; make them constants");
  }
  require_few_integers(value->spec);
  if (value->elements) return std::get<Integers>(value->elements());
  if (const auto* whole = std::get_if<std::int64_t>(&value->value)) return Integers(count, *whole);
  throw bad_input("expected whole numbers, not {}", std::get<double>(value->value));
}

}  // namespace tilesim::mlir
