// The SIMD paths against the scalar definition, on every target that the host has.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "models/numerics/fast_matrix_unit.hpp"

namespace tilesim::numerics {
namespace {

using abi::kTileSide;
using abi::tile_index;

// Few mantissa bits make ties and cancellation common; many exponents reach the ends of the range.
struct Values {
  int lowest_exponent;
  int highest_exponent;
  int mantissa_bits;
  int percent_zero;
  std::uint32_t valid_side = kTileSide;  // NaN lies beyond
};

constexpr Values kKinds[] = {{120, 128, 10, 0}, {126, 128, 2, 10}, {105, 140, 7, 50}, {110, 130, 10, 97},
                             {1, 160, 10, 20},  {60, 102, 7, 10},  {150, 255, 7, 30}, {120, 128, 7, 0, 21}};

constexpr Arithmetic kWide{.renormalises_minus_one_wrongly = true};
constexpr Arithmetic kWideHalf{.phases = 3, .zero_exponent = 97};
constexpr Arithmetic kBf16{.mantissa_bits = word::kBf16MantissaBits};

std::uint32_t accumulate(Term first, Term second, std::uint32_t dst, const Arithmetic& arithmetic) {
  int faults = 0;
  return numerics::accumulate(first, second, dst, arithmetic, faults);
}

class EveryTarget : public testing::Test {
 protected:
  TileBuffer random_tile(const Values& values, int mantissa_bits) {
    TileBuffer tile = take_tile();
    for (std::uint32_t& value : *tile) {
      const std::uint32_t exponent =
          values.lowest_exponent + random_() % (values.highest_exponent - values.lowest_exponent + 1);
      const std::uint32_t bits = (random_() & ~word::kInfinity) | exponent << word::kMantissaBits;
      value = static_cast<int>(random_() % 100) < values.percent_zero ? 0 : word::truncated(bits, mantissa_bits);
    }
    for (std::uint32_t i = 0; i < abi::kTileValues; ++i) {
      if (std::max(i / kTileSide, i % kTileSide) >= values.valid_side)
        (*tile)[tile_index(i / kTileSide, i % kTileSide)] = 0x7fc00000;
    }
    return tile;
  }

  template <class Expected, class Actual>
  void compare(Expected expected_of, Actual run) {
    for (const Arithmetic& arithmetic : {kWide, kWideHalf, kBf16}) {
      for (const Values& values : kKinds) {
        if (arithmetic.zero_exponent != 0 &&
            (values.lowest_exponent < 113 || values.highest_exponent > 143 || values.valid_side < kTileSide))
          continue;
        const Operand a{random_tile(values, values.mantissa_bits)};
        const Operand b{random_tile(values, values.mantissa_bits)};
        const TileBuffer dst = random_tile(values, arithmetic.mantissa_bits);
        TileWords expected = *dst;
        expected_of(*a.words, *b.words, arithmetic, expected);
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
          hwy::SetSupportedTargetsForTest(target);
          const TileBuffer actual = take_tile();
          *actual = *dst;
          run(a, b, arithmetic, actual);
          hwy::SetSupportedTargetsForTest(0);
          ASSERT_TRUE(*actual == expected) << hwy::TargetName(target) << ", exponents from " << values.lowest_exponent
                                           << ", Dst mantissa " << arithmetic.mantissa_bits;
        }
      }
    }
  }

