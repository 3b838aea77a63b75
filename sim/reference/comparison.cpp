#include "sim/reference/comparison.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "models/interface/error.hpp"
#include "models/interface/simd.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

using Specials = Tolerance::Specials;

// A window's results, and what they should be before and after rounding to the output's dtype.
template <class T>
struct Pairs {
  const T* got;
  const T* wanted;
  const T* rounded;
  const float* slack;
  std::int64_t count;
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
bool is_finite(T value) {
  if constexpr (std::is_integral_v<T>)
    return true;
  else
    return std::abs(value) <= std::numeric_limits<T>::max();
}

// The power of two at or below a magnitude.
template <class Float>
Float binade(Float value) {
  constexpr auto kExponent = std::bit_cast<BitsOf<Float>>(std::numeric_limits<Float>::infinity());
  return std::bit_cast<Float>(std::bit_cast<BitsOf<Float>>(value) & kExponent);
}

template <class T>
bool same_pattern(T a, T b) {
  return std::bit_cast<BitsOf<T>>(a) == std::bit_cast<BitsOf<T>>(b);
}

// A rule's near() is a quick test that passes most right values; accepts() has the last word on the others.
template <class Float>
struct FloatRule {
  Float absolute, relative, steps_per_binade, smallest_normal, largest, flushed_below;
  bool nan_may_be_infinite, specials_unchecked, same_bits;

  FloatRule(const Tolerance& tolerance, DType dtype, bool narrowed)
      : absolute(std::min<double>(tolerance.absolute, std::numeric_limits<Float>::max())),
        relative(tolerance.relative),
        smallest_normal(dtype == DType::F16 ? 0x1p-14 : std::numeric_limits<Float>::min()),
        largest(dtype == DType::F16 ? 65504 : std::numeric_limits<Float>::max()),
        flushed_below(tolerance.flushes_denormals || is_block_float(dtype) ? smallest_normal : 0),
        nan_may_be_infinite(tolerance.specials == Specials::NanMayBeInfinite),
        specials_unchecked(tolerance.specials == Specials::Unchecked),
        same_bits(tolerance.specials == Specials::SameBits && !is_block_float(dtype)) {
    const int mantissa_bits = dtype == DType::F64 ? 52 : dtype == DType::F32 ? 23 : dtype == DType::F16 ? 10 : 7;
    // Doubles have already lost up to half a step of f32.
    const bool lost_half = narrowed && dtype == DType::F32 && tolerance.output_ulps > 0;
    steps_per_binade = std::ldexp(tolerance.output_ulps + (lost_half ? 0.5 : 0), -mantissa_bits);
  }

  Float allowed(Float wanted, float slack) const {
    const Float size = std::abs(wanted);
    return absolute + relative * size + slack + steps_per_binade * binade(std::max(size, smallest_normal));
  }
  bool near(Float got, Float wanted, float slack) const { return std::abs(got - wanted) < allowed(wanted, slack); }
  bool accepts(Float got, Float wanted, Float rounded, float slack) const {
    if (!is_finite(slack) || (specials_unchecked && !is_finite(rounded))) return true;
    if (same_bits) return same_pattern(got, rounded);
    if (std::isnan(wanted)) return nan_may_be_infinite ? !is_finite(got) : std::isnan(got);
    if (got == rounded || std::isinf(wanted)) return got == rounded;
    const Float limit = allowed(wanted, slack);
    if (got == 0 && std::abs(wanted) < flushed_below + limit) return true;
    // Near the top of the range, an infinity stands for the largest number.
    if (std::abs(wanted) > largest / 2) got = std::clamp(got, -largest, largest);
    return limit > 0 && is_finite(got) && std::abs(got - wanted) <= limit;
  }
};

template <class T>
double distance(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b)));
  } else {
    return std::abs(static_cast<double>(a) - static_cast<double>(b));
  }
}

struct IntegerRule {
  double absolute, relative;

  IntegerRule(const Tolerance& tolerance, DType, bool) : absolute(tolerance.absolute), relative(tolerance.relative) {}
  bool near(std::int64_t got, std::int64_t wanted, float slack) const {
    return distance(got, wanted) <= absolute + relative * std::abs(static_cast<double>(wanted)) + slack;
  }
  bool accepts(std::int64_t got, std::int64_t wanted, std::int64_t, float slack) const {
    return near(got, wanted, slack);
  }
};

template <class T>
using Rule = std::conditional_t<std::is_integral_v<T>, IntegerRule, FloatRule<T>>;

template <class T>
TILESIM_SIMD bool has_suspects(const Pairs<T> pairs, const Rule<T> rule) {
  std::uint32_t suspects = 0;
  for (std::int64_t i = 0; i < pairs.count; ++i) {
    const bool near = rule.near(pairs.got[i], pairs.wanted[i], pairs.slack[i]);
    suspects += same_pattern(pairs.got[i], pairs.rounded[i]) || near ? 0 : 1;
  }
  return suspects > 0;
}

