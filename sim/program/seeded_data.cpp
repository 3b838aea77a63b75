#include "sim/program/seeded_data.hpp"

#include <cmath>
#include <tuple>

#include "models/interface/simd.hpp"
#include "sim/program/deferred_tiles.hpp"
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
    constexpr std::uint32_t kDroppedByForm = 0x00'00'0c'0f;  // bits of mantissa, a byte for each form
    const std::uint32_t form = bits >> 27 & 3, dropped = kDroppedByForm >> 8 * form & 0xff;
    const std::uint32_t least_exponent = (bits & 0x60000000) == 0 ? (123 + large_boost) << 23 : 123 << 23;
    const std::uint32_t kept = (bits & (kFloatSign | exponent_mask << 23 | 0x7fffff)) >> dropped << dropped;
    const Float value = float_of((bits & 0x3f) == 0 ? 0 : kept + least_exponent);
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

TILESIM_SIMD void make_noise(const Noise noise, const Window window, std::int64_t pitch, std::uint32_t* bits) {
  const bool one_run = window.columns == pitch;
  const std::int64_t rows = one_run ? 1 : window.rows;
  const auto run = static_cast<std::uint32_t>(one_run ? window.size() : window.columns);
  for (std::int64_t row = 0; row < rows; ++row, bits += run) {
    const auto first = static_cast<std::uint32_t>((window.first_row + row) * pitch + window.first_column);
    for (std::uint32_t i = 0; i < run; ++i) bits[i] = noise(first + i);
  }
}

template <class T, class Distribution>
struct Independent {
  using Value = T;
  static constexpr bool kSharesNoise = false;
  Distribution draw;

  T operator()(std::uint32_t own, std::uint32_t /*shared*/) const { return draw(own); }
};

// A quarter are zero, and half come from the noise that all tensors share, now and then with one bit changed.
template <class T, class Distribution>
struct Correlated {
  using Value = T;
  static constexpr bool kSharesNoise = true;
  Distribution draw;

  T operator()(std::uint32_t own, std::uint32_t shared) const {
    const std::uint32_t choice = own >> 12 & 3, nudge = (own >> 14 & 7) == 0 ? 0x100 : 0;
    const T value = draw(choice == 1 ? own : shared ^ nudge);
    return choice == 0 ? 0 : value;
  }
};

template <class Source>
TILESIM_SIMD void shape_noise(const Source source, const std::uint32_t* own, const std::uint32_t* shared,
                              std::int64_t count, typename Source::Value* values) {
  for (std::int64_t i = 0; i < count; ++i) values[i] = source(own[i], shared[i]);
}

// Gives the values of any window, and perhaps some stale ones after them.
using Drawer = std::function<void(const Window&, HostValues&)>;

// Two short loops run half again as fast as one long chain of dependent steps.
template <class Source>
Drawer drawer_from(const Source& source, Noise own, Noise shared, std::int64_t pitch) {
  return [=](const Window& window, HostValues& values) {
    const std::int64_t count = window.size();
    auto& held = hold<typename Source::Value>(values);
    if (std::ssize(held) < count) held.resize(count);
    thread_local std::vector<std::uint32_t> bits;
    if (std::ssize(bits) < 2 * count) bits.resize(2 * count);
    make_noise(own, window, pitch, bits.data());
    if constexpr (Source::kSharesNoise) make_noise(shared, window, pitch, &bits[count]);
    shape_noise(source, bits.data(), &bits[count], count, held.data());
  };
}

template <class T, class Uniform, class Wide, class Close>
Drawer drawer_of(const DeviceTensor& tensor, DataProfile::Kind kind, std::uint64_t seed, const Uniform& uniform,
                 const Wide& wide, const Close& close) {
  const Noise shared{mix(mix(seed))};
  Noise own = shared;
  for (const unsigned char letter : tensor.name) own.key = mix(own.key + letter);
  own.key = mix(own.key);
  const std::int64_t pitch = tensor.spec.columns();
  switch (kind) {
    case DataProfile::Kind::Uniform:
      return drawer_from(Independent<T, Uniform>{uniform}, own, shared, pitch);
    case DataProfile::Kind::Wide:
      return drawer_from(Independent<T, Wide>{wide}, own, shared, pitch);
    default:
      return drawer_from(Correlated<T, Close>{close}, own, shared, pitch);
  }
}

template <class Float>
Drawer float_drawer(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed) {
  const UniformFloat<Float> uniform(profile);
  return drawer_of<Float>(tensor, profile.kind, seed, uniform, wide_floats<Float>(tensor.spec.dtype), uniform);
}

Drawer drawer_for(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed) {
  const DType dtype = tensor.spec.dtype;
  if (dtype == DType::F64) return float_drawer<double>(tensor, profile, seed);
  if (is_float(dtype)) return float_drawer<float>(tensor, profile, seed);
  const WideInteger wide(dtype);
  return drawer_of<std::int64_t>(tensor, profile.kind, seed, uniform_integers(profile, dtype), wide, wide);
}

}  // namespace

void generate_tensor(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed) {
  const Drawer draw = drawer_for(tensor, profile, seed);
  const WindowGrid windows(tensor.spec, kWindowValues);
  HostValues values;
  for (std::int64_t i = 0; i < windows.size(); ++i) {
    draw(windows[i], values);
    write_window(tensor, windows[i], values);
  }
}

std::shared_ptr<DeferredTiles> deferred_tiles(const DeviceTensor& tensor, const DataProfile& profile,
                                              std::uint64_t seed) {
  if (tensor.spec.layout != Layout::Tile || tensor.spec.memory != Memory::Dram) return nullptr;
  return std::make_shared<DeferredTiles>(
      tensor, [tensor, draw = drawer_for(tensor, profile, seed)](std::int64_t page, std::byte* tile) {
        thread_local HostValues values;
        const Window window = window_of_tile(tensor, page);
        draw(window, values);
        make_tile(tensor.spec.dtype, window, values, tile);
      });
}

}  // namespace tilesim
