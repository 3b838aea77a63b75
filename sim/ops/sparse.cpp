// Lets every op take sparse inputs: matmul and conv2d multiply one as it is, and any other is first made dense.
#include <algorithm>

#include "sim/ops/conform.hpp"
#include "sim/ops/product_dtypes.hpp"
#include "sim/ops/sparse_decode.hpp"
#include "sim/ops/sparse_product.hpp"
#include "sim/program/flattened_images.hpp"
#include "sim/program/matmul_shape.hpp"

namespace tilesim {
namespace {

const std::string kPathKey = "program_config.sparse_path";

bool is_sparse(const DeviceTensor* tensor) { return tensor->sparse != nullptr; }
bool is_product(const std::string& name) { return name == "matmul" || name == "linear" || name == "conv2d"; }

// Empty if the op leaves it open.
std::string requested_path(const Op& op) {
  const std::vector<std::string> known{"tiles", "direct", "dense"};
  std::string path = op.attributes.text(kPathKey, "");
  if (op.attributes.has(kPathKey) && std::ranges::count(known, path) == 0) {
    throw bad_input("unknown {} '{}'; {}", kPathKey, path, suggest(path, known)).at(op.attributes.where(kPathKey));
  }
  return path;
}

void lower_to_dense(Lowering& lowering) {
  const DeviceTensor& sparse = lowering.input(0);
  const TensorSpec& output = lowering.output().spec;
  const bool is_ready = output.layout == Layout::Tile && output.dtype == sparse.spec.dtype && !output.collapsed;
  produce_as(lowering, is_ready ? output : TensorSpec{output.shape, sparse.spec.dtype},
             [&](const DeviceTensor& dense) { decode_to_dense(lowering, sparse, dense, ""); });
  lowering.set_engine("data movement");
}

// Runs the op again, with no sparse input but number `kept`.
void run_on_dense(Lowering& lowering, std::optional<std::size_t> kept = {}) {
  TensorRefs inputs = lowering.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_sparse(inputs[i]) || i == kept) continue;
    const DeviceTensor& dense = lowering.temporary("dense", {inputs[i]->spec.shape, inputs[i]->spec.dtype});
    decode_to_dense(lowering, *std::exchange(inputs[i], &dense), dense, "to_dense");
  }
  lowering.run(lowering.op(), inputs, lowering.output());
}

// Each operand must have one matrix, or one for each of the result's.
std::optional<SparseProduct> matmul_product(const Lowering& lowering, std::size_t which) {
  const MatmulShape shape = matmul_shape(lowering.op(), shapes_of(lowering.inputs()));
  const bool is_right = which == 1;
  const DeviceTensor &sparse = lowering.input(which), &dense = lowering.input(1 - which);
  const MatrixView view = MatrixView::of_last_two(sparse.spec.shape, is_right ? !shape.transpose_b : shape.transpose_a);
  const std::int64_t dense_matrices = MatrixView::of_last_two(dense.spec.shape).matrices;
  for (const std::int64_t matrices : {view.matrices, dense_matrices}) {
    if (matrices != 1 && matrices != shape.batches()) return std::nullopt;
  }
  return SparseProduct{.sparse = {sparse, view},
                       .sparse_is_right = is_right,
                       .dense = &dense,
                       .dense_has_k_last = is_right ? !shape.transpose_a : shape.transpose_b,
                       .dense_batched = dense_matrices > 1,
                       .extent = is_right ? shape.m : shape.n,
                       .batch = shape.batch};
}

// Each filter's weights must lie in the order of its window's pixels.
std::optional<SparseProduct> conv_product(const Lowering& lowering) {
  const Op& op = lowering.op();
  const DeviceTensor& weights = lowering.input(1);
  const std::string layout = op.attributes.text("weight_layout", "fhwc");
  if (has_flattened_images(op) || layout == "fchw" || weights.spec.encoding->is_sliced()) return std::nullopt;
  ConvShape shape = conv_shape(op, shapes_of(lowering.inputs()));
  if (shape.groups > 1) return std::nullopt;
  // A tiled image pads each line to whole tiles. Where that adds little, computing it too spares the result a
  // conversion.
  const TensorSpec& output = lowering.output().spec;
  const std::int64_t spare = round_up(shape.x.outputs(), abi::kTileSide) - shape.x.outputs();
  if (output.layout == Layout::Tile && !output.collapsed && 4 * spare <= shape.x.outputs())
    shape.x.after += spare * shape.x.stride;
  std::vector axes(4, MatrixAxis::Column);
  (layout == "hwcf" ? axes.back() : axes.front()) = MatrixAxis::Row;
  return SparseProduct{.sparse = {weights, {weights.spec.shape, axes}},
                       .sparse_is_right = true,
                       .dense = &lowering.input(0),
                       .extent = shape.output_pixels(),
                       .conv = shape};
}

