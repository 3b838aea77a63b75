#include "sim/program/seeded_data.hpp"

#include <cmath>
#include <tuple>

#include "models/interface/simd.hpp"
#include "sim/program/host_tensor.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kWindowValues = 4096;
constexpr std::int64_t kSmallInteger = 8;

std::uint64_t mix(std::uint64_t state) {
  state = (state ^ state >> 31) * 0xbf58476d1ce4e5b9 + 1;
  state = (state ^ state >> 29) * 0x94d049bb133111eb;
  return state ^ state >> 32;
}

// Random bits as a function of an element's index, so that any part of a tensor can be made alone.
struct Noise {
  std::uint64_t key;

  std::uint32_t operator()(std::uint32_t index) const {
    std::uint32_t bits = index * 0x9e3779b1 + static_cast<std::uint32_t>(key);
    bits = (bits ^ bits >> 16 ^ static_cast<std::uint32_t>(key >> 32)) * 0x85ebca6b;
    bits = (bits ^ bits >> 15) * 0xc2b2ae35;
    return bits ^ bits >> 16;
  }
};

// Each distribution below turns 32 random bits into a value.
std::uint64_t widen(std::uint32_t bits) { return (bits + std::uint64_t{1}) * 0x9e3779b97f4a7c15; }

template <class Float>
struct UniformFloat {
  Float middle, step;

  explicit UniformFloat(const DataProfile& profile)
      : middle(profile.low / 2 + profile.high / 2), step((profile.high / 2 - profile.low / 2) * 0x1p-31) {}
  Float operator()(std::uint32_t bits) const {
    return middle + step * static_cast<Float>(static_cast<std::int32_t>(bits));
  }
};

struct UniformInteger {
  std::int64_t lowest;
  std::uint64_t count;  // at most 2^32

  std::int64_t operator()(std::uint32_t bits) const { return lowest + static_cast<std::int64_t>(bits * count >> 32); }
};

UniformInteger uniform_integers(const DataProfile& profile, DType dtype) {
  const auto [least, most] = integer_range(dtype);
  const auto bounded = [](double value) { return static_cast<std::int64_t>(std::clamp(value, -0x1p62, 0x1p62)); };
  std::int64_t low = bounded(std::ceil(profile.low)), high = bounded(std::floor(profile.high));
  // A range that was meant for floats.
  if (profile == DataProfile{} || (low >= high && profile.low < profile.high)) {
    low = profile.low < 0 ? -kSmallInteger : low;
    high = profile.high > 0 ? std::max<std::int64_t>(low, 0) + kSmallInteger : high;
  }
  low = std::clamp(low, least, most);
  high = std::clamp(high, low, most);
  return {low, std::min<std::uint64_t>(static_cast<std::uint64_t>(high) - low, UINT32_MAX) + 1};
}

// Magnitudes from 1/16 up, most of them below 2^12, and some with the short mantissas that make ties.
template <class Float>
struct WideFloat {
  std::uint32_t exponent_mask;
  std::uint32_t large_boost;  // added to the exponent of a quarter of them

  Float operator()(std::uint32_t bits) const {
    const std::uint32_t form = bits >> 27 & 3, boost = (bits >> 29 & 3) == 0 ? large_boost : 0;
    const std::uint32_t mantissa_mask = form == 0 ? 0x7f8000 : form == 1 ? 0x7ff000 : 0x7fffff;
    const std::uint32_t exponent = 123 + (bits >> 23 & exponent_mask) + boost;
    const Float value = float_of((bits & 0x3f) == 0 ? 0 : (bits & (kFloatSign | mantissa_mask)) | exponent << 23);
    if constexpr (std::is_same_v<Float, double>) return form == 3 ? value * (1 + bits * 0x1p-56) : value;
    return value;
  }
};

template <class Float>
WideFloat<Float> wide_floats(DType dtype) {
  // A block float keeps nothing of the values that lie far below its neighbours.
  if (is_block_float(dtype)) return {7, 2};
  return {15, dtype == DType::F16 ? 3U : 22U};
}

