// Reductions and scans in 64 bits, as a logarithmic number of element-wise passes over slices.
#include <limits>

#include "sim/ops/conform.hpp"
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
    return combine(part(tensor, dim, 0, half, 0), part(tensor, dim, half, size, size % 2));
  }

  // Each value joins the one that lies `distance` before it.
  const DeviceTensor& carry(const DeviceTensor& tensor, std::size_t dim, std::int64_t distance) const {
    return combine(tensor, part(tensor, dim, 0, tensor.spec.shape[dim] - distance, distance));
  }

  const DeviceTensor& run(const Op& op, const TensorRefs& inputs, const Shape& shape) const {
    const DeviceTensor& result = lowering_.temporary(op.name, {shape, work_});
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
    identity_ = is_float(work_) ? Attributes::Value(real_identity) : whole_identity;
  }

  const DeviceTensor& combine(const DeviceTensor& a, const DeviceTensor& b) const {
    return run({combiner_}, {&a, &b}, a.spec.shape);
  }

  // From `begin` to `end` along `dim`, behind `padding` values that change nothing.
  const DeviceTensor& part(const DeviceTensor& tensor, std::size_t dim, std::int64_t begin, std::int64_t end,
                           std::int64_t padding) const {
    Shape shape = tensor.spec.shape, begins(shape.size()), ends = shape, borders(2 * shape.size());
    begins[dim] = begin;
    ends[dim] = end;
    shape[dim] = end - begin;
    const DeviceTensor& slice =
        run({.name = "slice", .attributes = {{"begins", begins}, {"ends", ends}}}, {&tensor}, shape);
    if (padding == 0) return slice;
    shape[dim] += borders[2 * dim] = padding;
    return run({.name = "pad", .attributes = {{"padding", borders}, {"value", identity_}}}, {&slice}, shape);
  }

  Lowering& lowering_;
  DType work_;
  std::string combiner_ = "add";
  Attributes::Value identity_ = std::int64_t{0};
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
  const DeviceTensor* result = &folder.input();
  for (std::int64_t distance = 1; !shape.empty() && distance < shape[dim]; distance *= 2) {
    result = &folder.carry(*result, dim, distance);
  }
  folder.finish(*result);
}

}  // namespace tilesim
