// Reductions and scans in 64 bits, as a logarithmic number of element-wise passes over slices.
#include <limits>
#include <utility>

#include "sim/ops/conform.hpp"
#include "sim/ops/moves.hpp"
#include "sim/ops/riscv.hpp"
#include "sim/program/op_meaning.hpp"

namespace tilesim {
namespace {

class Folder {
 public:
  explicit Folder(Lowering& lowering)
      : lowering_(lowering), work_(arithmetic_type({lowering.input(0).spec.dtype, lowering.output().spec.dtype})) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const std::string& name = lowering.op().name;
    if (name == "mean") work_ = DType::F64;
    if (name.ends_with("prod")) combine_with("multiply", 1, 1);
    if (name == "max") combine_with("maximum", INT64_MIN, -kInfinity);
    if (name == "min") combine_with("minimum", INT64_MAX, kInfinity);
  }

  const DeviceTensor& input() const {
    return as_spec(lowering_, lowering_.input(0), {lowering_.input(0).spec.shape, work_});
  }

  // The second half of `dim` joins the first.
  const DeviceTensor& halve(const DeviceTensor& tensor, std::size_t dim) const {
    const std::int64_t size = tensor.spec.shape[dim], half = ceil_div(size, 2);
    Shape shape = tensor.spec.shape;
    shape[dim] = half;
    const DeviceTensor &first = temporary("first", shape), &second = temporary("second", shape);
    move_part(tensor, dim, 0, 0, first);
    move_part(tensor, dim, half, size % 2, second);
    return run({combiner_}, {&first, &second}, shape);
  }

  // In each round, every value joins the one that lies twice as far before it as in the last.
  const DeviceTensor& scan(std::size_t dim) const {
    const DeviceTensor& tensor = input();
    const Shape& shape = tensor.spec.shape;
    if (shape.empty() || shape[dim] == 1) return tensor;
    const DeviceTensor& shifted = temporary("shifted", shape);
    const DeviceTensor *result = &tensor, *next = &temporary("even", shape), *spare = &temporary("odd", shape);
    for (std::int64_t distance = 1; distance < shape[dim]; distance *= 2, std::swap(next, spare)) {
      move_part(*result, dim, 0, distance, shifted);
      lowering_.run({combiner_}, {result, &shifted}, *next);
      result = next;
    }
    return *result;
  }

  const DeviceTensor& run(const Op& op, const TensorRefs& inputs, const Shape& shape) const {
    const DeviceTensor& result = temporary(op.name, shape);
    lowering_.run(op, inputs, result);
    return result;
  }

  void finish(const DeviceTensor& result) const {
    const DeviceTensor& output = lowering_.output();
    const DeviceTensor& shaped = as_spec(lowering_, result, {output.spec.shape, work_});
    lowering_.run({work_ == output.spec.dtype ? "to_layout" : "typecast"}, {&shaped}, output);
    lowering_.set_engine("riscv");
  }

 private:
  void combine_with(const char* op, std::int64_t whole_identity, double real_identity) {
    combiner_ = op;
    identity_ = is_float(work_) ? Scalar(real_identity) : whole_identity;
  }

  const DeviceTensor& temporary(const std::string& purpose, const Shape& shape) const {
    return lowering_.temporary(purpose, {shape, work_});
  }

  // Fills `to` from index `first` of `dim` on, behind `padding` values that change nothing.
  void move_part(const DeviceTensor& from, std::size_t dim, std::int64_t first, std::int64_t padding,
                 const DeviceTensor& to) const {
    Piece piece{&from};
    for (const std::int64_t size : to.spec.shape) piece.maps.push_back({piece.maps.size(), size});
    piece.maps[dim] = {.dimension = dim, .count = to.spec.shape[dim] - padding, .before = padding, .first = first};
    move_pieces(lowering_, {piece}, to, stored_bits(identity_, work_));
  }

  Lowering& lowering_;
  DType work_;
  std::string combiner_ = "add";
  Scalar identity_ = std::int64_t{0};
};

}  // namespace

void lower_reduction_on_riscv(Lowering& lowering) {
  const Op& op = lowering.op();
  const Shape& shape = lowering.input(0).spec.shape;
  if (op.name == "any" || op.name == "all") {
    return lowering.run(op, {&as_spec(lowering, lowering.input(0), {shape, DType::Bool})}, lowering.output());
  }
  const Folder folder(lowering);
  const DeviceTensor* result = &folder.input();
  const std::vector<bool> reduced = reduced_dims(op, shape.size());
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    while (reduced[dim] && result->spec.shape[dim] > 1) result = &folder.halve(*result, dim);
  }
  if (op.name == "mean") {
    const std::int64_t terms = element_count(shape) / element_count(result->spec.shape);
    result = &folder.run({.name = "divide", .attributes = {{"scalar", terms}}}, {result}, result->spec.shape);
  }
  folder.finish(*result);
}

void lower_scan_on_riscv(Lowering& lowering) {
  const Shape& shape = lowering.input(0).spec.shape;
  const std::size_t dim = dim_attribute(lowering.op(), "dim", shape.size(), std::nullopt);
  const Folder folder(lowering);
  folder.finish(folder.scan(dim));
}

}  // namespace tilesim
