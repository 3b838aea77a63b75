#include "sim/readers/mlir/sparse.hpp"

#include "sim/program/sparse_encoding.hpp"
#include "sim/readers/mlir/arithmetic.hpp"
#include "sim/readers/mlir/translation.hpp"

namespace tilesim::mlir {
namespace {

// Complex numbers that all are one real explicitVal are just that real number.
DType sparse_dtype(const Type& type) {
  if (type.encoding->find("explicit_value") == nullptr) return type.dtype();
  return type.element == "complex<f32>" ? DType::F32 : type.element == "complex<f64>" ? DType::F64 : type.dtype();
}

// A tensor.extract_slice of a stored tensor is the same arrays, seen through a window.
Value as_slice(Value slice) {
  Node whole = *slice->inputs[0];
  SparseEncoding encoding = *whole.spec.encoding;
  const Integers begins = slice->op.attributes.integers("begins"), steps = slice->op.attributes.integers("step");
  for (std::size_t d = 0; d < begins.size(); ++d) {
    DimensionSlice& own = encoding.slices[d];
    own = {own.offset + begins[d] * own.stride, element_count({own.stride, steps[d]})};
  }
  whole.spec.shape = encoding.shape = slice->shape();
  whole.spec.encoding = std::make_shared<const SparseEncoding>(std::move(encoding));
  return slice->graph->add(std::move(whole));
}

Value convert(const Site& site) {
  const Value source = site.operand(0);
  return is_sparse(site.result_type()) ? source : cast(to_dense(source), site.result_dtype());
}

}  // namespace

bool is_sparse(const Type& type) {
  return type.encoding && type.encoding->get_if<Attribute::Dictionary>() && type.encoding->find("levels") != nullptr;
}

Value sparse_argument(Graph& graph, const std::string& name, const Type& type, const Shape& shape) {
  TensorSpec spec{shape, sparse_dtype(type)};
  apply_encoding(*type.encoding, graph.bindings, spec);
  if (!type.admits(spec.shape))
    throw bad_input("{} is {}, which cannot have shape {}", name, type.text, to_string(spec.shape));
  return graph.add({.kind = Node::Kind::Argument, .spec = spec, .name = name, .type = &type, .placed = true});
}

Value encoded(Value value, const Type& type) {
  const auto& own = value->spec.encoding;
  if (value->undefined || (own && own->text == type.encoding->at("text").text() && value->dtype() == type.dtype()))
    return value;
  const bool is_slice = !type.encoding->at("slices").list().empty();
  if (is_slice && value->is_foldable("slice") && value->inputs[0]->spec.encoding) return as_slice(value);
  if (value->kind == Node::Kind::Op || (own && own->is_sliced())) {
    throw not_modelled(
        "a sparse result is not modelled; only arguments and constants are stored sparsely, so give it a dense type");
  }
  Node node = *value;
  node.spec = {value->shape(), type.dtype()};
  node.placed = true;
  apply_encoding(*type.encoding, value->graph->bindings, node.spec);
  return value->graph->add(std::move(node));
}

Value to_dense(Value value) {
  return value->spec.encoding ? value->graph->op({.name = "to_dense"}, {value}, value->dtype()) : value;
}

void add_sparse_translators(Translators& translators) { translators["sparse_tensor.convert"] = convert; }

}  // namespace tilesim::mlir
