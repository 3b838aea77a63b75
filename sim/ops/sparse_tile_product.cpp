// Launches the product of a sparse operand's filled tiles with a dense operand.
#include <algorithm>

#include "kernels/builtin/args/sparse_levels.h"
#include "sim/ops/conform.hpp"
#include "sim/ops/matmul.hpp"
#include "sim/ops/product_dtypes.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/sparse_decode.hpp"
#include "sim/ops/sparse_product.hpp"
#include "sim/ops/window_axis.hpp"

namespace tilesim {
namespace {

using sparse::Feed;

// A page for each pixel. Every pixel is read once for each window that it is in, so a small image is moved to L1.
const DeviceTensor& image_pixels(Lowering& lowering, const SparseProduct& product) {
  TensorSpec spec{product.dense->spec.shape, dense_tile_dtype(product), Layout::RowMajor, Memory::L1};
  if (lay_out(spec, lowering.chip()).bank_bytes() > kImageBytes) spec.memory = Memory::Dram;
  return as_spec(lowering, widened(lowering, *product.dense), spec);
}

const DeviceTensor& dense_operand(Lowering& lowering, const SparseProduct& product) {
  if (product.conv) return image_pixels(lowering, product);
  const DeviceTensor& wide = widened(lowering, *product.dense);
  return as_tiles(lowering, product.dense_has_k_last == product.sparse_is_right ? wide : transposed(lowering, wide));
}

TensorSpec result_spec(const Lowering& lowering, const SparseProduct& product) {
  const TensorSpec& wanted = lowering.output().spec;
  TensorSpec spec{.shape = product.batch, .dtype = result_tile_dtype(lowering)};
  spec.shape.insert(spec.shape.end(), {product.sparse.view.rows, product.extent});
  if (product.sparse_is_right) std::iter_swap(spec.shape.end() - 2, spec.shape.end() - 1);
  if (product.conv) {
    spec.shape = wanted.shape;
    spec.collapsed = product.conv->x.outputs() % abi::kTileSide != 0;
  }
  const bool is_same = wanted.layout == Layout::Tile && wanted.shape == spec.shape && wanted.dtype == spec.dtype &&
                       wanted.collapsed == spec.collapsed;
  return is_same ? wanted : spec;
}

class TileProgram {
 public:
  TileProgram(const Lowering& lowering, const SparseProduct& product, const TilePlan& plan, const FilledTiles& tiles)
      : chip_(lowering.chip()),
        product_(product),
        plan_(plan),
        tiles_(tiles),
        fields_(plan.fields),
        settings_(product_of(lowering)) {
    fields_.transposes_right = product.sparse_is_right && !tiles.transposed;
    fields_.kept = word(tiles.kept);
    fields_.group = word(tiles.group);
    fields_.routine =
        settings_.is_integer() ? abi::sfpu_call(abi::SfpuRoutine::sign_magnitude) : block_product::kNoRoutine;
  }

  KernelProgram make(const DeviceTensor& dense, const DeviceTensor& result) {
    KernelSpec reader = builtin_kernel("dataflow/sparse_reader.cpp", KernelType::Reader, {}, reader_arguments(dense));
    KernelSpec writer = builtin_kernel("dataflow/sparse_writer.cpp", KernelType::Writer, {}, words_of(fields_));
    KernelSpec compute = builtin_kernel("compute/sparse_product.cpp", KernelType::Compute, {}, words_of(fields_));
    writer.common_runtime_args.push_back(pages_of(result));
    reader.dynamic_noc = writer.dynamic_noc = true;
    compute.compute = settings_.compute;
    const std::vector<std::int64_t> bands = cut_bands();
    std::vector<Coord> cores;
    for (std::int64_t row = 0; row < plan_.band_shares; ++row) {
      for (std::int64_t column = 0; column < plan_.line_shares; ++column) {
        const auto line = [&](std::int64_t share) { return word(ceil_div(share * fields_.extent, plan_.line_shares)); };
        const Coord core = cores.emplace_back(core_of(row, column));
        reader.runtime_args[core] = writer.runtime_args[core] = compute.runtime_args[core] = words_of(sparse::BandShare{
            word(bands[row]), word(bands[row + 1] - bands[row]), line(column), line(column + 1) - line(column)});
        append(reader.runtime_args[core], multicasts(row, column));
      }
    }
    const CoreRanges ranges = reader.cores = writer.cores = compute.cores = ranges_of(cores);
    KernelProgram program{
        .kernels = {reader, writer, compute}, .cbs = buffers(ranges, dense, result), .branches_on_data = true};
    for (std::uint32_t id = 0; id < block_product::kSemaphores; ++id)
      program.semaphores.push_back({id, ranges, id == block_product::kOne ? 1U : 0U});
    return program;
  }

