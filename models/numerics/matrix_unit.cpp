// Plain loops over the definition, which the compiler vectorises for each target.
#include "models/numerics/matrix_unit.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/matrix_unit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

using abi::kFaceSide;
using abi::kTileSide;
using abi::tile_index;
using FaceRow = std::array<std::uint32_t, kFaceSide>;

// One phase of one instruction: sums += row * face.
HWY_NOINLINE HWY_FLATTEN int multiply_face(const std::uint32_t* HWY_RESTRICT row,
                                           const std::uint32_t* HWY_RESTRICT face, int phase,
                                           const Arithmetic arithmetic, std::uint32_t* HWY_RESTRICT sums) {
  int faults = 0;
#pragma GCC unroll 1
  for (std::size_t column = 0; column < kFaceSide; ++column) {
    const Term first = group_of_products(face + column, kFaceSide, row, phase, arithmetic);
    const Term second = group_of_products(face + kGroupProducts * kFaceSide + column, kFaceSide, row + kGroupProducts,
                                          phase, arithmetic);
    sums[column] = accumulate(first, second, sums[column], arithmetic, faults);
  }
  return faults;
}

HWY_INLINE void multiply_integer_face(const std::uint32_t* HWY_RESTRICT row, const std::uint32_t* HWY_RESTRICT face,
                                      int phase, std::uint32_t* HWY_RESTRICT sums) {
#pragma GCC unroll 1
  for (std::size_t column = 0; column < kFaceSide; ++column) {
    std::int32_t term = 0;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kFaceSide; ++k) term += integer_product(face[k * kFaceSide + column], row[k], phase);
    sums[column] = accumulate_integer(term, sums[column]);
  }
}

// A phase goes through both halves of K before the next begins.
template <class MultiplyFace>
HWY_INLINE void for_each_instruction(const TileWords& left, const TileWords& right, std::uint32_t first_row,
                                     std::uint32_t rows, int phases, TileWords& dst, MultiplyFace multiply) {
  for (int phase = 0; phase < phases; ++phase) {
    for (std::uint32_t k = 0; k < kTileSide; k += kFaceSide) {
      for (std::uint32_t column = 0; column < kTileSide; column += kFaceSide) {
        for (std::uint32_t row = first_row; row < first_row + rows; ++row) {
          multiply(&left[tile_index(row, k)], &right[tile_index(k, column)], phase, &dst[tile_index(row, column)]);
        }
      }
    }
  }
}

int multiply_floats(const TileWords& left, const TileWords& right, std::uint32_t first_row, std::uint32_t rows,
                    const Arithmetic& arithmetic, TileWords& dst) {
  int faults = 0;
  for_each_instruction(left, right, first_row, rows, arithmetic.phases, dst,
                       [&](auto* row, auto* face, int phase, auto* sums) {
                         faults += multiply_face(row, face, phase, arithmetic, sums);
                       });
  return faults;
}

HWY_FLATTEN void multiply_integers(const TileWords& left, const TileWords& right, int phases, TileWords& dst) {
  for_each_instruction(left, right, 0, kTileSide, phases, dst, multiply_integer_face);
}

HWY_FLATTEN int combine_floats(abi::BinaryOp op, const std::uint32_t* HWY_RESTRICT a,
                               const std::uint32_t* HWY_RESTRICT b, const Arithmetic arithmetic,
                               std::uint32_t* HWY_RESTRICT dst) {
  int faults = 0;
  if (op != abi::BinaryOp::Multiply) {
    const std::uint32_t flip = op == abi::BinaryOp::Subtract ? word::kSign : 0;
    for (std::size_t i = 0; i < abi::kTileValues; ++i) {
      dst[i] = accumulate(sum_of_operands(a[i], b[i] ^ flip, arithmetic), {}, dst[i], arithmetic, faults);
    }
    return faults;
  }
  for (int phase = 0; phase < arithmetic.phases; ++phase) {
    for (std::size_t i = 0; i < abi::kTileValues; ++i) {
      dst[i] = accumulate(unless_underflowed(product(a[i], b[i], phase, arithmetic), arithmetic), {}, dst[i],
                          arithmetic, faults);
    }
  }
  return faults;
}

void saturate(TileWords& tile) {
  for (std::uint32_t& value : tile) value = word::nan_as_infinity(value);
}

// Orders words as signed magnitudes.
HWY_INLINE std::int32_t rank(std::uint32_t value) {
  return static_cast<std::int32_t>(word::is_negative(value) ? value ^ ~word::kSign : value);
}

// A maximum scales by the scaler's exponent alone, and skips the rows whose scaler is zero.
void keep_highest(const std::uint32_t* HWY_RESTRICT scalers, const std::uint32_t* HWY_RESTRICT face, FaceRow& highest) {
  for (std::size_t k = 0; k < kFaceSide; ++k) {
    if (word::exponent(scalers[k]) == 0) continue;
    const std::uint32_t scale = (scalers[k] & word::kInfinity) - (word::kBias << word::kMantissaBits);
#pragma GCC unroll 1
    for (std::size_t column = 0; column < kFaceSide; ++column) {
      const std::uint32_t value = face[k * kFaceSide + column];
      const std::uint32_t scaled = value == 0 ? 0 : value + scale;
      highest[column] = rank(scaled) > rank(highest[column]) ? scaled : highest[column];
    }
  }
}