// Every bit length is as likely as the next, and the two ends of the range turn up too.
struct WideInteger {
  std::int64_t lowest, highest;
  std::uint32_t width;  // in bits

  explicit WideInteger(DType dtype) : width(dtype == DType::Bool ? 1 : value_bits(dtype)) {
    std::tie(lowest, highest) = integer_range(dtype);
  }
  std::int64_t operator()(std::uint32_t bits) const {
    const std::uint64_t shift = 64 - width + ((bits & 0x40) != 0 ? bits & (width - 1) : 0), wide = widen(bits);
    const std::int64_t value = lowest < 0 ? static_cast<std::int64_t>(wide) >> shift : wide >> shift;
    return (bits & 0xf80) != 0 ? value : (bits & 1) != 0 ? highest : lowest;
  }
};

template <class T, class Distribution>
struct Independent {
  using Value = T;
  Distribution draw;
  Noise own;

  T operator()(std::uint32_t index) const { return draw(own(index)); }
};

// A quarter are zero, and half come from the noise that all tensors share, now and then with one bit changed.
template <class T, class Distribution>
struct Correlated {
  using Value = T;
  Distribution draw;
  Noise own, shared;

  T operator()(std::uint32_t index) const {
    const std::uint32_t bits = own(index), choice = bits >> 12 & 3;
    const std::uint32_t nudge = (bits >> 14 & 7) == 0 ? 0x100 : 0;
    const T value = draw(choice == 1 ? bits : shared(index) ^ nudge);
    return choice == 0 ? 0 : value;
  }
};

template <class Source>
TILESIM_SIMD void draw_rows(const Source source, const Window window, std::int64_t pitch,
                            typename Source::Value* values) {
  const bool one_run = window.columns == pitch;
  const std::int64_t rows = one_run ? 1 : window.rows;
  const auto run = static_cast<std::uint32_t>(one_run ? window.size() : window.columns);
  for (std::int64_t row = 0; row < rows; ++row, values += run) {
    const auto first = static_cast<std::uint32_t>((window.first_row + row) * pitch + window.first_column);
    for (std::uint32_t i = 0; i < run; ++i) values[i] = source(first + i);
  }
}

template <class Source>
void fill_from(const DeviceTensor& tensor, const Source& source) {
  const WindowGrid windows(tensor.spec, kWindowValues);
  HostValues values = std::vector<typename Source::Value>(windows[0].size());
  for (std::int64_t i = 0; i < windows.size(); ++i) {
    const Window window = windows[i];
    draw_rows(source, window, tensor.spec.columns(), hold<typename Source::Value>(values).data());
    write_window(tensor, window, values);
  }
}

template <class T, class Uniform, class Wide, class Close>
void generate(const DeviceTensor& tensor, DataProfile::Kind kind, std::uint64_t seed, const Uniform& uniform,
              const Wide& wide, const Close& close) {
  const Noise shared{mix(mix(seed))};
  Noise own = shared;
  for (const unsigned char letter : tensor.name) own.key = mix(own.key + letter);
  own.key = mix(own.key);
  switch (kind) {
    case DataProfile::Kind::Uniform:
      return fill_from(tensor, Independent<T, Uniform>{uniform, own});
    case DataProfile::Kind::Wide:
      return fill_from(tensor, Independent<T, Wide>{wide, own});
    case DataProfile::Kind::Close:
      return fill_from(tensor, Correlated<T, Close>{close, own, shared});
  }
}

template <class Float>
void generate_floats(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed) {
  const UniformFloat<Float> uniform(profile);
  generate<Float>(tensor, profile.kind, seed, uniform, wide_floats<Float>(tensor.spec.dtype), uniform);
}

}  // namespace

void generate_tensor(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed) {
  const DType dtype = tensor.spec.dtype;
  if (dtype == DType::F64) return generate_floats<double>(tensor, profile, seed);
  if (is_float(dtype)) return generate_floats<float>(tensor, profile, seed);
  const WideInteger wide(dtype);
  generate<std::int64_t>(tensor, profile.kind, seed, uniform_integers(profile, dtype), wide, wide);
}

}  // namespace tilesim
