#include "sim/program/seeded_entries.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "sim/program/sparse_encoding.hpp"

namespace tilesim {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr double kDefaultDensity = 0.1;
constexpr double kMostByDefault = 1 << 22;
constexpr std::int64_t kSmallInteger = 8;

// The standard's distributions differ between libraries, but its engines do not.
class Random {
 public:
  Random(const std::string& name, std::uint64_t seed) {
    std::vector<std::uint64_t> words{seed, seed >> 32};
    for (const unsigned char letter : name) words.push_back(letter);
    std::seed_seq sequence(words.begin(), words.end());
    engine_.seed(sequence);
  }

  std::int64_t below(std::int64_t end) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(end));
  }
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  // Appends `count` of the numbers from `first` to `first + range`, rising.
  void pick_densely(std::int64_t first, std::int64_t range, std::int64_t count, Integers& picked) {
    for (std::int64_t i = 0; count > 0; ++i) {
      if (below(range - i) >= count) continue;
      picked.push_back(first + i);
      --count;
    }
  }

  // The same from 0, in time that follows the count.
  Integers pick(std::int64_t range, std::int64_t count) {
    Integers picked;
    if (count > range / 8) pick_densely(0, range, count, picked);
    while (std::ssize(picked) < count) {
      while (std::ssize(picked) < count) picked.push_back(below(range));
      std::ranges::sort(picked);
      picked.erase(std::ranges::unique(picked).begin(), picked.end());
    }
    return picked;
  }

 private:
  std::mt19937_64 engine_;
};

SparseEncoding all_dense(const Shape& shape) {
  SparseEncoding encoding{.shape = shape, .stored_shape = shape};
  for (std::size_t d = 0; d < shape.size(); ++d) encoding.levels.push_back({.dimension = d, .size = shape[d]});
  return encoding;
}

// Each of these two gives indices that count through the levels' coordinates, of which there are `all`.
Integers fill_groups(const SparseLevel& level, std::int64_t all, double density, Random& random) {
  check_stored_count(all / level.size * level.kept, "values");
  Integers picked;
  for (std::int64_t first = 0; first < all; first += level.size)
    random.pick_densely(first, level.size, level.kept, picked);
  const double share = density * static_cast<double>(level.size) / static_cast<double>(level.kept);
  if (share < 1) std::erase_if(picked, [&](std::int64_t) { return random.fraction() >= share; });
  return picked;
}

Integers fill_blocks(const std::vector<SparseLevel>& levels, std::int64_t all, double density, Random& random) {
  std::int64_t block = 1;
  if (!std::ranges::all_of(levels, &SparseLevel::is_dense)) {
    for (auto level = levels.rbegin(); level->is_dense(); ++level) block *= level->size;
  }
  const std::int64_t blocks = all / block;
  const std::int64_t filled =
      std::max<std::int64_t>(std::llround(density * static_cast<double>(blocks)), density > 0 ? 1 : 0);
  check_stored_count(filled * block, "non-zeros");
  Integers picked;
  for (const std::int64_t number : random.pick(blocks, filled)) {
    for (std::int64_t i = 0; i < block; ++i) picked.push_back(number * block + i);
  }
  return picked;
}

// Leaves out what lies in the padding of blocks.
Integers element_indices(const Integers& picked, const std::vector<SparseLevel>& levels, const Shape& shape) {
  const Shape strides = strides_of(shape);
  Integers indices;
  Shape place;
  for (std::int64_t rest : picked) {
    place.assign(shape.size(), 0);
    for (auto level = levels.rbegin(); level != levels.rend(); rest /= level++->size) {
      place[level->dimension] += rest % level->size * level->weight();
    }
    if (!std::ranges::equal(place, shape, std::less())) continue;
    indices.push_back(std::inner_product(place.begin(), place.end(), strides.begin(), std::int64_t{0}));
  }
  if (!std::ranges::is_sorted(indices)) std::ranges::sort(indices);
  return indices;
}

HostValues draw_values(std::int64_t count, DType dtype, const DataProfile& profile, Random& random) {
  if (is_float(dtype)) {
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return std::lerp(profile.low, profile.high, random.fraction()); });
    return values;
  }
  Integers values(count);
  std::ranges::generate(values, [&] {
    const std::int64_t size = dtype == DType::Bool ? 1 : 1 + random.below(kSmallInteger);
    return is_signed(dtype) && random.below(2) == 0 ? -size : size;
  });
  return values;
}

// A bound counter has room for only so many.
void drop_past_counter(SparseEntries& entries, const SparseLevel& counter) {
  std::vector<bool> keeps;
  for (const std::int64_t count : count_along(entries, counter.dimension)) keeps.push_back(count < counter.size);
  keep_entries(entries, keeps);
}

}  // namespace

SparseEntries generate_entries(const std::string& name, const TensorSpec& spec, std::optional<double> density,
                               const DataProfile& profile, std::uint64_t seed) {
  const SparseEncoding encoding = spec.encoding ? *spec.encoding : all_dense(spec.shape);
  std::vector<SparseLevel> levels = encoding.levels;
  std::erase_if(levels, [](const SparseLevel& level) { return level.part == LevelPart::Counter; });
  std::int64_t all = 1;
  for (const SparseLevel& level : levels) all *= level.size;

  Random random(name, seed);
  const double usual = std::min(kDefaultDensity, kMostByDefault / static_cast<double>(all));
  const bool is_structured = !levels.empty() && levels.back().format == LevelFormat::Structured;
  const Integers picked = is_structured ? fill_groups(levels.back(), all, density.value_or(1), random)
                                        : fill_blocks(levels, all, density.value_or(usual), random);
  SparseEntries entries{encoding.stored_shape, element_indices(picked, levels, encoding.stored_shape)};
  entries.values = encoding.explicit_value ? repeated(*encoding.explicit_value, entries.size())
                                           : draw_values(entries.size(), spec.dtype, profile, random);
  for (const SparseLevel& level : encoding.levels) {
    if (level.part == LevelPart::Counter && level.size > 0) drop_past_counter(entries, level);
  }
  return entries;
}

}  // namespace tilesim
