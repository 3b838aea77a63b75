#include "sim/program/host_values.hpp"

#include <cmath>
#include <cstring>

#include "models/interface/error.hpp"
#include "models/interface/simd.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

template <class From>
std::int64_t to_integer(From value) {
  if constexpr (std::is_integral_v<From>) {
    return value;
  } else {
    const bool inside = std::abs(value) < From{0x1p63};
    const auto whole = static_cast<std::int64_t>(inside ? value : 0);
    return inside || std::isnan(value) ? whole : value > 0 ? INT64_MAX : INT64_MIN;
  }
}

float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const std::uint32_t toward_zero = bits_of(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
  return nearest < value || nearest > value ? float_of(toward_zero | 1) : nearest;
}

// Past 2^53, the bits that a double would round away are folded into one that it keeps.
float round_to_odd(std::int64_t value) {
  const bool wide = value >= std::int64_t{1} << 53 || value <= -(std::int64_t{1} << 53);
  return round_to_odd(static_cast<double>(wide && (value & 0x7ff) != 0 ? (value & ~0x7ffL) | 0x800 : value));
}

template <class From, class To>
TILESIM_SIMD void convert(const From* from, To* to, std::size_t count, bool to_odd,
                          std::pair<std::int64_t, std::int64_t> range) {
  if constexpr (std::is_same_v<To, float>) {
    if (to_odd) {
      for (std::size_t i = 0; i < count; ++i) to[i] = round_to_odd(from[i]);
      return;
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (std::is_integral_v<To>) {
      to[i] = std::min(std::max(to_integer(from[i]), range.first), range.second);
    } else {
      to[i] = static_cast<To>(from[i]);
    }
  }
}

template <class Codec>
TILESIM_SIMD void round_with(const float* values, float* rounded, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) rounded[i] = Codec::decode(Codec::encode(values[i]));
}

template <class T>
bool fits(T value, std::int64_t lowest, std::int64_t highest) {
  const std::int64_t whole = to_integer(value);
  const bool is_whole = std::is_integral_v<T> || (static_cast<T>(whole) == value && whole != INT64_MAX);
  return is_whole && whole >= lowest && whole <= highest;
}

}  // namespace

HostValues repeated(Scalar value, std::int64_t count) {
  return std::visit([count]<class T>(T one) { return HostValues(std::vector<T>(count, one)); }, value);
}

std::int64_t size_of(const HostValues& values) {
  return std::visit([](const auto& held) { return std::ssize(held); }, values);
}

void resize_values(HostValues& values, DType dtype, std::int64_t count) {
  with_codec(dtype, [&]<class Codec>(Codec) { hold<typename Codec::Host>(values).resize(count); });
}

std::pair<std::int64_t, std::int64_t> integer_range(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const std::int64_t highest = INT64_MAX >> (64 - value_bits(dtype) - (is_signed(dtype) ? 0 : 1));
  return {is_signed(dtype) ? -highest - 1 : 0, highest};
}

void check_values_fit(const HostValues& values, DType dtype) {
  if (is_float(dtype)) return;
  const auto range = integer_range(dtype);
  const auto check = [&](const auto& held) {
    for (const auto value : held) {
      if (fits(value, range.first, range.second)) continue;
      throw bad_input("{} cannot hold the value {}: it takes whole numbers from {} to {}", name_of(dtype), value,
                      range.first, range.second);
    }
  };
  std::visit(check, values);
}

const HostValues& as_kind_of(DType dtype, const HostValues& values, HostValues& scratch) {
  resize_values(scratch, dtype, 0);
  if (scratch.index() == values.index()) return values;  // NOLINT(bugprone-return-const-ref-from-parameter)
  const auto convert_all = [&]<class From, class To>(const std::vector<From>& from, std::vector<To>& to) {
    to.resize(from.size());
    if constexpr (!std::is_same_v<From, To>)
      convert(from.data(), to.data(), from.size(), dtype != DType::F32,
              integer_range(is_float(dtype) ? DType::I64 : dtype));
  };
  std::visit(convert_all, values, scratch);
  return scratch;
}

void round_to_16_bits(DType dtype, std::span<const float> values, float* rounded) {
  if (dtype == DType::F16) {
    round_with<F16Codec>(values.data(), rounded, values.size());
  } else {
    round_with<Bf16Codec>(values.data(), rounded, values.size());
  }
}

std::uint64_t stored_bits(Scalar value, DType dtype) {
  const HostValues given = repeated(value);
  check_values_fit(given, dtype);
  HostValues scratch;
  const HostValues& converted = as_kind_of(dtype, given, scratch);
  std::uint64_t bits = 0;
  with_codec(dtype, [&]<class Codec>(Codec) {
    const auto stored = Codec::encode(std::get<std::vector<typename Codec::Host>>(converted).front());
    std::memcpy(&bits, &stored, sizeof stored);
  });
  return bits;
}

}  // namespace tilesim
