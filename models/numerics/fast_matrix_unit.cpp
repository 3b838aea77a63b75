// A group's highest exponent is found in bytes, four groups to a lane. Its products are then summed onto a
// rounding_offset(), so that each fused multiply-add aligns one product.
#include "models/numerics/fast_matrix_unit.hpp"

#include <vector>

#include "models/numerics/matrix_unit.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/fast_matrix_unit.cpp"
#include <hwy/foreach_target.h>

#include "models/numerics/fast_accumulate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON  // those that fuse multiply-adds

using abi::kFaceSide;
using abi::kTileSide;
using abi::tile_index;

constexpr hn::Repartition<std::uint8_t, decltype(kWords)> kBytes;
using Bytes = hn::Vec<decltype(kBytes)>;

constexpr std::uint32_t kGroups = kTileSide / kGroupProducts;
constexpr std::uint32_t kBlockRows = 4;  // worked on together, to hide the instructions' latency

// The bits of a word that a multiplier takes in its first phase, and in both.
struct SliceMasks {
  std::uint32_t high;
  std::uint32_t both;
};
constexpr SliceMasks kSrcASlices{word::truncated(~0u, 4), word::truncated(~0u, 9)};
constexpr SliceMasks kSrcBSlices{word::truncated(~0u, 6), word::truncated(~0u, 10)};

HWY_INLINE Floats slice(Words words, SliceMasks masks, bool low) {
  const Floats high = as_floats(hn::And(words, words_of(masks.high)));
  return low ? hn::Sub(as_floats(hn::And(words, words_of(masks.both))), high) : high;
}

HWY_INLINE Floats load_floats(const std::uint32_t* words) { return as_floats(hn::Load(kWords, words)); }
HWY_INLINE void store_floats(Floats floats, std::uint32_t* words) { hn::Store(as_words(floats), kWords, words); }

struct PreparedOperand {
  const TileWords* words = nullptr;
  bool is_moderate = false;
  TileWords slices[2];
  // A byte for each of the four groups along K. Left: [row][product], how far below the highest allowed exponent.
  // Right: [product][column], raised so that less a left byte it is the product's exponent. Zeros give zero.
  alignas(64) std::uint32_t exponents[kTileSide * kGroupProducts];
};

template <bool kBreaksTies>
HWY_INLINE void prepare_slices(const TileWords& words, SliceMasks masks, bool needs_low, PreparedOperand& operand) {
  Words largest = words_of(0);
  for (std::uint32_t i = 0; i < abi::kTileValues; i += kLanes) {
    const Words values = hn::Load(kWords, &words[i]);
    largest = hn::Max(largest, hn::Add(values, values));
    const auto store = [&](bool low) {
      const Floats factor = slice(values, masks, low);
      store_floats(kBreaksTies ? breaking_ties(factor) : factor, &operand.slices[low][i]);
    };
    store(false);
    if (needs_low) store(true);
  }
  operand.words = &words;
  operand.is_moderate = hn::GetLane(hn::MaxOfLanes(kWords, largest)) >> 24 <= kHighestOperandExponent;
}

// The exponents of four vectors of words, in the four bytes of each lane.
template <class D, class IndexOf>
HWY_INLINE auto exponent_bytes(D d, const TileWords& words, IndexOf index_of_group) {
  const auto field = [&](std::uint32_t group) {
    return hn::And(hn::Load(d, &words[index_of_group(group)]), hn::Set(d, word::kInfinity));
  };
  const auto packed = hn::Or(hn::Or(hn::ShiftRight<23>(field(0)), hn::ShiftRight<15>(field(1))),
                             hn::Or(hn::ShiftRight<7>(field(2)), hn::ShiftLeft<1>(field(3))));
  return hn::BitCast(hn::Repartition<std::uint8_t, D>(), packed);
}

void prepare_left(const TileWords& words, int phases, PreparedOperand& operand) {
  prepare_slices<true>(words, kSrcBSlices, phases > 2, operand);
  constexpr hn::CappedTag<std::uint32_t, kGroupProducts> kGroup;
  constexpr hn::Repartition<std::uint8_t, decltype(kGroup)> kGroupBytes;
  for (std::uint32_t row = 0; row < kTileSide; ++row) {
    for (std::uint32_t i = 0; i < kGroupProducts; i += hn::MaxLanes(kGroup)) {
      const auto bytes = exponent_bytes(
          kGroup, words, [&](std::uint32_t group) { return tile_index(row, group * kGroupProducts) + i; });
      const auto of_zeros = hn::VecFromMask(kGroupBytes, hn::Eq(bytes, hn::Zero(kGroupBytes)));
      const auto below = hn::Or(hn::Sub(hn::Set(kGroupBytes, kHighestOperandExponent), bytes), of_zeros);
      hn::Store(hn::BitCast(kGroup, below), kGroup, &operand.exponents[row * kGroupProducts + i]);
    }
  }
}

