// The vector unit against the C library and plain C++, on every SIMD target that the host has.
#include "models/numerics/sfpu.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

namespace tilesim::numerics {
namespace {

using abi::DType, abi::kTileSide, abi::kTileValues, abi::SfpuRoutine, abi::tile_index;
using Parameters = std::array<std::uint32_t, 3>;
using Word = std::uint32_t;

struct alignas(64) Tile : std::array<Word, kTileValues> {};

constexpr float kInfinity = std::numeric_limits<float>::infinity();
Word bits(float value) { return std::bit_cast<Word>(value); }
float value(Word word) { return std::bit_cast<float>(word); }

// Special values, then a third each of any bits, of moderate sizes and of values about one.
Tile sample(unsigned seed) {
  const std::array specials{0.F, -0.F,   1.F,   -1.F,   0.5F,    2.F,      -3.F,    2.5F,    kInfinity, -kInfinity,
                            NAN, 1e-45F, 88.8F, -100.F, 0x1p31F, -0x1p31F, 0x1p32F, 65520.F, 3.4e38F,   0.99999994F};
  std::mt19937 random(seed);
  Tile tile;
  for (Word i = 0; i < kTileValues; ++i) {
    const float unit = static_cast<float>(static_cast<std::int32_t>(random())) * 0x1p-31F;
    tile[i] = i % 3 == 0 ? random() : bits(i % 3 == 1 ? unit * 20 : unit * 1.1F);
    // Samples of odd and even seeds meet in every pair of special values.
    if (i < specials.size() * specials.size())
      tile[i] = bits(specials[seed % 2 ? i / specials.size() : i % specials.size()]);
  }
  return tile;
}

// The result, once every target has given the same bits.
Tile run(SfpuRoutine routine, const Tile& a, const Tile& b, Parameters parameters = {}, bool dst_32bit = true) {
  std::vector<Tile> results;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Tile& result = results.emplace_back(a);
    run_sfpu({.routine = routine, .parameters = parameters}, {result.data(), b.data(), b.data()}, result.data(),
             dst_32bit);
    hwy::SetSupportedTargetsForTest(0);
    const auto at = std::ranges::mismatch(result, results[0]).in1 - result.begin();
    EXPECT_EQ(at, kTileValues) << "routine " << int(routine) << " on " << hwy::TargetName(target) << ": "
                               << value(a[at]);
  }
  return results[0];
}

struct Function {
  const char* name;
  SfpuRoutine routine;
  double (*exact)(double, double);
  double ulps;
  Parameters parameters;
};

double inverse_erf(double y) {
  if (!(std::abs(y) < 1)) return std::abs(y) == 1 ? y * kInfinity : NAN;
  double x = 0;
  for (int i = 0; i < 40; ++i) x -= (std::erf(x) - y) * std::exp(x * x) * std::sqrt(M_PI) / 2;
  return x;
}

double bessel(int order, double x) { return std::abs(x) > 100 ? kInfinity : std::cyl_bessel_i(order, std::abs(x)); }
double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }

#define FUNCTION(name, ulps, expression, ...)                                                                   \
  Function {                                                                                                    \
    #name, SfpuRoutine::name, [](double x, [[maybe_unused]] double y) -> double { return expression; }, ulps, { \
      __VA_ARGS__                                                                                               \
    }                                                                                                           \
  }

