// The routines that move words about a tile. Those that treat each word alone are in sfpu_words.cpp.
#include "models/numerics/sfpu.hpp"

#include <algorithm>

#include "models/interface/error.hpp"
#include "models/numerics/sfpu_words.hpp"
#include "models/numerics/tile_buffer.hpp"

namespace tilesim::numerics {
namespace {

using abi::kFaceSide, abi::kFaceValues, abi::kTileSide, abi::kTileValues, abi::SfpuRoutine, abi::tile_index;

// word(row, column) for the whole tile, in storage order.
template <class Function>
void generate(std::uint32_t* tile, Function word) {
  for (std::uint32_t face = 0; face < 4; ++face) {
    const std::uint32_t top = face / 2 * kFaceSide, left = face % 2 * kFaceSide;
    for (std::uint32_t row = top; row < top + kFaceSide; ++row) {
      for (std::uint32_t column = 0; column < kFaceSide; ++column) *tile++ = word(row, left + column);
    }
  }
}

// `line` is the start of a row in a tile.
void repeat_row(const std::uint32_t* line, std::uint32_t* to) {
  for (std::uint32_t at = 0; at < kTileValues; at += kFaceSide) {
    std::copy_n(line + (at & kFaceValues), kFaceSide, to + at);
  }
}

// Applies the two-operand routine that a fold or scan names.
class Combiner {
 public:
  Combiner(std::uint32_t routine, bool round_to_bf16) : routine_(SfpuRoutine(routine)), round_(round_to_bf16) {
    if (routine >= static_cast<std::uint32_t>(SfpuRoutine::Count) || abi::sfpu_operands(routine_) != 2) {
      throw workload_fault("a fold or scan of the vector unit names routine {}, which takes no two operands", routine);
    }
  }

  void operator()(const std::uint32_t* a, const std::uint32_t* b, std::uint32_t* result, std::size_t count) const {
    map_words({routine_, {a, b, a}, result, count, {}, round_});
  }

 private:
  SfpuRoutine routine_;
  bool round_;
};

// Halves the rows pairwise until one is left, in the first row of `to`.
void fold_into_first_row(const std::uint32_t* from, std::uint32_t* to, const Combiner& combine) {
  combine(from, from + kTileValues / 2, to, kTileValues / 2);
  for (std::uint32_t* face : {to, to + kFaceValues}) {
    for (std::uint32_t half = kFaceValues / 2; half >= kFaceSide; half /= 2) combine(face, face + half, face, half);
  }
}

void scan_columns(const std::uint32_t* from, std::uint32_t* to, const Combiner& combine) {
  for (const std::uint32_t column : {0U, kFaceSide}) {
    std::copy_n(from + tile_index(0, column), kFaceSide, to + tile_index(0, column));
    for (std::uint32_t row = 1; row < kTileSide; ++row) {
      const std::uint32_t at = tile_index(row, column);
      combine(to + tile_index(row - 1, column), from + at, to + at, kFaceSide);
    }
  }
}

bool moves_words(SfpuRoutine routine) {
  using enum SfpuRoutine;
  return routine == transpose || routine == mask_padding || routine == broadcast_row || routine == broadcast_column ||
         routine == fold_rows || routine == fold_columns || routine == scan_columns || routine == iota;
}

// The result is not the operand.
void move_words(const WordRun& run) {
  const std::uint32_t* from = run.operands[0];
  const std::uint32_t p0 = run.parameters[0], p1 = run.parameters[1], p2 = run.parameters[2];
  TileWords folded;
  switch (run.routine) {
    case SfpuRoutine::transpose:
      return transpose(from, run.result);
    case SfpuRoutine::mask_padding:
      return generate(run.result, [=](auto row, auto column) {
        return row < p0 && column < p1 ? from[tile_index(row, column)] : p2;
      });
    case SfpuRoutine::broadcast_row:
      return repeat_row(from + tile_index(p0 % kTileSide, 0), run.result);
    case SfpuRoutine::broadcast_column:
      return generate(run.result, [=](auto row, auto) { return from[tile_index(row, p0 % kTileSide)]; });
    case SfpuRoutine::fold_rows:
      transpose(from, folded.data());
      fold_into_first_row(folded.data(), folded.data(), {p0, run.round_to_bf16});
      return generate(run.result, [&](auto row, auto) { return folded[tile_index(0, row)]; });
    case SfpuRoutine::fold_columns:
      fold_into_first_row(from, folded.data(), {p0, run.round_to_bf16});
      return repeat_row(folded.data(), run.result);
    case SfpuRoutine::scan_columns:
      return scan_columns(from, run.result, {p0, run.round_to_bf16});
    default:
      return generate(run.result, [=](auto row, auto column) { return p0 + row * p1 + column * p2; });
  }
}

bool visits(abi::SfpuFaces faces, std::uint32_t face) {
  using enum abi::SfpuFaces;
  return face == 0 || faces == All || (faces == TopRow && face == 1) || (faces == LeftColumn && face == 2);
}

}  // namespace

void run_sfpu(const Sfpu& command, const std::array<const std::uint32_t*, 3>& operands, std::uint32_t* result,
              bool dst_32bit) {
  WordRun run{command.routine, operands, result, kTileValues, command.parameters, !dst_32bit};
  TileWords scalar;
  for (std::uint32_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != nullptr) continue;
    const bool is_taken = i < abi::sfpu_operands(command.routine);
    if (is_taken) map_words({SfpuRoutine::fill, {result, result, result}, scalar.data(), kTileValues, run.parameters});
    run.operands[i] = is_taken ? scalar.data() : result;
  }
  const bool moves = moves_words(command.routine);
  if (!moves && command.faces == abi::SfpuFaces::All) return map_words(run);

  TileWords staged;
  run.result = staged.data();
  if (moves) {
    move_words(run);
  } else {
    map_words(run);
  }
  for (std::uint32_t face = 0; face < 4; ++face) {
    if (visits(command.faces, face))
      std::copy_n(staged.data() + face * kFaceValues, kFaceValues, result + face * kFaceValues);
  }
}

}  // namespace tilesim::numerics
