#include "models/numerics/fast_matrix_unit.hpp"
#include "models/numerics/matrix_unit.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/fast_elementwise.cpp"
#include <hwy/foreach_target.h>

#include "models/numerics/fast_accumulate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilesim::numerics::HWY_NAMESPACE {
namespace {

template <class Dst>
int add_moderate(const TileWords& a, const TileWords& b, float b_sign, const Arithmetic& arithmetic, TileWords& dst) {
  Dst unit(arithmetic);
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
  return unit.faults;
}

template <class Dst>
int multiply_moderate(const TileWords& a, const TileWords& b, const Arithmetic& arithmetic, TileWords& dst) {
  Dst unit(arithmetic);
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
  return unit.faults;
}

bool is_within(const TileWords& tile, std::uint32_t lowest, std::uint32_t highest) {
  ExponentRange range;
  for (std::uint32_t i = 0; i < abi::kTileValues; i += kLanes) range.include(hn::Load(kWords, &tile[i]));
  return range.is_within(lowest, highest);
}

int combine(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic, TileWords& dst) {
  const bool multiplies = op == abi::BinaryOp::Multiply;
  const int lowest = multiplies ? (kLowestTermExponent + word::kBias) / 2 : kLowestTermExponent;
  const bool is_moderate = has_fast_accumulator(arithmetic) && arithmetic.zero_exponent == 0 &&
                           is_within(a, lowest, kHighestOperandExponent) &&
                           is_within(b, lowest, kHighestOperandExponent) &&
                           is_within(dst, kFloorExponent, kHighestDstExponent);
  if (!is_moderate) return combine_any_tiles(op, a, b, arithmetic, dst);
  const bool wide = is_wide_dst(arithmetic);
  if (multiplies) return (wide ? multiply_moderate<WideDst> : multiply_moderate<Bf16Dst>)(a, b, arithmetic, dst);
  const float b_sign = op == abi::BinaryOp::Add ? 1.0f : -1.0f;
  return (wide ? add_moderate<WideDst> : add_moderate<Bf16Dst>)(a, b, b_sign, arithmetic, dst);
}

}  // namespace
}  // namespace tilesim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilesim::numerics {

HWY_EXPORT(combine);

int combine_tiles(abi::BinaryOp op, const TileWords& a, const TileWords& b, const Arithmetic& arithmetic,
                  TileWords& dst) {
  return HWY_DYNAMIC_DISPATCH(combine)(op, a, b, arithmetic, dst);
}

}  // namespace tilesim::numerics
#endif