constexpr double kRounded = 0.5, kClose = 0.6;
const std::array kFunctions{
    FUNCTION(add, kRounded, x + y),
    FUNCTION(subtract, kRounded, x - y),
    FUNCTION(multiply, kRounded, x* y),
    FUNCTION(divide, kRounded, x / y),
    FUNCTION(square, kRounded, x* x),
    FUNCTION(sqrt, kRounded, std::sqrt(x)),
    FUNCTION(reciprocal, kRounded, 1 / x),
    FUNCTION(abs, 0, std::abs(x)),
    FUNCTION(neg, 0, -x),
    FUNCTION(maximum, 0, std::isnan(y) ? y : std::max(x, y)),
    FUNCTION(minimum, 0, std::isnan(y) ? y : std::min(x, y)),
    FUNCTION(sign, 0, std::isnan(x) ? x : (x > 0) - (x < 0)),
    FUNCTION(signbit, 0, std::signbit(x)),
    FUNCTION(relu, 0, std::max(x, 0.0)),
    FUNCTION(leaky_relu, kRounded, x < 0 ? x / 4 : x, bits(0.25)),
    FUNCTION(heaviside, 0,
             std::isnan(x) ? x
             : x == 0      ? 0.5
                           : x > 0,
             bits(0.5)),
    FUNCTION(clamp, 0, std::clamp(x, -1.0, 2.0), bits(-1), bits(2)),
    FUNCTION(floor, 0, std::floor(x)),
    FUNCTION(ceil, 0, std::ceil(x)),
    FUNCTION(trunc, 0, std::trunc(x)),
    FUNCTION(frac, 0, x - std::trunc(x)),
    FUNCTION(round, 0, std::nearbyint(x)),
    FUNCTION(round, kRounded, std::nearbyint(x * 100) / 100, 2),
    FUNCTION(isnan, 0, std::isnan(x)),
    FUNCTION(isinf, 0, std::isinf(x)),
    FUNCTION(isfinite, 0, std::isfinite(x)),
    FUNCTION(isposinf, 0, x == kInfinity),
    FUNCTION(isneginf, 0, x == -kInfinity),
    FUNCTION(fmod, 0, std::fmod(x, y)),
    FUNCTION(remainder, kRounded, std::fmod(x, y) + (std::fmod(x, y) * y < 0 ? y : 0)),
    FUNCTION(rsqrt, kClose, 1 / std::sqrt(x)),
    FUNCTION(cbrt, kClose, std::cbrt(x)),
    FUNCTION(power, kClose, std::pow(x, y)),
    FUNCTION(exp, kClose, std::exp(x)),
    FUNCTION(exp2, kClose, std::exp2(x)),
    FUNCTION(expm1, kClose, std::expm1(x)),
    FUNCTION(log, kClose, std::log(x)),
    FUNCTION(log1p, kClose, std::log1p(x)),
    FUNCTION(log_base, kClose, std::log(x) * 3, bits(3)),
    FUNCTION(sin, kClose, std::sin(x)),
    FUNCTION(cos, kClose, std::cos(x)),
    FUNCTION(tan, kClose, std::tan(x)),
    FUNCTION(asin, kClose, std::asin(x)),
    FUNCTION(acos, kClose, std::acos(x)),
    FUNCTION(atan, kClose, std::atan(x)),
    FUNCTION(atan2, kClose, std::atan2(x, y)),
    FUNCTION(sinh, kClose, std::sinh(x)),
    FUNCTION(cosh, kClose, std::cosh(x)),
    FUNCTION(tanh, kClose, std::tanh(x)),
    FUNCTION(erf, kClose, std::erf(x)),
    FUNCTION(erfc, kClose, std::erfc(x)),
    FUNCTION(erfinv, kClose, inverse_erf(x)),
    FUNCTION(i0, kClose, bessel(0, x)),
    FUNCTION(i1, kClose, std::copysign(bessel(1, x), x)),
    FUNCTION(sigmoid, kClose, 1 / (1 + std::exp(-x))),
    FUNCTION(silu, kClose, gated(x, 1 / (1 + std::exp(-x)))),
    FUNCTION(gelu, kClose, gated(x, std::erfc(-x / M_SQRT2) / 2)),
    FUNCTION(gelu_tanh, kClose, gated(x, 1 / (1 + std::exp(-std::sqrt(8 / M_PI) * (x + 0.044715 * x * x * x))))),
    FUNCTION(relu6, 0, std::clamp(x, 0.0, 6.0)),
    FUNCTION(hardsigmoid, kClose, std::clamp(x / 6 + 0.5, 0.0, 1.0)),
    FUNCTION(hardswish, kClose, gated(x, std::clamp(x / 6 + 0.5, 0.0, 1.0))),
    FUNCTION(mish, kClose, gated(x, std::tanh(std::log1p(std::exp(x))))),
    FUNCTION(logit, kClose, std::log(x / (1 - x))),
    FUNCTION(elu, kClose, x > 0 ? x : 2 * std::expm1(x), bits(2)),
    FUNCTION(softplus, kClose, 2 * x > 20 ? x : std::log1p(std::exp(2 * x)) / 2, bits(2), bits(20)),
};

