#include "sim/ops/short_rows.hpp"

#include <algorithm>

#include "kernels/builtin/args/short_rows.h"
#include "sim/ops/riscv_workers.hpp"

namespace tilesim {
namespace {

// Beyond these, a transfer for each row costs no more than copying its values one by one does.
constexpr std::int64_t kMostColumns = 16;
constexpr std::int64_t kLongestStride = 128;
constexpr std::int64_t kFewestBatchRows = 4;
constexpr std::int64_t kMostBatchBytes = 4096;

bool keeps_rows(const Piece& piece, const DeviceTensor& to) {
  for (std::size_t i = 0; i + 1 < piece.maps.size(); ++i) {
    const DimensionMap& map = piece.maps[i];
    const bool is_whole = map.period == to.spec.shape[i] && map.period == piece.source->spec.shape[map.dimension];
    if (map.dimension != i || !is_whole || map.step != 1) return false;
  }
  return true;
}

bool lies_in_banks_of(const DeviceTensor& tensor, const DeviceTensor& to) {
  return tensor.spec.layout == Layout::RowMajor && !tensor.spec.is_sharded() && tensor.spec.memory == to.spec.memory &&
         tensor.layout.page_stride <= kLongestStride;
}

std::vector<args::ColumnSource> columns_of(const std::vector<Piece>& pieces, const TensorSpec& to) {
  std::vector<args::ColumnSource> columns(to.columns(), {args::kNoSource, 0});
  for (std::uint32_t source = 0; source < pieces.size(); ++source) {
    const DimensionMap& map = pieces[source].maps.back();
    for (std::int64_t i = 0; i < map.count; ++i) {
      columns[map.before + i] = {source, word((map.first + i % map.period * map.step) * value_bits(to.dtype) / 8)};
    }
  }
  return columns;
}

}  // namespace

bool move_short_rows(Lowering& lowering, const std::vector<Piece>& pieces, const DeviceTensor& to,
                     std::optional<std::uint64_t> fill) {
  const auto suits = [&](const Piece& piece) { return lies_in_banks_of(*piece.source, to) && keeps_rows(piece, to); };
  const std::int64_t rows = to.spec.rows(), banks = to.layout.banks;
  if (!lies_in_banks_of(to, to) || to.spec.columns() > kMostColumns || rows > INT32_MAX ||
      !std::ranges::all_of(pieces, suits)) {
    return false;
  }
  std::int64_t stride = to.layout.page_stride;
  for (const Piece& piece : pieces) stride = std::max(stride, piece.source->layout.page_stride);
  const std::int64_t batch_rows = std::min(kMostBatchBytes / stride, rows / kWorkersPerCore / lowering.chip().cores());
  const std::int64_t batch_bytes = round_up(batch_rows * stride, args::kScalarAlignment);
  const std::int64_t buffer_bytes = (1 + std::ssize(pieces)) * batch_bytes + args::kScalarAlignment;
  if (batch_rows < kFewestBatchRows || kWorkersPerCore * buffer_bytes > lowering.free_l1_bytes()) return false;

  Arguments arguments = words_of(args::ShortRowsArgs{.rows = word(rows),
                                                     .banks = word(banks),
                                                     .batch_rows = word(batch_rows),
                                                     .batch_bytes = word(batch_bytes),
                                                     .sources = word(std::ssize(pieces)),
                                                     .columns = word(to.spec.columns()),
                                                     .value_bytes = word(value_bits(to.spec.dtype) / 8),
                                                     .fill_low = static_cast<std::uint32_t>(fill.value_or(0)),
                                                     .fill_high = static_cast<std::uint32_t>(fill.value_or(0) >> 32)});
  for (const args::ColumnSource& column : columns_of(pieces, to.spec)) append_words(arguments, column);
  arguments.push_back(pages_of(to));
  for (const Piece& piece : pieces) arguments.push_back(pages_of(*piece.source));
  const std::int64_t units = ceil_div(rows, batch_rows * banks) * banks;
  lowering.launch(on_riscv_workers(lowering.chip(), "dataflow/short_rows.cpp", units, buffer_bytes, arguments));
  return true;
}

}  // namespace tilesim