void prepare_right(const TileWords& words, int phases, PreparedOperand& operand) {
  prepare_slices<false>(words, kSrcASlices, phases > 1, operand);
  for (std::uint32_t i = 0; i < kGroupProducts; ++i) {
    for (std::uint32_t column = 0; column < kTileSide; column += kLanes) {
      const Bytes bytes = exponent_bytes(kWords, words, [&](std::uint32_t group) {
        return tile_index(group * kGroupProducts, column) + i * kFaceSide;
      });
      const Bytes raised = hn::IfThenZeroElse(hn::Eq(bytes, hn::Zero(kBytes)),
                                              hn::Add(bytes, hn::Set(kBytes, kHighestOperandExponent - word::kBias)));
      hn::Store(hn::BitCast(kWords, raised), kWords, &operand.exponents[i * kTileSide + column]);
    }
  }
}

// 2^(each group's highest exponent), for a block of rows.
struct GroupPowers {
  alignas(64) std::uint32_t of[kGroups][kBlockRows][kTileSide];
};

enum class Block : std::uint8_t { Moderate, Extreme, AllZero };

HWY_INLINE Block find_group_powers(const PreparedOperand& left, const PreparedOperand& right, std::uint32_t first_row,
                                   const std::uint32_t* dst, std::uint8_t floor, GroupPowers& powers) {
  Bytes lowest_less_one = hn::Set(kBytes, 0xff);
  ExponentRange dst_range;
  const std::uint32_t* left_exponents = &left.exponents[first_row * kGroupProducts];
  for (std::uint32_t column = 0; column < kTileSide; column += kLanes) {
#pragma GCC unroll 4
    for (std::uint32_t row = 0; row < kBlockRows; ++row) {
      Bytes highest = hn::Zero(kBytes);
#pragma GCC unroll 8
      for (std::uint32_t i = 0; i < kGroupProducts; ++i) {
        const Bytes raised = hn::BitCast(kBytes, hn::Load(kWords, &right.exponents[i * kTileSide + column]));
        const Bytes exponents =
            hn::SaturatedSub(raised, hn::BitCast(kBytes, words_of(left_exponents[row * kGroupProducts + i])));
        highest = i == 0 ? exponents : hn::Max(highest, exponents);
      }
      lowest_less_one = hn::Min(lowest_less_one, hn::Sub(highest, hn::Set(kBytes, 1)));
      dst_range.include(hn::Load(kWords, dst + tile_index(row, column)));
      const Words packed = hn::BitCast(kWords, hn::Max(highest, hn::Set(kBytes, floor)));
      const Words field = words_of(word::kInfinity);
      hn::Store(hn::And(hn::ShiftLeft<23>(packed), field), kWords, &powers.of[0][row][column]);
      hn::Store(hn::And(hn::ShiftLeft<15>(packed), field), kWords, &powers.of[1][row][column]);
      hn::Store(hn::And(hn::ShiftLeft<7>(packed), field), kWords, &powers.of[2][row][column]);
      hn::Store(hn::And(hn::ShiftRight<1>(packed), field), kWords, &powers.of[3][row][column]);
    }
  }
  const bool terms_moderate = hn::AllFalse(kBytes, hn::Lt(lowest_less_one, hn::Set(kBytes, kLowestTermExponent - 1)));
  if (!terms_moderate || !dst_range.is_within(floor, kHighestDstExponent)) return Block::Extreme;
  return hn::AllTrue(kBytes, hn::Eq(lowest_less_one, hn::Set(kBytes, 0xff))) ? Block::AllZero : Block::Moderate;
}