bool is_within(float got, double exact, double ulps) {
  if (std::isnan(exact)) return std::isnan(got);
  if (got == static_cast<float>(exact)) return true;
  return std::abs(got - exact) <= std::ldexp(ulps, std::max(std::ilogb(exact), -126) - 23);
}

TEST(Sfpu, FloatRoutinesStayWithinTheirUlps) {
  for (unsigned seed = 0; seed < 16; seed += 2) {
    const Tile a = sample(seed), b = sample(seed + 1);
    for (const Function& function : kFunctions) {
      const Tile got = run(function.routine, a, b, function.parameters);
      for (Word i = 0; i < kTileValues; ++i) {
        const double exact = function.exact(value(a[i]), value(b[i]));
        if (is_within(value(got[i]), exact, function.ulps)) continue;
        ADD_FAILURE() << function.name << "(" << value(a[i]) << ", " << value(b[i]) << ") = " << exact << ", not "
                      << value(got[i]);
        break;
      }
    }
  }
}

TEST(Sfpu, EveryRoutineGivesTheSameBitsOnEveryTarget) {
  for (int routine = 0; routine < static_cast<int>(SfpuRoutine::Count); ++routine) {
    for (const bool dst_32bit : {false, true}) {
      const bool folds = routine >= int(SfpuRoutine::fold_rows) && routine <= int(SfpuRoutine::scan_columns);
      const Tile a = sample(2), b = sample(3);
      run(SfpuRoutine(routine), a, b,
          {folds ? Word(SfpuRoutine::add) : Word(DType::F32), Word(DType::Bfp8), Word(DType::I32)}, dst_32bit);
    }
  }
}

TEST(Sfpu, SixteenBitDstRoundsToNearestEven) {
  Tile a{}, b{};
  a[0] = bits(256), a[1] = bits(258), b[0] = b[1] = bits(1);
  const Tile sum = run(SfpuRoutine::add, a, b, {}, false);
  EXPECT_EQ(value(sum[0]), 256);
  EXPECT_EQ(value(sum[1]), 260);
}

struct Type {
  DType dtype;
  Word mask;         // of the bits in use
  int precision;     // 0 for an integer
  double low, high;  // a float's smallest normal value and the first that overflows
};
constexpr std::array<Type, 9> kTypes{{{DType::F32, ~0U, 24, 0x1p-126, 0x1p128},
                                      {DType::Bf16, 0xffff0000, 8, 0x1p-126, 0x1p128},
                                      {DType::F16, 0xffff, 11, 0x1p-14, 0x1p16},
                                      {DType::I8, 0xff, 0, -128, 127},
                                      {DType::U8, 0xff, 0, 0, 255},
                                      {DType::I16, 0xffff, 0, -32768, 32767},
                                      {DType::U16, 0xffff, 0, 0, 65535},
                                      {DType::I32, ~0U, 0, -0x1p31, 0x1p31 - 1},
                                      {DType::U32, ~0U, 0, 0, 0x1p32 - 1}}};

