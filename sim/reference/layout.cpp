// References of the ops that only move values about or make them from nothing.
#include <algorithm>
#include <memory>

#include "sim/program/rearrangement.hpp"
#include "sim/program/sequence.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kOutside = -1;

// Values that change type on the way are held to typecast's rules.
Tolerance moved(const Operands& inputs, DType output) {
  const auto keeps_type = [&](const Operand& input) { return input.dtype() == output; };
  if (std::ranges::all_of(inputs, keeps_type)) return {.specials = Tolerance::Specials::SameBits};
  return {.flushes_denormals = true, .specials = Tolerance::Specials::NanMayBeInfinite};
}

Reference in_order(const Op&, const Operands& inputs, const TensorSpec& output) {
  const Operand input = inputs[0];
  const Tolerance tolerance = moved(inputs, output.dtype);
  if (input.spec().columns() == output.columns()) {
    return {[=](const Window& window, Expected& expected) { input.read(window, expected.values); }, tolerance};
  }
  HostValues values;
  input.read({0, input.spec().rows(), 0, input.spec().columns()}, values);
  return whole_reference(output, std::move(values), tolerance);
}

// One input of a rearrangement.
template <class T>
struct Source {
  std::vector<T> values;
  DimensionMaps maps;
  Shape strides;

  Source(const Operand& input, DimensionMaps given) : values(input.all<T>()), maps(std::move(given)) {
    const Shape shape = with_rank(input.shape(), maps.size());
    for (const DimensionMap& map : maps) {
      strides.push_back(element_count({shape.begin() + static_cast<int>(map.dimension) + 1, shape.end()}));
    }
  }

  std::int64_t offset(std::size_t dimension, std::int64_t index) const {
    const DimensionMap& map = maps[dimension];
    index -= map.before;
    if (index < 0 || index >= map.count) return kOutside;
    return (map.first + (index < map.period ? index : index % map.period) * map.step) * strides[dimension];
  }

  std::int64_t row_offset(const Shape& shape, std::int64_t row) const {
    std::int64_t total = 0;
    for (std::size_t dimension = shape.size() - 1; dimension-- > 0; row /= shape[dimension]) {
      const std::int64_t part = offset(dimension, row % shape[dimension]);
      if (part == kOutside) return kOutside;
      total += part;
    }
    return total;
  }

  void copy_into(const Shape& shape, const Window& window, T* out) const {
    const DimensionMap& across = maps.back();
    const std::int64_t begin = std::max(window.first_column, across.before);
    const std::int64_t end = std::min(window.first_column + window.columns, across.before + across.count);
    Shape offsets;
    for (std::int64_t column = begin; column < end; ++column) offsets.push_back(offset(maps.size() - 1, column));
    for (std::int64_t row = 0; row < window.rows && !offsets.empty(); ++row) {
      const std::int64_t start = row_offset(shape, window.first_row + row);
      if (start == kOutside) continue;
      std::ranges::transform(offsets, out + row * window.columns + begin - window.first_column,
                             [&](std::int64_t column) { return values[start + column]; });
    }
  }
};

// One value in the kind that holds the dtype.
HostValues one_value(Scalar value, DType dtype) {
  HostValues scratch;
  return as_kind_of(dtype, std::visit([](auto one) { return HostValues(std::vector{one}); }, value), scratch);
}

Reference rearranged(const Op& op, const Operands& inputs, const TensorSpec& output) {
  if (output.shape.empty()) return in_order(op, inputs, output);
  std::vector<Shape> shapes;
  for (const Operand& input : inputs) shapes.push_back(input.shape());
  const Rearrangement rearrangement = rearrangement_of(op, shapes);
  const auto make = [&]<class T>(const std::vector<T>& fill) {
    const auto sources = std::make_shared<std::vector<Source<T>>>();
    for (const Operand& input : inputs) sources->emplace_back(input, rearrangement.maps[sources->size()]);
    return Reference{[sources, fill, &output](const Window& window, Expected& expected) {
                       std::vector<T>& values = expected.values_as<T>();
                       values.assign(window.size(), fill.front());
                       for (const Source<T>& source : *sources) source.copy_into(output.shape, window, values.data());
                     },
                     moved(inputs, output.dtype)};
  };
  return std::visit(make, one_value(fill_value(op), output.dtype));
}

Reference embedding(const Op&, const Operands& inputs, const TensorSpec& output) {
  const auto indices = std::make_shared<const std::vector<std::int64_t>>(inputs[0].all<std::int64_t>());
  const Operand table = inputs[1];
  const auto compute = [=, row = HostValues()](const Window& window, Expected& expected) mutable {
    for (std::int64_t i = 0; i < window.rows; ++i) {
      const std::int64_t index = std::clamp<std::int64_t>((*indices)[window.first_row + i], 0, table.spec().rows() - 1);
      table.read({index, 1, window.first_column, window.columns}, row);
      const auto append = [&]<class T>(const std::vector<T>& values) {
        expected.values_as<T>().resize(window.size());
        std::ranges::copy(values, expected.values_as<T>().begin() + i * window.columns);
      };
      std::visit(append, row);
    }
  };
  return {compute, moved({table}, output.dtype)};
}

Reference full(const Op& op, const Operands&, const TensorSpec&) {
  return {[value = fill_value(op)](const Window& window, Expected& expected) {
    std::visit([&]<class T>(T one) { expected.values_as<T>().assign(window.size(), one); }, value);
  }};
}

Reference arange(const Op& op, const Operands&, const TensorSpec& output) {
  const Sequence sequence = sequence_of(op);
  const std::int64_t stride =
      element_count({output.shape.begin() + static_cast<int>(sequence.dimension) + 1, output.shape.end()});
  const auto compute = [=, &output](const Window& window, Expected& expected) {
    const auto fill = [&]<class T>(T start) {
      std::vector<T>& values = expected.values_as<T>();
      values.resize(window.size());
      for (std::int64_t i = 0; i < window.size(); ++i) {
        const std::int64_t at =
            (window.first_row + i / window.columns) * output.columns() + window.first_column + i % window.columns;
        values[i] = start + static_cast<T>(at / stride % sequence.count) * std::get<T>(sequence.step);
      }
    };
    std::visit(fill, sequence.start);
  };
  if (sequence.is_whole()) return {compute};
  // Fractions are multiplied and added in f32, or in f64 for that type.
  const double largest = std::abs(std::get<double>(sequence.start)) +
                         std::abs(std::get<double>(sequence.step)) * static_cast<double>(sequence.count);
  return {compute, {.absolute = largest * (output.dtype == DType::F64 ? 0x1p-51 : 0x1p-22), .output_ulps = 0.5}};
}

}  // namespace

void add_layout_references(References& references) {
  for (const char* name : {"to_layout", "to_memory_config", "to_dense", "sparse_tensor.convert", "reshape"})
    references[name] = in_order;
  for (const char* name : {"concat", "pad", "slice", "reverse", "repeat", "broadcast_to", "permute", "transpose"}) {
    references[name] = rearranged;
  }
  references["embedding"] = embedding;
  references["full"] = full;
  references["arange"] = arange;
}

}  // namespace tilesim