// Folds each column of a face into its result, weighing the rows by `scalers`.
int pool_face(abi::ReduceOp op, const std::uint32_t* scalers, const std::uint32_t* face, const Arithmetic& arithmetic,
              FaceRow& results) {
  if (op == abi::ReduceOp::Max) {
    keep_highest(scalers, face, results);
    return 0;
  }
  int faults = 0;
  for (int phase = 0; phase < arithmetic.phases; ++phase) {
    faults += multiply_face(scalers, face, phase, arithmetic, results.data());
  }
  return faults;
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {
namespace {

using abi::kFaceSide;
using abi::kTileSide;
using abi::tile_index;
using FaceRow = std::array<std::uint32_t, kFaceSide>;

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_integers);
HWY_EXPORT(combine_floats);
HWY_EXPORT(saturate);
HWY_EXPORT(pool_face);

constexpr std::uint32_t identity_of(abi::ReduceOp op) { return op == abi::ReduceOp::Max ? ~0u : 0; }

// The hardware pools columns only, so rows are reduced as the columns of the transposed tile.
int reduce_lines(const MathReduce& command, const TileWords& tile, const TileWords& scaler,
                 const Arithmetic& arithmetic, bool cleared, TileWords& dst) {
  const bool rows = command.dim == abi::ReduceDim::Row;
  const auto index = [rows](std::uint32_t along, std::uint32_t line) {
    return rows ? tile_index(line, along) : tile_index(along, line);
  };
  TileWords transposed;
  if (rows) transpose(tile.data(), transposed.data());
  const TileWords& columns = rows ? transposed : tile;
  int faults = 0;
  for (std::uint32_t first = 0; first < kTileSide; first += kFaceSide) {
    FaceRow results;
    for (std::uint32_t i = 0; i < kFaceSide; ++i)
      results[i] = cleared ? identity_of(command.op) : dst[index(0, first + i)];
    for (std::uint32_t along = 0; along < kTileSide; along += kFaceSide) {
      faults += HWY_DYNAMIC_DISPATCH(pool_face)(command.op, &scaler[index(along, first)],
                                                &columns[tile_index(along, first)], arithmetic, results);
    }
    for (std::uint32_t i = 0; i < kFaceSide; ++i) dst[index(0, first + i)] = results[i];
  }
  return faults;
}

// The four faces are pooled into one row, which goes back through SrcA as a column. So the scaler applies twice.
int reduce_to_scalar(abi::ReduceOp op, const TileWords& tile, const TileWords& scaler, const Arithmetic& arithmetic,
                     bool cleared, TileWords& dst) {
  FaceRow results;
  results.fill(identity_of(op));
  int faults = 0;
  for (std::uint32_t face = 0; face < abi::kTileValues; face += abi::kFaceValues) {
    faults += HWY_DYNAMIC_DISPATCH(pool_face)(op, &scaler[face], &tile[face], arithmetic, results);
  }
  std::array<std::uint32_t, abi::kFaceValues> column{};
  for (std::uint32_t i = 0; i < kFaceSide; ++i)
    column[i * kFaceSide] = word::truncated(results[i], word::kTf32MantissaBits);
  results.fill(cleared ? identity_of(op) : dst[0]);
  faults += HWY_DYNAMIC_DISPATCH(pool_face)(op, &scaler[abi::kTileValues - abi::kFaceValues], column.data(), arithmetic,
                                            results);
  dst[0] = results[0];
  return faults;
}

}  // namespace

int multiply_rows(const TileWords& left, const TileWords& right, std::uint32_t first_row, std::uint32_t rows,
                  const Arithmetic& arithmetic, TileWords& dst) {
  return HWY_DYNAMIC_DISPATCH(multiply_floats)(left, right, first_row, rows, arithmetic, dst);
}

void multiply_integer_tiles(const TileWords& left, const TileWords& right, int phases, TileWords& dst) {
  HWY_DYNAMIC_DISPATCH(multiply_integers)(left, right, phases, dst);
}

int combine_any_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                      TileWords& dst) {
  return HWY_DYNAMIC_DISPATCH(combine_floats)(op, a.data(), b.data(), arithmetic, dst.data());
}

void combine_integer_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, int phases, TileWords& dst) {
  const std::uint32_t flip = op == abi::BinaryOp::Subtract ? word::kSign : 0;
  for (std::size_t i = 0; i < abi::kTileValues; ++i) {
    if (op == abi::BinaryOp::Multiply) {
      for (int phase = 0; phase < phases; ++phase)
        dst[i] = accumulate_integer(integer_product(a[i], b[i], phase), dst[i]);
    } else {
      dst[i] = accumulate_integer(integer_value(a[i]) + integer_value(b[i] ^ flip), dst[i]);
    }
  }
}

void saturate_nans(TileWords& tile) { HWY_DYNAMIC_DISPATCH(saturate)(tile); }

void broadcast(abi::Broadcast kind, TileWords& tile) {
  if (kind == abi::Broadcast::None) return;
  if (kind == abi::Broadcast::Scalar) return tile.fill(std::uint32_t{tile[0]});
  for (std::uint32_t row = 0; row < kTileSide; ++row) {
    for (std::uint32_t column = 0; column < kTileSide; column += kFaceSide) {
      std::uint32_t* face_row = &tile[tile_index(row, column)];
      if (kind == abi::Broadcast::Column) {
        std::fill_n(face_row, kFaceSide, std::uint32_t{tile[tile_index(row, 0)]});
      } else if (row != 0) {
        std::copy_n(&tile[tile_index(0, column)], kFaceSide, face_row);
      }
    }
  }
}

int reduce_tile(const MathReduce& command, const TileWords& tile, const TileWords& scaler, const Arithmetic& arithmetic,
                bool cleared, TileWords& dst) {
  if (command.dim == abi::ReduceDim::Scalar)
    return reduce_to_scalar(command.op, tile, scaler, arithmetic, cleared, dst);
  return reduce_lines(command, tile, scaler, arithmetic, cleared, dst);
}

}  // namespace tilesim::numerics
#endif
