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

template <class Carry>
void UndefinedTiles::spread(std::uint32_t dst, const Tiles& tiles, std::uint32_t index, const Carry& carry) {
  const auto source = tiles.find(index);
  if (source == tiles.end()) return;
  if (const TileMask mask = carry(source->second.mask); mask.any()) {
    dst_.tiles.try_emplace(dst, UndefinedTile{{}, source->second.origin}).first->second.mask |= mask;
  }
}

void UndefinedTiles::unpack(const Spot& spot, const TrapCall& call, const L1Access& access, DataFormat format) {
  const std::uint32_t index = unpacked_++;
  std::optional<UndefinedTile> tile = memory_.unpack(spot, access, format);
  if (!tile) return;
  const auto& arguments = call.arguments;
  const bool transposes = call.trap == Trap::UnpackCopy
                              ? arguments[2] & abi::kCopyTransposed
                              : call.trap == Trap::UnpackMatmul && arguments[7] != 0 && index >= arguments[5];
  if (transposes) tile->mask = tile->mask.transposed();
  unpacking_[index] = *tile;
}

void UndefinedTiles::pack(const Spot& spot, const TrapCall& call, const L1Access& access, DataFormat format) {
  const MemoryId core = core_of(spot.hart);
  const std::uint32_t dst = call.arguments[0];
  if (accumulates_) {
    if (const std::optional<UndefinedTile> before = memory_.unpack(spot, access, format))
      memory_.pack(core, access, format, *before);
  } else {
    memory_.define(core, extent_of(access));
  }
  if (committed_.empty()) return;
  const Dst& half = committed_.front();
  if (const auto tile = half.tiles.find(dst); tile != half.tiles.end())
    memory_.pack(core, access, format, tile->second);
  if (half.written & bit_of(dst)) return;
  findings_.report(Rule::DstUnwritten, spot, [&] {
    return fmt::format("{} packs Dst tile {}, which nothing has written since it was acquired; that gives zeros",
                       facts_.name_of_spot(spot), dst);
  });
}

void UndefinedTiles::returned(const Spot& spot, const TrapCall& call) {
  if (call.trap >= Trap::UnpackCopy && call.trap <= Trap::UnpackReduce) {
    Operands& operands = operands_.emplace_back(Operands{std::exchange(unpacking_, {})});
    if (call.trap == Trap::UnpackBinary && unpacked_ == 1) operands.reused = call.arguments[0] == abi::kFromDst ? 0 : 1;
    unpacked_ = 0;
  } else if (call.trap >= Trap::MathCopy && call.trap <= Trap::MathReduce) {
    compute(call, operands_.front());
    operands_.pop_front();
  } else if (call.trap == Trap::Sfpu) {
    sfpu(spot, call);
  } else if (call.trap == Trap::DstCommit) {
    committed_.push_back(std::exchange(dst_, {}));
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
void UndefinedTiles::sfpu(const Spot& spot, const TrapCall& call) {
  const auto routine = static_cast<SfpuRoutine>(call.arguments[0] & 0xff);
  const std::uint32_t dst = call.arguments[1];
  Tiles operands;
  for (std::uint32_t i = 0; i < abi::sfpu_operands(routine); ++i) {
    const std::uint32_t index = call.arguments[2 + i];
    if (index == abi::kSfpuScalar) continue;
    if (const auto tile = dst_.tiles.find(index); tile != dst_.tiles.end()) operands[i] = tile->second;
    if (!(dst_.written & bit_of(index))) operands[i] = {TileMask::all(), {spot}};
  }
  dst_.written |= bit_of(dst);
  dst_.tiles.erase(dst);
  if (may_hide_values(routine)) return;
  for (const auto& [index, tile] : operands) {
    spread(dst, operands, index,
           [&](const TileMask& mask) { return routine == SfpuRoutine::transpose ? mask.transposed() : mask; });
  }
}

}  // namespace tilesim
