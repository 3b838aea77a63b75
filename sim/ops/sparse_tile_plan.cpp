// Chooses how the cores share a product of sparse tiles.
#include <algorithm>

#include "kernels/builtin/args/sparse_levels.h"
#include "sim/ops/product_dtypes.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/sparse_decode.hpp"
#include "sim/ops/sparse_product.hpp"

namespace tilesim {
namespace {

using sparse::Feed;

constexpr std::int64_t kSide = abi::kTileSide;
// About the wait for a chunk, and the time to ask for one pixel of a window.
constexpr double kChunkWeight = 900;
constexpr double kTapWeight = 45;

class TilePlanner {
 public:
  TilePlanner(const Lowering& lowering, const SparseProduct& product)
      : chip_(lowering.chip()),
        product_(product),
        compute_(product_of(lowering).compute),
        sparse_bytes_(tile_bytes(operand_dtype(product.sparse.tensor->spec.dtype))),
        dense_bytes_(tile_bytes(dense_tile_dtype(product))),
        result_bytes_(tile_bytes(result_tile_dtype(lowering))),
        l1_bytes_(lowering.free_l1_bytes() - (product.conv ? kImageBytes : 0) - 3 * sparse::kCursorBytes),
        bands_(product.matrices() * product.sparse.bands),
        extent_(ceil_div(product.extent, kSide)) {}

  std::optional<TilePlan> best() const {
    std::optional<TilePlan> best;
    const auto consider = [&](TilePlan plan, Feed feed) {
      if (plan.band_shares > bands_ || plan.line_shares > extent_ || !fit_buffers(plan, feed)) return;
      plan.guessed_cycles = guess_cycles(plan);
      if (!best || plan.guessed_cycles < best->guessed_cycles) best = plan;
    };
    for (std::int64_t across = 1; across <= chip_.compute_grid.x; ++across) {
      for (std::int64_t down = 1; down <= chip_.compute_grid.y; ++down) {
        const TilePlan plan{
            .band_shares = std::clamp(bands_, down, std::max(down, chip_.compute_grid.x / across * down)),
            .line_shares = std::clamp(extent_, across, std::max(across, chip_.compute_grid.y / down * across)),
            .across = across,
            .down = down};
        consider(plan, product_.conv ? Feed::Windows : Feed::Resident);
        if (!product_.conv) consider(plan, Feed::Streamed);
      }
    }
    return best;
  }

 private:
  bool fit_buffers(TilePlan& plan, Feed feed) const {
    const std::int64_t depth = product_.sparse.column_tiles, lines = ceil_div(extent_, plan.line_shares);
    const std::int64_t chunk = std::clamp<std::int64_t>(
        l1_bytes_ / (16 * std::max(sparse_bytes_, dense_bytes_)) / kSparseSlots, 1, sparse::kMostChunkTiles);
    for (std::int64_t most = std::min<std::int64_t>(lines, chip_.dst_capacity(compute_.fp32_dest_acc_en)); most > 0;
         --most) {
      const std::int64_t panels = ceil_div(lines, most), width = ceil_div(lines, panels);
      const std::int64_t pages = width * (feed == Feed::Streamed ? chunk : depth);
      const std::int64_t room = l1_bytes_ - kSparseSlots * chunk * sparse_bytes_ - kResultSlots * width * result_bytes_;
      plan.dense_slots =
          std::min<std::int64_t>(room / ((pages + (feed == Feed::Windows ? depth : 0)) * dense_bytes_), 2);
      if (plan.dense_slots < 1) continue;
      plan.fields = {.bands = word(product_.sparse.bands),
                     .depth = word(depth),
                     .extent = word(extent_),
                     .panels = word(panels),
                     .panel_width = word(width),
                     .panel_pages = word(pages),
                     .chunk_tiles = word(chunk),
                     .feed = feed,
                     .sparse_batched = product_.sparse_batched(),
                     .dense_batched = product_.dense_batched,
                     .sparse_is_right = product_.sparse_is_right};
      return true;
    }
    return false;
  }

  // For all the cores to take `bytes` each, when every `sharing` of them get the same ones.
  double transfer_cycles(const TilePlan& plan, double bytes, std::int64_t sharing) const {
    const double readers = static_cast<double>(plan.band_shares * plan.line_shares) / static_cast<double>(sharing);
    return std::max(bytes / static_cast<double>(chip_.noc.flit_bytes), bytes * readers / dram_bytes_per_cycle(chip_));
  }

  double guess_cycles(const TilePlan& plan) const {
    const sparse::TileProduct& fields = plan.fields;
    const double bands = ceil_div(bands_, plan.band_shares), lines = ceil_div(extent_, plan.line_shares);
    const double tiles =
        bands * std::ssize(product_.sparse.filled) / (product_.sparse.view.matrices * product_.sparse.bands);
    const double math = tiles * lines * static_cast<int>(compute_.math_fidelity) * chip_.math.product_cycles;
    const double waits = fields.panels * (std::min(bands, tiles) + tiles / fields.chunk_tiles) * kChunkWeight;
    const double sparse = waits + transfer_cycles(plan, tiles * fields.panels * sparse_bytes_, plan.across);
    const double results = transfer_cycles(plan, bands * lines * result_bytes_, 1);
    if (fields.feed == Feed::Streamed)
      return std::max(math, sparse + results + transfer_cycles(plan, tiles * lines * dense_bytes_, 1));
    const double loads = product_.dense_batched ? ceil_div(static_cast<std::int64_t>(bands), fields.bands) : 1;
    const bool is_shared = fields.feed == Feed::Resident && !product_.dense_batched;
    double panels = transfer_cycles(plan, loads * lines * fields.depth * dense_bytes_, is_shared ? plan.down : 1);
    if (product_.conv) panels += lines * kSide * product_.conv->y.taps * product_.conv->x.taps * kTapWeight;
    return panels + std::max({math, sparse, results});
  }

  const ChipConfig& chip_;
  const SparseProduct& product_;
  ComputeConfig compute_;
  std::int64_t sparse_bytes_, dense_bytes_, result_bytes_;  // of a tile
  std::int64_t l1_bytes_;
  std::int64_t bands_;  // of all the result's matrices
  std::int64_t extent_;
};

}  // namespace

DType dense_tile_dtype(const SparseProduct& product) {
  const DType dtype = operand_dtype(product.dense->spec.dtype);
  // A block float has no rows to gather, and is transposed as bf16.
  const bool is_rearranged = product.conv || product.dense_has_k_last != product.sparse_is_right;
  return is_block_float(dtype) && is_rearranged ? DType::Bf16 : dtype;
}

// The padding that shares a block float's exponents would have to be cleared first.
DType result_tile_dtype(const Lowering& lowering) {
  return is_block_float(packed_dtype(lowering)) ? DType::F32 : packed_dtype(lowering);
}

std::optional<TilePlan> plan_tile_product(const Lowering& lowering, const SparseProduct& product) {
  if (product.conv &&
      product.conv->channels * value_bits(dense_tile_dtype(product)) / 8 % lowering.chip().dram.read_alignment != 0) {
    return std::nullopt;
  }
  std::optional<TilePlan> plan = TilePlanner(lowering, product).best();
  if (plan) plan->guessed_cycles += guess_decode_cycles(lowering.chip(), product.sparse, product.sparse_is_right);
  return plan;
}

}  // namespace tilesim