struct Choice {
  std::string path = "dense";
  std::optional<TilePlan> plan;
  bool suits_matrix_unit = false;
};

Choice choose_path(const Lowering& lowering, const SparseProduct& product) {
  const SparseOperand& sparse = product.sparse;
  Choice choice{.suits_matrix_unit =
                    suits_matrix_unit(lowering.input(0).spec.dtype, lowering.input(1).spec.dtype, sparse.view.columns)};
  if (choice.suits_matrix_unit) choice.plan = plan_tile_product(lowering, product);
  const std::optional<double> direct = guess_direct_cycles(lowering.chip(), product);
  const std::string wanted = requested_path(lowering.op());
  if ((wanted == "tiles" && choice.plan) || (wanted == "direct" && direct) || wanted == "dense") {
    choice.path = wanted;
  } else if (!wanted.empty()) {
    throw not_modelled("this {} cannot take the '{}' path; leave {} out", lowering.op().name, wanted, kPathKey);
  } else if (choice.plan && (!direct || choice.plan->guessed_cycles <= *direct)) {
    choice.path = "tiles";
  } else if (direct) {
    choice.path = "direct";
  }
  return choice;
}

void lower_sparse_product(Lowering& lowering) {
  const Op& op = lowering.op();
  const std::size_t which = op.name != "conv2d" && is_sparse(lowering.inputs()[0]) ? 0 : 1;
  if (std::ranges::count_if(lowering.inputs(), is_sparse) > 1 || !is_sparse(lowering.inputs()[which]))
    return run_on_dense(lowering, which);
  const std::optional<SparseProduct> product =
      op.name == "conv2d" ? conv_product(lowering) : matmul_product(lowering, which);
  const Choice choice = product ? choose_path(lowering, *product) : Choice{};
  if (choice.path == "dense") return run_on_dense(lowering);
  lowering.set_engine(product_engine(lowering, choice.path == "tiles"));
  if (lowering.inputs().size() > 2 || op.attributes.has("activation"))
    return lower_product_in_steps(lowering, choice.suits_matrix_unit);
  note_sparsity(lowering, product->sparse, choice.path, true);
  choice.path == "tiles" ? multiply_tiles(lowering, *product, *choice.plan) : multiply_directly(lowering, *product);
}

void accept_sparse(OpDefinition& definition) {
  void (*lower_sparse)(Lowering&) = [](Lowering& lowering) { run_on_dense(lowering); };
  if (definition.name == "to_layout" || definition.name == "to_memory_config") lower_sparse = lower_to_dense;
  if (is_product(definition.name)) {
    lower_sparse = lower_sparse_product;
    definition.attributes.push_back(kPathKey);
    definition.infer = [plain = definition.infer](const Op& op, const InputSpecs& inputs) {
      requested_path(op);
      return plain(op, inputs);
    };
  }
  definition.lower = [plain = definition.lower, lower_sparse](Lowering& lowering) {
    std::ranges::any_of(lowering.inputs(), is_sparse) ? lower_sparse(lowering) : plain(lowering);
  };
  if (!definition.is_view) return;
  definition.is_view = [plain = definition.is_view](const Op& op, const TensorSpec& input, const TensorSpec& output) {
    return !input.encoding && plain(op, input, output);
  };
}

}  // namespace

void accept_sparse_inputs(OpDefinitions& ops) {
  for (OpDefinition& definition : ops) accept_sparse(definition);
  OpDefinition convert = *std::ranges::find(ops, "to_layout", &OpDefinition::name);
  for (const char* name : {"to_dense", "sparse_tensor.convert"}) {
    convert.name = name;
    ops.push_back(convert);
  }
}

}  // namespace tilesim
