#include "sim/check/undefined_tiles.hpp"

#include <algorithm>
#include <utility>

#include "kernels/abi/sfpu.h"

namespace tilesim {
namespace {

using abi::SfpuRoutine;
using abi::Trap;

std::uint64_t bit_of(std::uint32_t dst) { return std::uint64_t{1} << dst % 64; }

TileMask unchanged(const TileMask& mask) { return mask; }

// These drop or move values in ways that depend on data or parameters, and get the benefit of the doubt.
bool may_hide_values(SfpuRoutine routine) {
  using enum SfpuRoutine;
  return std::ranges::count(std::array{mask, mask_padding, where, broadcast_row, broadcast_column}, routine) > 0;
}

}  // namespace

const UndefinedTile* UndefinedTiles::Tiles::find(std::uint32_t index) const {
  for (const auto& [own, tile] : tiles_) {
    if (own == index) return &tile;
  }
  return nullptr;
}

void UndefinedTiles::Tiles::add(std::uint32_t index, const UndefinedTile& tile) {
  for (auto& [own, known] : tiles_) {
    if (own == index) return void(known.mask |= tile.mask);
  }
  tiles_.emplace_back(index, tile);
}

void UndefinedTiles::Tiles::erase(std::uint32_t index) {
  if (!empty()) std::erase_if(tiles_, [&](const auto& entry) { return entry.first == index; });
}

template <class Carry>
void UndefinedTiles::spread(std::uint32_t dst, const Tiles& tiles, std::uint32_t index, const Carry& carry) {
  const UndefinedTile* source = tiles.find(index);
  if (!source) return;
  if (const TileMask mask = carry(source->mask); mask.any()) dst_.tiles.add(dst, {mask, source->origin});
}

void UndefinedTiles::unpack(Spot spot, const TrapCall& call, const L1Access& access, DataFormat format) {
  const std::uint32_t index = unpacked_++;
  if (memory_.is_defined(core_of(spot.hart()), extent_of(access))) return;
  UndefinedTile tile = memory_.unpack(spot, access, format);
  const auto& arguments = call.arguments;
  const bool transposes = call.trap == Trap::UnpackCopy
                              ? arguments[2] & abi::kCopyTransposed
                              : call.trap == Trap::UnpackMatmul && arguments[7] != 0 && index >= arguments[5];
  if (transposes) tile.mask = tile.mask.transposed();
  unpacking_.add(index, tile);
}

void UndefinedTiles::pack(Spot spot, const TrapCall& call, const L1Access& access, DataFormat format) {
  const MemoryId core = core_of(spot.hart());
  const std::uint32_t dst = call.arguments[0];
  if (!accumulates_) {
    memory_.define(core, extent_of(access));
  } else if (!memory_.is_defined(core, extent_of(access))) {
    memory_.pack(core, access, format, memory_.unpack(spot, access, format));
  }
  if (committed_.empty()) return;
  const Dst& half = committed_.front();
  if (const UndefinedTile* tile = half.tiles.find(dst)) memory_.pack(core, access, format, *tile);
  if (half.written & bit_of(dst)) return;
  findings_.report(Rule::DstUnwritten, spot, [&] {
    return fmt::format("{} packs Dst tile {}, which nothing has written since it was acquired; that gives zeros",
                       facts_.name_of_spot(spot), dst);
  });
}

void UndefinedTiles::returned(Spot spot, const TrapCall& call) {
  if (call.trap >= Trap::UnpackCopy && call.trap <= Trap::UnpackReduce) {
    Operands& operands = operands_.emplace_back();
    std::swap(operands.tiles, unpacking_);
    if (call.trap == Trap::UnpackBinary && unpacked_ == 1) operands.reused = call.arguments[0] == abi::kFromDst ? 0 : 1;
    unpacked_ = 0;
  } else if (call.trap >= Trap::MathCopy && call.trap <= Trap::MathReduce) {
    compute(call, operands_.front());
    operands_.pop_front();
  } else if (call.trap == Trap::Sfpu) {
    sfpu(spot, call);
  } else if (call.trap == Trap::DstCommit) {
    std::swap(committed_.emplace_back(), dst_);
  } else if (call.trap == Trap::DstRelease) {
    committed_.pop_front();
  } else if (call.trap == Trap::PackAccumulate) {
    accumulates_ = call.arguments[0] != 0;
  }
}

void UndefinedTiles::compute(const TrapCall& call, const Operands& operands) {
  const std::uint32_t dst = call.arguments[0];
  const Tiles& tiles = operands.tiles;
  dst_.written |= bit_of(dst);
  if (call.trap == Trap::MathBinary) return binary(call, operands);
  if (call.trap == Trap::MathCopy) {
    dst_.tiles.erase(dst);
    return spread(dst, tiles, 0,
                  [&](const TileMask& mask) { return mask.broadcast(static_cast<abi::Broadcast>(call.arguments[1])); });
  }
  if (call.trap == Trap::MathReduce) {
    const auto dim = static_cast<abi::ReduceDim>(call.arguments[2]);
    spread(dst, tiles, 0, [&](const TileMask& mask) { return mask.reduced(dim); });
    // Kernels fill only the parts of a scaler that are read, which start with its first value.
    return spread(dst, tiles, 1,
                  [&](const TileMask& mask) { return mask.broadcast(abi::Broadcast::Scalar).reduced(dim); });
  }
  const std::uint32_t columns = call.arguments[1], rows = call.arguments[2];
  for (std::uint32_t i = 0; i < rows * columns; ++i) {
    dst_.written |= bit_of(dst + i);
    if (tiles.empty()) continue;
    spread(dst + i, tiles, i / columns, [](const TileMask& mask) { return TileMask::product(mask, {}); });
    spread(dst + i, tiles, rows + i % columns, [](const TileMask& mask) { return TileMask::product({}, mask); });
  }
}

void UndefinedTiles::binary(const TrapCall& call, const Operands& operands) {
  const std::uint32_t dst = call.arguments[0];
  const bool keeps_dst = operands.reused || call.arguments[3] != 0 ||
                         static_cast<abi::BinaryOp>(call.arguments[1]) == abi::BinaryOp::Multiply;
  if (!keeps_dst) dst_.tiles.erase(dst);
  const auto broadcast = [&](const TileMask& mask) {
    return mask.broadcast(static_cast<abi::Broadcast>(call.arguments[2]));
  };
  if (operands.reused != 0U) spread(dst, operands.tiles, 0, unchanged);
  if (operands.reused != 1U) spread(dst, operands.tiles, operands.reused ? 0 : 1, broadcast);
}

// Releasing Dst only marks it as zero, and the vector unit does not heed the marks.
void UndefinedTiles::sfpu(Spot spot, const TrapCall& call) {
  const auto routine = static_cast<SfpuRoutine>(call.arguments[0] & 0xff);
  const std::uint32_t dst = call.arguments[1];
  Tiles operands;
  for (std::uint32_t i = 0; i < abi::sfpu_operands(routine); ++i) {
    const std::uint32_t index = call.arguments[2 + i];
    if (index == abi::kSfpuScalar) continue;
    if (!(dst_.written & bit_of(index))) operands.add(i, {TileMask::all(), {spot}});
    if (const UndefinedTile* tile = dst_.tiles.find(index)) operands.add(i, *tile);
  }
  dst_.written |= bit_of(dst);
  dst_.tiles.erase(dst);
  if (operands.empty() || may_hide_values(routine)) return;
  for (std::uint32_t i = 0; i < abi::sfpu_operands(routine); ++i) {
    spread(dst, operands, i,
           [&](const TileMask& mask) { return routine == SfpuRoutine::transpose ? mask.transposed() : mask; });
  }
}

}  // namespace tilesim