 private:
  // An empty band still costs about as much as a tile.
  std::vector<std::int64_t> cut_bands() const {
    const SparseOperand& sparse = product_.sparse;
    const std::int64_t own = sparse.view.matrices * sparse.bands;
    return balanced_cuts(product_.matrices() * sparse.bands, plan_.band_shares, [&](std::int64_t band) {
      const std::int64_t tiles =
          band / own * std::ssize(sparse.filled) + sparse.filled_before(band % own * sparse.column_tiles);
      return static_cast<double>(band + tiles);
    });
  }

  Coord core_of(std::int64_t row, std::int64_t column) const {
    return {static_cast<int>(row / plan_.down * plan_.across + column % plan_.across),
            static_cast<int>(column / plan_.across * plan_.down + row % plan_.down)};
  }

  Arguments multicasts(std::int64_t row, std::int64_t column) const {
    const Coord core = core_of(row, column);
    std::vector<Coord> beside, above;
    for (std::int64_t i = column - column % plan_.across; i < plan_.line_shares && std::ssize(beside) < plan_.across;
         ++i)
      beside.push_back(core_of(row, i));
    for (std::int64_t i = row - row % plan_.down; i < plan_.band_shares && std::ssize(above) < plan_.down; ++i)
      above.push_back(core_of(i, column));
    if (fields_.feed != Feed::Resident || product_.dense_batched) above = {core};
    // Reads come down the reader's column, so each row's sender has a column of its own.
    std::ranges::rotate(beside, beside.begin() + core.y % std::ssize(beside));
    Arguments arguments = multicast_arguments(beside, core, {}, 0, chip_);
    append(arguments, multicast_arguments(above, core, {std::ssize(above)}, 0, chip_));
    return arguments;
  }

  Arguments reader_arguments(const DeviceTensor& dense) const {
    Arguments arguments = words_of(fields_);
    append(arguments, array_arguments(*tiles_.positions));
    append(arguments, array_arguments(*tiles_.coordinates));
    arguments.insert(arguments.end(), {pages_of(*tiles_.tiles), pages_of(dense)});
    if (const std::optional<ConvShape>& conv = product_.conv) {
      append_words(arguments, sparse::Windows{window_axis(conv->y), window_axis(conv->x), word(product_.extent),
                                              word(conv->channels * value_bits(dense.spec.dtype) / 8)});
    }
    return arguments;
  }

  std::vector<CbSpec> buffers(const CoreRanges& cores, const DeviceTensor& dense, const DeviceTensor& result) const {
    const DataFormat dense_format =
        is_float(dense.spec.dtype) ? carrier_format(dense.spec.dtype) : operand_format(product_.dense->spec.dtype);
    const std::int64_t dense_bytes = abi::tile_bytes(dense_format);
    std::vector buffers{
        page_buffer(cores, sparse::kSparseTiles, operand_format(product_.sparse.tensor->spec.dtype),
                    tiles_.tiles->layout.page_bytes, kSparseSlots * fields_.chunk_tiles),
        page_buffer(cores, sparse::kDenseTiles, dense_format, dense_bytes, plan_.dense_slots * fields_.panel_pages),
        page_buffer(cores, sparse::kChunks, DataFormat::RawUInt32, sparse::kChunkBytes, 2 * kSparseSlots),
        page_buffer(cores, sparse::kIndexPages, DataFormat::RawUInt32, sparse::kCursorBytes, 2),
        tile_buffer(cores, sparse::kResult, result.spec.dtype, kResultSlots * fields_.panel_width)};
    if (product_.conv)
      buffers.push_back(
          page_buffer(cores, sparse::kWindowRows, dense_format, dense_bytes, plan_.dense_slots * fields_.depth));
    return buffers;
  }

  const ChipConfig& chip_;
  const SparseProduct& product_;
  const TilePlan& plan_;
  const FilledTiles& tiles_;
  sparse::TileProduct fields_;
  Product settings_;
};

}  // namespace

void multiply_tiles(Lowering& lowering, const SparseProduct& product, const TilePlan& plan) {
  const FilledTiles tiles = filled_tiles(lowering, product.sparse, product.sparse_is_right);
  const DeviceTensor& dense = dense_operand(lowering, product);
  produce_as(lowering, result_spec(lowering, product), [&](const DeviceTensor& result) {
    lowering.launch(TileProgram(lowering, product, plan, tiles).make(dense, result));
  });
}

}  // namespace tilesim
