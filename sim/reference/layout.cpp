// References of the ops that only move values about or make them from nothing.
#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "sim/program/sequence.hpp"
#include "sim/reference/rearranged_source.hpp"
#include "sim/reference/reference.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kScatteredWindowValues = 1 << 19;

// Values that change type on the way are held to typecast's rules.
Tolerance moved(const Operands& inputs, DType output) {
  const auto keeps_type = [&](const Operand& input) { return input.dtype() == output; };
  if (std::ranges::all_of(inputs, keeps_type)) return {.specials = Tolerance::Specials::SameBits};
  return {.flushes_denormals = true, .specials = Tolerance::Specials::NanMayBeInfinite};
}

// Calls `make` with a value of the kind that holds all the values of the inputs and the output.
template <class Make>
Reference with_kind_of(const Operands& inputs, DType output, const Make& make) {
  if (!is_float(inputs[0].dtype())) return make(std::int64_t{});
  return output == DType::F64 || std::ranges::count(inputs, DType::F64, &Operand::dtype) > 0 ? make(double{})
                                                                                             : make(float{});
}

Reference in_order(const Op&, const Operands& inputs, const TensorSpec& output) {
  const Operand input = inputs[0];
  const Tolerance tolerance = moved(inputs, output.dtype);
  const std::int64_t width = input.spec().columns();
  if (width == output.columns()) {
    return {[=](const Window& window, Expected& expected) { input.read(window, expected.values); }, tolerance};
  }
  return with_kind_of(inputs, output.dtype, [&]<class T>(T) {
    const auto compute = [=, &output, part = std::vector<T>()](const Window& window, Expected& expected) mutable {
      expected.values_as<T>().resize(window.size());
      for_each_run(window, output.columns(), [&](std::int64_t first, std::int64_t count, std::int64_t place) {
        for (const auto& [start, extent] : boxes_of({input.spec().rows(), width}, first, count)) {
          input.read({start[0], extent[0], start[1], extent[1]}, part);
          std::ranges::copy(part, expected.values_as<T>().begin() + std::exchange(place, place + std::ssize(part)));
        }
      });
    };
    return Reference{compute, tolerance, long_run_window_values(output)};
  });
}

// In the kind that holds the dtype.
template <class T>
T one_value(Scalar value, DType dtype) {
  const HostValues given = repeated(value);
  HostValues scratch;
  return std::visit([](const auto& held) { return static_cast<T>(held.front()); }, as_kind_of(dtype, given, scratch));
}

// A vector is a matrix of one row.
Rearrangement as_matrices(const Op& op, const Operands& inputs) {
  Rearrangement rearrangement = rearrangement_of(op, shapes_of(inputs));
  if (rearrangement.shape.size() > 1) return rearrangement;
  rearrangement.shape = with_rank(rearrangement.shape, 2);
  for (DimensionMaps& maps : rearrangement.maps) {
    maps = {DimensionMap{}, maps.front()};
    maps.back().dimension = 1;
  }
  return rearrangement;
}

template <class T>
void rearrange(std::vector<RearrangedSource<T>>& sources, const Shape& shape, const Window& window, T* out) {
  for (Box& box : boxes_of({shape.begin(), shape.end() - 1}, window.first_row, window.rows)) {
    box.first.push_back(window.first_column);
    box.extent.push_back(window.columns);
    const Shape strides = strides_of(box.extent);
    for (RearrangedSource<T>& source : sources) source.copy_into(box, strides, out);
    out += element_count(box.extent);
  }
}

Reference rearranged(const Op& op, const Operands& inputs, const TensorSpec& output) {
  if (output.shape.empty()) return in_order(op, inputs, output);
  const Rearrangement rearrangement = as_matrices(op, inputs);
  const auto is_inner = [&](const DimensionMap& map) { return map.dimension + 2 >= rearrangement.shape.size(); };
  // Otherwise a matrix of the input is spread over many of the output, and a window should span them.
  const bool keeps_matrices = std::ranges::all_of(std::span(rearrangement.maps.front()).last(2), is_inner);
  Reference reference = with_kind_of(inputs, output.dtype, [&]<class T>(T) {
    std::vector<RearrangedSource<T>> sources;
    for (const Operand& input : inputs) sources.emplace_back(input, rearrangement.maps[sources.size()]);
    return Reference{[sources, shape = rearrangement.shape, fill = one_value<T>(fill_value(op), output.dtype)](
                         const Window& window, Expected& expected) mutable {
      expected.values_as<T>().assign(window.size(), fill);
      rearrange(sources, shape, window, expected.values_as<T>().data());
    }};
  });
  reference.tolerance = moved(inputs, output.dtype);
  if (!keeps_matrices) reference.window_values = kScatteredWindowValues;
  return reference;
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
  const std::int64_t stride = strides_of(output.shape)[sequence.dimension];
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