double decode(Word word, const Type& type) {
  if (type.precision == 0) return word > type.high ? word - (type.mask + 1.0) : word;
  if (type.dtype != DType::F16) return value(word);
  const int exponent = word >> 10 & 31, mantissa = word & 1023;
  const double finite = std::ldexp(mantissa + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (word >> 15 ? -1 : 1) * (exponent < 31 ? finite : mantissa == 0 ? kInfinity : NAN);
}

double convert(double x, const Type& from, const Type& to) {
  if (to.precision == 0 && from.precision == 0) return decode(static_cast<std::int64_t>(x) & to.mask, to);
  if (to.precision == 0) return std::isnan(x) ? 0 : std::clamp(std::trunc(x), to.low, to.high);
  if (!std::isfinite(x)) return x;
  const double step = std::ldexp(1, std::ilogb(std::max(std::abs(x), to.low)) + 1 - to.precision);
  const double rounded = std::nearbyint(x / step) * step;
  return std::abs(rounded) >= to.high ? x * kInfinity : rounded;
}

Tile sample_of(const Type& type, unsigned seed) {
  Tile tile = sample(seed);
  // Just past a tie of bf16, by less than f32 can hold; and the neighbours of floats that equal an integer.
  std::ranges::copy(std::array<Word, 4>{0x40400001, 0x7fffffff, 0x80000001, seed % 2 ? 0x4f000000U : 0x7fffffc0U},
                    tile.end() - 4);
  for (Word& word : tile) word &= type.mask;
  return tile;
}

TEST(Sfpu, CastsAreExact) {
  for (const Type& from : kTypes) {
    const Tile a = sample_of(from, 4);
    const Tile truth = run(SfpuRoutine::cast, a, a, {Word(from.dtype), Word(DType::Bool)});
    for (const Type& to : kTypes) {
      const Tile got = run(abi::sfpu_cast_routine(from.dtype, to.dtype), a, a, {Word(from.dtype), Word(to.dtype)});
      for (Word i = 0; i < kTileValues; ++i) {
        const double x = decode(a[i], from), expected = convert(x, from, to), result = decode(got[i], to);
        ASSERT_TRUE((got[i] & ~to.mask) == 0 && (result == expected || (std::isnan(result) && std::isnan(expected))))
            << x << " from " << int(from.dtype) << " to " << int(to.dtype) << " gave " << result;
        ASSERT_EQ(truth[i], x != 0);
      }
    }
  }
}

TEST(Sfpu, ComparesAreExactBetweenAnyTypes) {
  for (const Type& left : kTypes) {
    for (const Type& right : kTypes) {
      const Tile a = sample_of(left, 6), b = sample_of(right, 7);
      for (Word test = 0; test < 6; ++test) {
        const Tile got = &left == &right ? run(SfpuRoutine::compare, a, b, {0, test, Word(left.dtype)})
                                         : run(SfpuRoutine::compare_mixed, a, b,
                                               {0, test, Word(left.dtype) | Word(right.dtype) << 8});
        for (Word i = 0; i < kTileValues; ++i) {
          const double x = decode(a[i], left), y = decode(b[i], right);
          const std::array expected{x > y, x >= y, x < y, x <= y, x == y, x != y};
          ASSERT_EQ(value(got[i]), expected[test]) << x << " and " << y << ", test " << test;
        }
      }
    }
  }
}

TEST(Sfpu, FoldsScansAndBroadcastsFollowRowsAndColumns) {
  const Tile a = run(SfpuRoutine::iota, {}, {}, {5, 100, 1});
  const Parameters sum{Word(SfpuRoutine::add_int)};
  const Tile rows = run(SfpuRoutine::fold_rows, a, a, sum), columns = run(SfpuRoutine::fold_columns, a, a, sum);
  const Tile scan = run(SfpuRoutine::scan_columns, a, a, sum), turned = run(SfpuRoutine::transpose, a, a);
  const Tile row = run(SfpuRoutine::broadcast_row, a, a, {17}), column = run(SfpuRoutine::broadcast_column, a, a, {31});
  const Tile masked = run(SfpuRoutine::mask_padding, a, a, {3, 20, 7});
  for (Word r = 0; r < kTileSide; ++r) {
    for (Word c = 0; c < kTileSide; ++c) {
      const Word at = tile_index(r, c);
      ASSERT_EQ((std::array{rows[at], columns[at], scan[at], turned[at], row[at], column[at], masked[at]}),
                (std::array{32 * (5 + 100 * r) + 496, 32 * (5 + c) + 49600, (r + 1) * (5 + c + 50 * r), 5 + 100 * c + r,
                            1705 + c, 36 + 100 * r, r < 3 && c < 20 ? 5 + 100 * r + c : 7}));
    }
  }
}

TEST(Sfpu, AScalarOperandAndChosenFaces) {
  Tile tile{};
  run_sfpu({.routine = SfpuRoutine::subtract_int, .faces = abi::SfpuFaces::LeftColumn, .parameters = {9}},
           {nullptr, tile.data(), nullptr}, tile.data(), true);
  for (Word i = 0; i < kTileValues; ++i) ASSERT_EQ(tile[i], i / abi::kFaceValues % 2 == 0 ? 9 : 0);
}

}  // namespace
}  // namespace tilesim::numerics
