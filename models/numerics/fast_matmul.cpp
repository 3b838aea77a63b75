// A group's highest exponent is found in bytes, four groups to a lane. Its products are then summed onto a
// rounding_offset(), so that each fused multiply-add aligns one product.
#include <vector>

#include "models/numerics/fast_matrix_unit.hpp"
#include "models/numerics/matrix_unit.hpp"
#include "models/numerics/scaled_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/fast_matmul.cpp"
#include <hwy/foreach_target.h>

#include "models/numerics/fast_accumulate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR  // whose vectors cannot be taken as bytes

using abi::kFaceSide;
using abi::kTileSide;
using abi::tile_index;

constexpr hn::Repartition<std::uint8_t, decltype(kWords)> kBytes;
using Bytes = hn::Vec<decltype(kBytes)>;

constexpr std::uint32_t kGroups = kTileSide / kGroupProducts;
constexpr std::uint32_t kBlockRows = 4;  // worked on together, to hide the instructions' latency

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
HWY_INLINE void multiply_faces(Dst& unit, const std::uint32_t* left, const std::uint32_t* right,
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

HWY_INLINE void saturate(const std::uint32_t* limits, std::uint32_t* dst) {
  for (std::uint32_t i = 0; i < kBlockRows * kFaceSide; i += kFaceSide) {
    const Floats sums = load_floats(dst + i);
    store_floats(hn::CopySignToAbs(hn::Min(hn::Abs(sums), load_floats(limits + i)), sums), dst + i);
  }
}

// What remains of a tile product.
struct Progress {
  std::uint32_t blocks_left = (1u << kTileSide / kBlockRows) - 1;  // a bit for each
  int faults = 0;
};

// Does the blocks that are moderate. With kLimited, sums saturate at `limits`.
template <class Dst, bool kLimited>
void multiply_moderate(const PreparedOperand& left, const PreparedOperand& right, const Arithmetic& arithmetic,
                       const TileWords& limits, TileWords& dst, Progress& progress) {
  if (!left.is_moderate || !right.is_moderate) return;
  Dst unit(arithmetic);
  const auto floor = static_cast<std::uint8_t>(higher(kFloorExponent, arithmetic.zero_exponent));
  for (std::uint32_t row = 0, bit = 1; row < kTileSide; row += kBlockRows, bit <<= 1) {
    if ((progress.blocks_left & bit) == 0) continue;
    GroupPowers powers;
    const std::uint32_t first = tile_index(row, 0);
    const Block block = find_group_powers(left, right, row, &dst[first], floor, powers);
    if (block != Block::Extreme) progress.blocks_left ^= bit;
    if (block == Block::Extreme || (block == Block::AllZero && !kLimited)) continue;
    for (int phase = 0; phase < arithmetic.phases; ++phase) {
      const std::uint32_t* left_rows = &left.slices[takes_low_b(phase)][first];
      const std::uint32_t* right_slices = right.slices[takes_low_a(phase)].data();
#pragma GCC unroll 1
      for (std::uint32_t k = 0; k < kTileSide; k += kFaceSide) {
#pragma GCC unroll 1
        for (std::uint32_t column = 0; column < kTileSide; column += kLanes) {
          const std::uint32_t at = first + tile_index(0, column);
          multiply_faces(unit, left_rows + tile_index(0, k), right_slices + tile_index(k, column),
                         &powers.of[k / kGroupProducts], column, phase_shift(phase), &dst[at]);
          if constexpr (kLimited) saturate(&limits[at], &dst[at]);
        }
      }
    }
  }
  progress.faults += unit.faults;
}

template <class Dst>
HWY_NOINLINE void multiply_scaled(const TileWords& left, const TileWords& right, const Arithmetic& arithmetic,
                                  TileWords& dst, Progress& progress) {
  ScaledProduct scaled;
  if (arithmetic.zero_exponent != 0 || !scale_down(left, right, dst, kHighestOperandExponent, scaled)) return;
  PreparedOperand operands[2];
  prepare_left(scaled.left, arithmetic.phases, operands[0]);
  prepare_right(scaled.right, arithmetic.phases, operands[1]);
  multiply_moderate<Dst, true>(operands[0], operands[1], arithmetic, scaled.limits, scaled.dst, progress);
  scale_up(scaled, dst);
}

template <class Dst>
int multiply_prepared(const PreparedOperand& left, const PreparedOperand& right, const Arithmetic& arithmetic,
                      TileWords& dst) {
  Progress progress;
  multiply_moderate<Dst, false>(left, right, arithmetic, dst, dst, progress);
  if (progress.blocks_left != 0) multiply_scaled<Dst>(*left.words, *right.words, arithmetic, dst, progress);
  for (; progress.blocks_left != 0; progress.blocks_left &= progress.blocks_left - 1) {
    const std::uint32_t row = std::countr_zero(progress.blocks_left) * kBlockRows;
    progress.faults += multiply_rows(*left.words, *right.words, row, kBlockRows, arithmetic, dst);
  }
  return progress.faults;
}

int multiply_fast(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
                  std::span<const TileBuffer> dst) {
  thread_local std::vector<PreparedOperand> scratch;
  if (scratch.size() <= right.size()) scratch.resize(right.size() + 1);
  PreparedOperand& left_operand = scratch[0];
  const std::span<PreparedOperand> right_operands(&scratch[1], right.size());
  const auto multiply = is_wide_dst(arithmetic) ? multiply_prepared<WideDst> : multiply_prepared<Bf16Dst>;
  int faults = 0;
  for (std::size_t row = 0; row < left.size(); ++row) {
    prepare_left(*left[row].words, arithmetic.phases, left_operand);
    for (std::size_t column = 0; column < right.size(); ++column) {
      if (row == 0) prepare_right(*right[column].words, arithmetic.phases, right_operands[column]);
      faults += multiply(left_operand, right_operands[column], arithmetic, *dst[row * right.size() + column]);
    }
  }
  return faults;
}

#endif

int multiply(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
             std::span<const TileBuffer> dst) {
#if HWY_TARGET != HWY_SCALAR
  if (has_fast_accumulator(arithmetic)) return multiply_fast(left, right, arithmetic, dst);
#endif
  int faults = 0;
  for (std::size_t i = 0; i < dst.size(); ++i) {
    faults += multiply_rows(*left[i / right.size()].words, *right[i % right.size()].words, 0, abi::kTileSide,
                            arithmetic, *dst[i]);
  }
  return faults;
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(multiply);

int multiply_block(std::span<const Operand> left, std::span<const Operand> right, const Arithmetic& arithmetic,
                   std::span<const TileBuffer> dst) {
  return HWY_DYNAMIC_DISPATCH(multiply)(left, right, arithmetic, dst);
}

}  // namespace tilesim::numerics
#endif