// One instruction's worth: a block of rows of a left face times a vector of columns of a right one.
template <class Dst>
HWY_INLINE void multiply_faces(const Dst& unit, const std::uint32_t* left, const std::uint32_t* right,
                               const std::uint32_t (*powers)[kBlockRows][kTileSide], std::uint32_t column, int shift,
                               std::uint32_t* dst) {
  Floats terms[2][kBlockRows];
  const auto power = [&](std::uint32_t group, std::uint32_t row) {
    return hn::Load(kWords, &powers[group][row][column]);
  };
#pragma GCC unroll 8
  for (std::uint32_t i = 0; i < 2 * kBlockRows; ++i) {
    terms[i / kBlockRows][i % kBlockRows] = rounding_offset(power(i / kBlockRows, i % kBlockRows), shift);
  }
#pragma GCC unroll 16
  for (std::uint32_t step = 0; step < kFaceSide; ++step) {
    const std::uint32_t group = step % 2;
    const std::uint32_t k = group * kGroupProducts + step / 2;
    const Floats factors = load_floats(right + k * kFaceSide);
#pragma GCC unroll 4
    for (std::uint32_t row = 0; row < kBlockRows; ++row) {
      terms[group][row] =
          hn::MulAdd(hn::Set(kFloats, std::bit_cast<float>(left[row * kFaceSide + k])), factors, terms[group][row]);
    }
  }
#pragma GCC unroll 4
  for (std::uint32_t row = 0; row < kBlockRows; ++row) {
    const auto term = [&](std::uint32_t group) {
      return hn::Sub(terms[group][row], rounding_offset(power(group, row), shift));
    };
    const Words term_power = hn::Sub(hn::Max(power(0, row), power(1, row)), exponent_field(shift));
    std::uint32_t* sums = dst + row * kFaceSide;
    store_floats(unit.accumulate(load_floats(sums), term_power, term(0), term(1)), sums);
  }
}

template <class Dst>
void multiply_prepared(const PreparedOperand& left, const PreparedOperand& right, const Arithmetic& arithmetic,
                       TileWords& dst) {
  const Dst unit(arithmetic);
  const auto floor = static_cast<std::uint8_t>(higher(kFloorExponent, arithmetic.zero_exponent));
  for (std::uint32_t row = 0; row < kTileSide; row += kBlockRows) {
    GroupPowers powers;
    std::uint32_t* sums = &dst[tile_index(row, 0)];
    const Block block = left.is_moderate && right.is_moderate ? find_group_powers(left, right, row, sums, floor, powers)
                                                              : Block::Extreme;
    if (block == Block::Extreme) multiply_rows(*left.words, *right.words, row, kBlockRows, arithmetic, dst);
    if (block != Block::Moderate) continue;
    for (int phase = 0; phase < arithmetic.phases; ++phase) {
      const std::uint32_t* left_rows = &left.slices[takes_low_b(phase)][tile_index(row, 0)];
      const std::uint32_t* right_slices = right.slices[takes_low_a(phase)].data();
#pragma GCC unroll 1
      for (std::uint32_t k = 0; k < kTileSide; k += kFaceSide) {
#pragma GCC unroll 1
        for (std::uint32_t column = 0; column < kTileSide; column += kLanes) {
          multiply_faces(unit, left_rows + tile_index(0, k), right_slices + tile_index(k, column),
                         &powers.of[k / kGroupProducts], column, phase_shift(phase), sums + tile_index(0, column));
        }
      }
    }
  }
}

bool is_f16_dst(const Arithmetic& arithmetic) { return arithmetic.mantissa_bits == word::kTf32MantissaBits; }
bool is_wide_dst(const Arithmetic& arithmetic) { return arithmetic.mantissa_bits == word::kMantissaBits; }

bool try_multiply(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
                  std::span<const TileBuffer> dst) {
  if (is_f16_dst(arithmetic)) return false;
  thread_local std::vector<PreparedOperand> scratch;
  if (scratch.size() <= right.size()) scratch.resize(right.size() + 1);
  PreparedOperand& left_operand = scratch[0];
  const std::span<PreparedOperand> right_operands(&scratch[1], right.size());
  const auto multiply = is_wide_dst(arithmetic) ? multiply_prepared<WideDst> : multiply_prepared<Bf16Dst>;
  for (std::size_t row = 0; row < left.size(); ++row) {
    prepare_left(*left[row].words, arithmetic.phases, left_operand);
    for (std::size_t column = 0; column < right.size(); ++column) {
      if (row == 0) prepare_right(*right[column].words, arithmetic.phases, right_operands[column]);
      multiply(left_operand, right_operands[column], arithmetic, *dst[row * right.size() + column]);
    }
  }
  return true;
}

HWY_INLINE Words power_of(Words words) { return hn::And(words, words_of(word::kInfinity)); }