 private:
  std::mt19937 random_{1};
};

void define_product(const TileWords& left, const TileWords& right, const Arithmetic& arithmetic, TileWords& dst) {
  for (std::uint32_t i = 0; i < abi::kTileValues; ++i) {
    const std::uint32_t row = i / kTileSide;
    const std::uint32_t column = i % kTileSide;
    std::uint32_t& sum = dst[tile_index(row, column)];
    for (int phase = 0; phase < arithmetic.phases; ++phase) {
      const auto group = [&](std::uint32_t k) {
        return group_of_products(&right[tile_index(k, column)], abi::kFaceSide, &left[tile_index(row, k)], phase,
                                 arithmetic);
      };
      sum = accumulate(group(0), group(8), sum, arithmetic);
      sum = accumulate(group(16), group(24), sum, arithmetic);
    }
  }
}

TEST_F(EveryTarget, MultipliesTilesAsDefined) {
  compare(define_product,
          [](const Operand& left, const Operand& right, const Arithmetic& arithmetic, const TileBuffer& dst) {
            multiply_block({&left, 1}, {&right, 1}, arithmetic, {&dst, 1});
          });
}

TEST_F(EveryTarget, CombinesTilesAsDefined) {
  for (const abi::BinaryOp op : {abi::BinaryOp::Add, abi::BinaryOp::Subtract, abi::BinaryOp::Multiply}) {
    const auto define = [op](const TileWords& a, const TileWords& b, const Arithmetic& arithmetic, TileWords& dst) {
      const bool multiplies = op == abi::BinaryOp::Multiply;
      for (std::uint32_t i = 0; i < abi::kTileValues; ++i) {
        for (int phase = 0; phase < (multiplies ? arithmetic.phases : 1); ++phase) {
          const Term term =
              multiplies ? unless_underflowed(product(a[i], b[i], phase, arithmetic), arithmetic)
                         : sum_of_operands(a[i], op == abi::BinaryOp::Add ? b[i] : b[i] ^ word::kSign, arithmetic);
          dst[i] = accumulate(term, {}, dst[i], arithmetic);
        }
      }
    };
    compare(define, [op](const Operand& a, const Operand& b, const Arithmetic& arithmetic, const TileBuffer& dst) {
      combine_tiles(op, *a.words, *b.words, arithmetic, *dst);
    });
  }
}

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

TEST(MatrixDefinition, PhasesAddEverFinerSlices) {
  const std::uint32_t a = bits_of(1 + 0x1p-5f);
  const std::uint32_t b = bits_of(1 + 0x1p-7f);
  const float expected[] = {1, 1 + 0x1p-5f, 1 + 0x1p-5f + 0x1p-7f, 1 + 0x1p-5f + 0x1p-7f + 0x1p-12f};
  std::uint32_t sum = 0;
  for (int phase = 0; phase < 4; ++phase) {
    sum = accumulate(product(a, b, phase, kWide), {}, sum, kWide);
    EXPECT_EQ(sum, bits_of(expected[phase]));
  }
}

TEST(MatrixDefinition, AGroupRoundsSmallProductsAwayFromZero) {
  const std::uint32_t ones[kGroupProducts] = {bits_of(1), bits_of(1), bits_of(1)};
  const std::uint32_t values[kGroupProducts] = {bits_of(1), bits_of(-0x1p-11f), bits_of(0x1p-12f)};
  EXPECT_EQ(accumulate(group_of_products(ones, 1, values, 0, kWide), {}, 0, kWide), bits_of(1 - 0x1p-10f));
}

TEST(MatrixDefinition, OnlyWormholeMisnormalisesMinusOne) {
  const Operand a{take_tile()};
  const Operand b{take_tile()};
  a.words->fill(bits_of(1));
  b.words->fill(0);
  for (const bool faulty : {false, true}) {
    TileWords dst;
    dst.fill(bits_of(-1 - 0x1p-23f));
    const int faults =
        combine_tiles(abi::BinaryOp::Add, *a.words, *b.words, {.renormalises_minus_one_wrongly = faulty}, dst);
    EXPECT_EQ(faults, faulty ? abi::kTileValues : 0);
    EXPECT_EQ(dst[0], bits_of(faulty ? -16 : -0x1p-23f));
  }
}

TEST(MatrixDefinition, IntegerSumsSaturate) {
  EXPECT_EQ(accumulate_integer(-7, 5), word::kSign | 2);
  EXPECT_EQ(accumulate_integer(100, 0x7ffffff0), 0x7fffffffu);
  EXPECT_EQ(accumulate_integer(-100, 0xfffffff0), 0xffffffffu);
}

}  // namespace
}  // namespace tilesim::numerics
