#include "sim/check/undefined_memory.hpp"

#include <bit>

namespace tilesim {
namespace {

using abi::kFaceSide;
using abi::kTileSide;

// Values of one row of a tile that lie side by side in memory.
struct Stretch {
  ByteRange bytes;
  std::uint32_t row, first_column, bits;

  std::uint32_t columns_of(ByteRange part) const {
    const std::uint64_t first = (part.begin - bytes.begin) * 8 / bits,
                        end = ceil_div((part.end - bytes.begin) * 8, bits);
    return static_cast<std::uint32_t>(((std::uint64_t{1} << (end - first)) - 1) << (first_column + first));
  }
};

// A block float's exponents are left out.
template <class Visit>
void each_stretch(const L1Access& access, DataFormat format, const Visit& visit) {
  const std::uint32_t bits = abi::value_bits(format);
  if (access.row_bytes != 0) {
    for (std::uint32_t row = 0; row < access.rows; ++row)
      visit(Stretch{ByteRange::of(access.address + row * access.row_bytes, access.bytes), row, 0, bits});
    return;
  }
  const std::uint32_t values = access.address + (abi::is_block_float(format) ? abi::kBlockExponentBytes : 0);
  for (std::uint32_t row = 0; row < kTileSide; ++row) {
    for (const std::uint32_t column : {0U, kFaceSide}) {
      visit(Stretch{ByteRange::of(values + abi::tile_index(row, column) * bits / 8, kFaceSide * bits / 8), row, column,
                    bits});
    }
  }
}

// Whether a byte of a page belongs to one of the tensor's values, and not to padding.
bool holds_value(const DeviceTensor& tensor, std::int64_t page, std::int64_t offset) {
  const PageLayout& layout = tensor.layout;
  if (offset >= layout.page_bytes) return false;
  const std::int64_t first_column = page % layout.page_columns * layout.page_width;
  if (tensor.spec.layout == Layout::RowMajor) {
    const std::int64_t index = offset / (layout.page_bytes / layout.page_width);
    return tensor.spec.page_size != 0 ? page * layout.page_width + index < element_count(tensor.spec.shape)
                                      : first_column + index < tensor.spec.columns();
  }
  const std::int64_t exponents = layout.page_bytes % (abi::kTileValues / 2);
  if (offset < exponents) return false;
  const std::int64_t index = (offset - exponents) * abi::kTileValues / (layout.page_bytes - exponents),
                     face = index / abi::kFaceValues;
  const std::int64_t row = page / layout.page_columns % ceil_div(layout.matrix_rows, kTileSide) * kTileSide +
                           face / 2 * kFaceSide + index / kFaceSide % kFaceSide;
  return row < layout.matrix_rows && first_column + face % 2 * kFaceSide + index % kFaceSide < tensor.spec.columns();
}

}  // namespace

UndefinedMemory::UndefinedMemory(const LaunchFacts& facts, Findings& findings)
    : facts_(facts), findings_(findings), memories_(facts.memories()), defined_(facts.memories()) {
  for (MemoryId core = 0; core < facts.cores(); ++core) {
    memories_[core].assign({abi::kControlEnd, static_cast<std::uint64_t>(facts.chip.l1.bytes)}, std::nullopt);
    for (const Allocation& allocation : facts.allocations(core)) {
      if (allocation.tensor) define(core, allocation.range);
    }
  }
}

bool UndefinedMemory::look_up(MemoryId memory, ByteRange range) {
  const std::optional<ByteRange> gap = memories_[memory].gap_around(range);
  if (gap) defined_[memory] = *gap;
  return gap.has_value();
}

void UndefinedMemory::undefine(MemoryId memory, ByteRange range, const Origin& origin) {
  memories_[memory].assign(range, origin);
  defined_[memory] = {};
}

void UndefinedMemory::load(Spot spot, MemoryId core, ByteRange range) {
  memories_[core].each(range, [&](ByteRange part, const std::optional<Origin>& origin) {
    // Padding that was copied here is loaded along with its neighbours often enough.
    if (origin || part.size() < std::min<std::uint64_t>(range.size(), sizeof(std::uint32_t))) return;
    findings_.report(Rule::UndefinedLoad, spot, [&] {
      return fmt::format("loads {}, which nothing has written", facts_.name_of_bytes(core, part));
    });
  });
}

void UndefinedMemory::copy(Spot spot, MemoryId from, ByteRange source, MemoryId to, std::uint64_t target) {
  if (is_defined(from, source)) return define(to, ByteRange::of(target, source.size()));
  std::vector<std::pair<ByteRange, Origin>> parts;
  memories_[from].each(source, [&](ByteRange part, const std::optional<Origin>& origin) {
    parts.emplace_back(ByteRange::of(target + part.begin - source.begin, part.size()),
                       origin.value_or(Origin{spot, from, part}));
  });
  define(to, ByteRange::of(target, source.size()));
  for (const auto& [range, origin] : parts) undefine(to, range, origin);
}

UndefinedTile UndefinedMemory::unpack(Spot spot, const L1Access& access, DataFormat format) const {
  const MemoryId core = core_of(spot.hart());
  UndefinedTile tile;
  memories_[core].each(extent_of(access), [&](ByteRange part, const std::optional<Origin>& origin) {
    if (tile.origin.spot.pc() == 0) tile.origin = origin.value_or(Origin{spot, core, part});
  });
  each_stretch(access, format, [&](const Stretch& stretch) {
    memories_[core].each(stretch.bytes,
                         [&](ByteRange part, const auto&) { tile.mask.rows[stretch.row] |= stretch.columns_of(part); });
  });
  return tile;
}

void UndefinedMemory::pack(MemoryId core, const L1Access& access, DataFormat format, const UndefinedTile& tile) {
  each_stretch(access, format, [&](const Stretch& stretch) {
    // Runs of undefined columns; a byte that also holds a defined value counts as defined.
    for (std::uint64_t left = (tile.mask.rows[stretch.row] & stretch.columns_of(stretch.bytes)) >> stretch.first_column;
         left != 0;) {
      const int first = std::countr_zero(left), end = first + std::countr_one(left >> first);
      const ByteRange run{stretch.bytes.begin + ceil_div(first * stretch.bits, 8),
                          stretch.bytes.begin + end * stretch.bits / 8};
      if (run.begin < run.end) undefine(core, run, tile.origin);
      left = left >> end << end;
    }
  });
}

void UndefinedMemory::check_tensor(MemoryId memory, const Allocation& allocation) {
  const DeviceTensor& tensor = *allocation.tensor;
  const auto stride = static_cast<std::uint64_t>(tensor.layout.page_stride);
  memories_[memory].each(allocation.range, [&](ByteRange part, const std::optional<Origin>& origin) {
    std::optional<std::int64_t> page;
    for (std::uint64_t address = part.begin; address < part.end; ++address) {
      const std::uint64_t offset = (address - tensor.address) % stride;
      if (address == part.begin || offset == 0) page = facts_.page_at(tensor, memory, address);
      if (!page || !holds_value(tensor, *page, static_cast<std::int64_t>(offset))) continue;
      return findings_.report(Rule::UndefinedOutput, origin->spot, [&] {
        return fmt::format(
            "{} reads {}, which nothing has written, and that reaches page {} of tensor '{}'",
            facts_.name_of_spot(origin->spot),
            origin->range.size() == 0 ? "a Dst tile" : facts_.name_of_bytes(origin->memory, origin->range), *page,
            tensor.name);
      });
    }
  });
}

void UndefinedMemory::end_launch() {
  for (MemoryId memory = 0; memory < memories_.size(); ++memory) {
    for (const Allocation& allocation : facts_.allocations(memory)) {
      if (allocation.tensor) check_tensor(memory, allocation);
    }
  }
}

}  // namespace tilesim