// Sums are kept by lane, in the same order on every host. With kSame, the results are the expected values.
template <bool kSame, class T>
TILESIM_SIMD void measure(const Pairs<T> pairs, Tally* tally) {
  constexpr int kLanes = 16;
  std::array<BitsOf<T>, kLanes> count{};
  std::array<double, kLanes> x{}, y{}, xx{}, yy{}, xy{}, error{};
  const auto add = [&](int lane, std::int64_t i) {
    bool counts = is_finite(pairs.got[i]);
    if constexpr (!kSame) {
      counts &= is_finite(pairs.rounded[i]);
      counts &= is_finite(pairs.slack[i]);
    }
    const T got = counts ? pairs.got[i] : 0;
    const auto a = static_cast<double>(got);
    count[lane] += counts ? 1 : 0;
    x[lane] += a;
    xx[lane] += a * a;
    if constexpr (!kSame) {
      const T rounded = pairs.rounded[i], wanted = counts ? rounded : 0;
      const auto b = static_cast<double>(wanted);
      y[lane] += b;
      yy[lane] += b * b;
      xy[lane] += a * b;
      error[lane] = std::max(error[lane], distance(got, wanted));
    }
  };
  std::int64_t start = 0;
  for (; start + kLanes <= pairs.count; start += kLanes) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) add(lane, start + lane);
  }
  for (; start < pairs.count; ++start) add(0, start);
  Moments& sums = tally->moments;
  for (int lane = 0; lane < kLanes; ++lane) {
    sums.count += count[lane];
    sums.x += x[lane];
    sums.xx += xx[lane];
    sums.y += kSame ? x[lane] : y[lane];
    sums.yy += kSame ? xx[lane] : yy[lane];
    sums.xy += kSame ? xx[lane] : xy[lane];
    tally->largest_error = std::max(tally->largest_error, error[lane]);
  }
}

// A group that holds NaN or an infinity has no meaningful exponent, and gets infinite slack.
TILESIM_SIMD void add_block_steps(const Pairs<float> pairs, std::int64_t columns, float step_per_binade, float* slack) {
  for (std::int64_t row_start = 0; row_start < pairs.count; row_start += columns) {
    for (std::int64_t start = row_start; start < row_start + columns; start += abi::kFaceSide) {
      const std::int64_t end = std::min<std::int64_t>(start + abi::kFaceSide, row_start + columns);
      std::uint32_t largest = 0;
      for (std::int64_t i = start; i < end; ++i) {
        const std::uint32_t got = bits_of(pairs.got[i]) & kFloatExponent;
        const std::uint32_t wanted = bits_of(pairs.wanted[i]) & kFloatExponent;
        // Rounding may raise the result's exponent by one, but a wrong result must not excuse itself.
        largest = std::max(largest, std::max(wanted, std::min(got, std::min(wanted + (1U << 23), kFloatExponent))));
      }
      for (std::int64_t i = start; i < end; ++i) slack[i] += float_of(largest) * step_per_binade;
    }
  }
}

}  // namespace

void Tally::add(const Tally& other) {
  for (const auto sum : {&Moments::count, &Moments::x, &Moments::y, &Moments::xx, &Moments::yy, &Moments::xy}) {
    moments.*sum += other.moments.*sum;
  }
  largest_error = std::max(largest_error, other.largest_error);
  exact = exact && other.exact;
  wrong += other.wrong;
  if (other.first_wrong < first_wrong) {
    first_wrong = other.first_wrong;
    first_values = other.first_values;
  }
}

Tally Comparison::compare(const Window& window, const Expected& expected) {
  if (size_of(expected.values) != window.size() ||
      (!expected.slack.empty() && std::ssize(expected.slack) != window.size())) {
    throw std::logic_error("a host reference did not fill its window");
  }
  read_window(output_, window, results_);
  return std::visit([&](const auto& wanted) { return compare_as(window, expected, wanted); },
                    as_kind_of(output_.spec.dtype, expected.values, converted_));
}

template <class T>
Tally Comparison::compare_as(const Window& window, const Expected& expected, const std::vector<T>& wanted) {
  const DType dtype = output_.spec.dtype;
  Pairs<T> pairs{hold<T>(results_).data(), wanted.data(), wanted.data(), expected.slack.data(), window.size()};
  if constexpr (std::is_same_v<T, float>) {
    if (value_bits(dtype) == 16) {
      rounded_.resize(wanted.size());
      round_to_16_bits(dtype, wanted, rounded_.data());
      pairs.rounded = rounded_.data();
    }
  }
  Tally tally;
  if (std::memcmp(pairs.got, pairs.rounded, wanted.size() * sizeof(T)) == 0) {
    measure<true>(pairs, &tally);
    return tally;
  }
  if (expected.slack.empty()) {
    slack_.assign(wanted.size(), 0);
    pairs.slack = slack_.data();
  }
  if constexpr (std::is_same_v<T, float>) {
    if (allow_block_step_ && is_block_float(dtype)) {
      if (!expected.slack.empty()) slack_ = expected.slack;
      pairs.slack = slack_.data();
      add_block_steps(pairs, window.columns, std::ldexp(1.0F, 2 - value_bits(dtype)), slack_.data());
    }
  }
  const Rule<T> rule(tolerance_, dtype, !std::holds_alternative<std::vector<T>>(expected.values));
  measure<false>(pairs, &tally);
  tally.exact = tally.largest_error == 0;
  if (!has_suspects(pairs, rule)) return tally;
  for (std::int64_t i = 0; i < pairs.count; ++i) {
    const T got = pairs.got[i], rounded = pairs.rounded[i];
    // The largest error leaves out what is not finite.
    if (got != rounded && !(std::isnan(got) && std::isnan(rounded))) tally.exact = false;
    if (rule.accepts(got, pairs.wanted[i], rounded, pairs.slack[i]) || ++tally.wrong > 1) continue;
    tally.exact = false;
    tally.first_wrong =
        (window.first_row + i / window.columns) * output_.spec.columns() + window.first_column + i % window.columns;
    tally.first_values = fmt::format("is {}, expected {}", got, rounded);
  }
  return tally;
}

}  // namespace tilesim