template <class Dst>
void add_moderate(const TileWords& a, const TileWords& b, float b_sign, const Arithmetic& arithmetic, TileWords& dst) {
  const Dst unit(arithmetic);
  const Floats a_factor = breaking_ties(hn::Set(kFloats, 1.0f));
  const Floats b_factor = breaking_ties(hn::Set(kFloats, b_sign));
  for (std::uint32_t i = 0; i < abi::kTileValues; i += kLanes) {
    const Words first = hn::Load(kWords, &a[i]);
    const Words second = hn::Load(kWords, &b[i]);
    const Words power = hn::Max(hn::Max(power_of(first), power_of(second)), exponent_field(kFloorExponent));
    const Floats offset = rounding_offset(power, 0);
    const Floats sum = hn::MulAdd(as_floats(second), b_factor, hn::MulAdd(as_floats(first), a_factor, offset));
    store_floats(unit.accumulate(load_floats(&dst[i]), power, hn::Sub(sum, offset)), &dst[i]);
  }
}

template <class Dst>
void multiply_moderate(const TileWords& a, const TileWords& b, const Arithmetic& arithmetic, TileWords& dst) {
  const Dst unit(arithmetic);
  for (int phase = 0; phase < arithmetic.phases; ++phase) {
    for (std::uint32_t i = 0; i < abi::kTileValues; i += kLanes) {
      const Words first = hn::Load(kWords, &a[i]);
      const Words second = hn::Load(kWords, &b[i]);
      const Words exact_power = as_words(hn::Mul(as_floats(power_of(first)), as_floats(power_of(second))));
      const Words power =
          hn::Sub(hn::Max(exact_power, exponent_field(kFloorExponent)), exponent_field(phase_shift(phase)));
      const Floats term =
          hn::Mul(slice(first, kSrcASlices, takes_low_a(phase)), slice(second, kSrcBSlices, takes_low_b(phase)));
      store_floats(unit.accumulate(load_floats(&dst[i]), power, term), &dst[i]);
    }
  }
}

bool is_within(const TileWords& tile, std::uint32_t lowest, std::uint32_t highest) {
  ExponentRange range;
  for (std::uint32_t i = 0; i < abi::kTileValues; i += kLanes) range.include(hn::Load(kWords, &tile[i]));
  return range.is_within(lowest, highest);
}

bool try_combine(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                 TileWords& dst) {
  const bool multiplies = op == abi::BinaryOp::Multiply;
  const int lowest = multiplies ? (kLowestTermExponent + word::kBias) / 2 : kLowestTermExponent;
  if (is_f16_dst(arithmetic) || !is_within(a, lowest, kHighestOperandExponent) ||
      !is_within(b, lowest, kHighestOperandExponent) ||
      !is_within(dst, higher(kFloorExponent, arithmetic.zero_exponent), kHighestDstExponent)) {
    return false;
  }
  const bool wide = is_wide_dst(arithmetic);
  if (multiplies) {
    if (arithmetic.zero_exponent != 0) return false;
    (wide ? multiply_moderate<WideDst> : multiply_moderate<Bf16Dst>)(a, b, arithmetic, dst);
  } else {
    (wide ? add_moderate<WideDst> : add_moderate<Bf16Dst>)(a, b, op == abi::BinaryOp::Add ? 1.0f : -1.0f, arithmetic,
                                                           dst);
  }
  return true;
}

#else

bool try_multiply(std::span<const Operand>, std::span<const Operand>, const Arithmetic&, std::span<const TileBuffer>) {
  return false;
}
bool try_combine(abi::BinaryOp, const TileWords&, const TileWords&, const Arithmetic&, TileWords&) { return false; }

#endif

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(try_multiply);
HWY_EXPORT(try_combine);

void multiply_block(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
                    std::span<const TileBuffer> dst) {
  if (HWY_DYNAMIC_DISPATCH(try_multiply)(left, right, arithmetic, dst)) return;
  for (std::size_t i = 0; i < dst.size(); ++i) {
    multiply_rows(*left[i / right.size()].words, *right[i % right.size()].words, 0, abi::kTileSide, arithmetic,
                  *dst[i]);
  }
}

void combine_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                   TileWords& dst) {
  if (!HWY_DYNAMIC_DISPATCH(try_combine)(op, a, b, arithmetic, dst)) combine_any_tiles(op, a, b, arithmetic, dst);
}

}  // namespace tilesim::numerics
#endif
