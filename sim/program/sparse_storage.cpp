#include "sim/program/sparse_storage.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

using Integers = std::vector<std::int64_t>;

// The arrays of one batch, and how many values it has.
struct BatchArrays {
  std::vector<Integers> arrays;
  std::int64_t nodes = 1;
};

// Sorts the entries by their level coordinates, and then makes one level after another. A node is one stored
// coordinate of a level; `nodes_` holds each entry's node on the latest level.
class StorageBuilder {
 public:
  StorageBuilder(const SparseEntries& entries, const SparseEncoding& encoding, DType dtype)
      : entries_(entries),
        encoding_(encoding),
        dtype_(dtype),
        strides_(strides_of(entries.shape)),
        nodes_(entries.size()) {}

  SparseStorage build() {
    check_explicit_value();
    for (const SparseLevel& level : encoding_.levels) plan_level(level);
    sort_by_levels();
    const std::vector<BatchArrays> batches = build_batches();
    for (std::size_t array = 0; array < layout().arrays.size(); ++array) join_batches(batches, array);
    place_values(std::ranges::max(batches, {}, &BatchArrays::nodes).nodes);
    return std::move(storage_);
  }

 private:
  SparseLayout& layout() { return storage_.layout; }

  std::int64_t coordinate(std::size_t level, std::int64_t entry) const {
    const SparseLevel& own = encoding_.levels[level];
    if (own.part == LevelPart::Counter) return counts_[level][entry];
    const std::int64_t at = entries_.indices[entry] / strides_[own.dimension] % entries_.shape[own.dimension];
    return own.part == LevelPart::Whole ? at : own.part == LevelPart::Block ? at / own.block : at % own.block;
  }

  void check_explicit_value() const {
    if (!encoding_.explicit_value) return;
    SparseEntries wanted{{1}, {0}, repeated(*encoding_.explicit_value)};
    convert_entries(wanted, dtype_);
    if (wanted.size() == 0)
      throw bad_input("explicitVal is zero in {}; it is the value of the non-zeros", name_of(dtype_));
    const auto check = [&]<class T>(const std::vector<T>& values) {
      const T value = hold<T>(wanted.values)[0];
      const auto other = std::ranges::find_if(values, [&](T each) { return each != value; });
      if (other == values.end()) return;
      throw bad_input("element {} is {}, but the encoding's explicitVal is {}; remove explicitVal, or use a pattern",
                      entries_.place_of(other - values.begin()), *other, value);
    };
    std::visit(check, entries_.values);
  }

  std::size_t add_array(std::string name, DType dtype) {
    layout().arrays.push_back({std::move(name), dtype, batch_shape_});
    return layout().arrays.size() - 1;
  }

  std::int64_t counter_size(const SparseLevel& level, const Integers& counts) const {
    const auto fullest = std::ranges::max_element(counts);
    const std::int64_t needed = fullest == counts.end() ? 1 : *fullest + 1;
    if (level.size == 0) return round_up(needed, level.block);
    if (needed <= level.size) return level.size;
    throw bad_input(
        "element {} is non-zero number {} with its d{}, but the encoding has {} slices; --bind its symbol to {} or "
        "more",
        entries_.place_of(fullest - counts.begin()), needed, level.dimension, level.size,
        ceil_div(needed, level.block));
  }

  void plan_level(const SparseLevel& level) {
    const std::size_t number = layout().levels.size();
    const Integers& counts =
        counts_.emplace_back(level.part == LevelPart::Counter ? count_along(entries_, level.dimension) : Integers());
    StoredLevel stored{level.part == LevelPart::Counter ? counter_size(level, counts) : level.size};
    if (level.format == LevelFormat::Batch) batch_shape_.push_back(stored.size);
    if (level.format == LevelFormat::Compressed || level.format == LevelFormat::LooseCompressed) {
      stored.positions = add_array(fmt::format("pos{}", number), encoding_.position_type);
    }
    if (level.format == LevelFormat::Singleton && !level.soa) {
      const StoredLevel& parent = layout().levels.back();
      stored.coordinates = parent.coordinates;
      stored.offset = parent.offset + 1;
    } else if (!level.is_dense()) {
      stored.coordinates = add_array(fmt::format("crd{}", number), encoding_.coordinate_type);
    }
    layout().levels.push_back(stored);
    for (StoredLevel& each : layout().levels) {
      if (each.coordinates == stored.coordinates) each.stride = stored.offset + 1;
    }
  }

  void sort_by_levels() {
    Integers keys(entries_.size());
    std::int64_t span = 1;
    for (std::size_t level = 0; level < encoding_.levels.size(); ++level) {
      const std::int64_t size = layout().levels[level].size;
      if (__builtin_mul_overflow(span, size, &span))
        throw bad_input("the levels' sizes multiply to more than the limit of 2^63");
      for (std::int64_t entry = 0; entry < entries_.size(); ++entry)
        keys[entry] = keys[entry] * size + coordinate(level, entry);
    }
    order_ = sorting_order(keys);
  }

  std::int64_t batch_of(std::int64_t entry) const {
    std::int64_t batch = 0;
    for (std::size_t level = 0; level < batch_shape_.size(); ++level)
      batch = batch * batch_shape_[level] + coordinate(level, entry);
    return batch;
  }

  std::vector<BatchArrays> build_batches() {
    constexpr std::int64_t kMostBatches = 1 << 20;
    const std::int64_t count = element_count(batch_shape_);
    if (count > kMostBatches)
      throw bad_input("the batch levels make {} batches, and the limit is 2^20; use dense levels", count);
    std::vector<BatchArrays> batches(count, {std::vector<Integers>(layout().arrays.size())});
    auto first = order_.begin();
    for (std::int64_t batch = 0; batch < count; ++batch) {
      const auto end =
          std::partition_point(first, order_.end(), [&](std::int64_t entry) { return batch_of(entry) == batch; });
      for (std::size_t level = batch_shape_.size(); level < encoding_.levels.size(); ++level) {
        build_level(level, {first, end}, batches[batch]);
        check_stored_count(batches[batch].nodes * count, fmt::format("entries on level {}", level));
      }
      first = end;
    }
    return batches;
  }

  void build_level(std::size_t level, std::span<const std::int64_t> sorted, BatchArrays& batch) {
    const StoredLevel& stored = layout().levels[level];
    if (stored.positions) return compress(level, sorted, batch);
    if (stored.coordinates) return fill_groups(level, sorted, batch);
    for (const std::int64_t entry : sorted) nodes_[entry] = nodes_[entry] * stored.size + coordinate(level, entry);
    batch.nodes *= stored.size;
  }

  std::int64_t checked_coordinate(std::size_t level, std::int64_t entry) const {
    const std::int64_t value = coordinate(level, entry);
    if (value <= highest_coordinate_) return value;
    throw bad_input("element {} has coordinate {} on level {}, too large for crdWidth = {}; widen it",
                    entries_.place_of(entry), value, level, value_bits(encoding_.coordinate_type));
  }

  void compress(std::size_t level, std::span<const std::int64_t> sorted, BatchArrays& batch) {
    const StoredLevel& stored = layout().levels[level];
    const std::int64_t highest_position = integer_range(encoding_.position_type).second;
    Integers positions(batch.nodes + 1), &coordinates = batch.arrays[*stored.coordinates];
    std::pair<std::int64_t, std::int64_t> latest{-1, -1};
    batch.nodes = 0;
    for (const std::int64_t entry : sorted) {
      const std::pair node{nodes_[entry], checked_coordinate(level, entry)};
      if (std::exchange(latest, node) != node || !encoding_.levels[level].unique) {
        ++positions[node.first + 1];
        coordinates.insert(coordinates.end(), stored.stride, node.second);
        if (++batch.nodes > highest_position) {
          throw bad_input("element {} takes position {} on level {}, too large for posWidth = {}; widen it",
                          entries_.place_of(entry), batch.nodes, level, value_bits(encoding_.position_type));
        }
      }
      nodes_[entry] = batch.nodes - 1;
    }
    std::partial_sum(positions.begin(), positions.end(), positions.begin());
    if (encoding_.levels[level].format == LevelFormat::Compressed) {
      batch.arrays[*stored.positions] = std::move(positions);
      return;
    }
    // Each parent's own start and end, and as in MLIR a spare one.
    Integers& pairs = batch.arrays[*stored.positions];
    for (std::size_t i = 0; i < 2 * positions.size() - 1; ++i) pairs.push_back(positions[(i + 1) / 2]);
  }

  // Singleton and structured levels give every parent the same number of nodes. Zeros at the lowest free coordinates
  // make up for a group that has fewer non-zeros.
  void fill_groups(std::size_t level, std::span<const std::int64_t> sorted, BatchArrays& batch) {
    const StoredLevel& stored = layout().levels[level];
    const std::int64_t kept = std::max<std::int64_t>(encoding_.levels[level].kept, 1), parents = batch.nodes;
    check_stored_count(batch.nodes *= kept, "coordinates");
    Integers &coordinates = batch.arrays[*stored.coordinates], group;
    coordinates.resize(batch.nodes * stored.stride);
    auto next = sorted.begin();
    for (std::int64_t parent = 0; parent < parents; ++parent) {
      const auto first = next;
      for (group.clear(); next != sorted.end() && nodes_[*next] == parent; ++next) {
        const std::int64_t value = checked_coordinate(level, *next);
        if (group.empty() || group.back() != value) group.push_back(value);
        if (std::ssize(group) > kept) throw overfull(level, *next);
      }
      for (std::int64_t spare = 0; std::ssize(group) < kept; ++spare) {
        const auto place = std::ranges::lower_bound(group, spare);
        if (place == group.end() || *place != spare) group.insert(place, spare);
        pads_groups_ = true;
      }
      for (std::int64_t i = 0; i < kept; ++i)
        coordinates[(parent * kept + i) * stored.stride + stored.offset] = group[i];
      for (const std::int64_t entry : std::span(first, next)) {
        nodes_[entry] = parent * kept + (std::ranges::lower_bound(group, coordinate(level, entry)) - group.begin());
      }
    }
  }

  Error overfull(std::size_t level, std::int64_t entry) const {
    const SparseLevel& own = encoding_.levels[level];
    if (own.format == LevelFormat::Singleton) {
      return bad_input(
          "element {} is a second one under its parent, but level {} is singleton; make the level before it nonunique",
          entries_.place_of(entry), level);
    }
    return bad_input(
        "element {0} makes {1} non-zeros in its group of {3}, but structured[{2}, {3}] allows {2}; prune the data "
        "first",
        entries_.place_of(entry), own.kept + 1, own.kept, own.size);
  }

  // Every batch gets the room of the longest.
  void join_batches(const std::vector<BatchArrays>& batches, std::size_t array) {
    std::size_t length = 0;
    for (const BatchArrays& batch : batches) length = std::max(length, batch.arrays[array].size());
    check_stored_count(static_cast<std::int64_t>(length * batches.size()), "numbers in " + layout().arrays[array].name);
    Integers joined(length * batches.size());
    for (std::size_t i = 0; i < batches.size(); ++i)
      std::ranges::copy(batches[i].arrays[array], joined.data() + i * length);
    layout().arrays[array].shape.push_back(static_cast<std::int64_t>(length));
    storage_.contents.emplace_back(std::move(joined));
  }

  void place_values(std::int64_t length) {
    for (std::int64_t entry = 0; entry < entries_.size(); ++entry) nodes_[entry] += batch_of(entry) * length;
    storage_.places = std::move(nodes_);
    const bool stores_zeros = encoding_.levels.back().is_dense() || pads_groups_;
    if (encoding_.explicit_value && !stores_zeros) return;
    layout().values = add_array("values", dtype_);
    layout().arrays.back().shape.push_back(length);
    const auto scatter = [&]<class T>(const std::vector<T>& values) {
      std::vector<T> stored(length * element_count(batch_shape_));
      for (std::size_t entry = 0; entry < values.size(); ++entry) stored[storage_.places[entry]] = values[entry];
      storage_.contents.emplace_back(std::move(stored));
    };
    std::visit(scatter, entries_.values);
  }

  const SparseEntries& entries_;
  const SparseEncoding& encoding_;
  DType dtype_;
  std::int64_t highest_coordinate_ = integer_range(encoding_.coordinate_type).second;
  Shape strides_;
  Shape batch_shape_;
  std::vector<Integers> counts_;  // the coordinates of each counter level
  Integers order_;
  Integers nodes_;
  bool pads_groups_ = false;
  SparseStorage storage_;
};

}  // namespace

SparseStorage build_storage(const SparseEntries& entries, const SparseEncoding& encoding, DType dtype) {
  return StorageBuilder(entries, encoding, dtype).build();
}

}  // namespace tilesim
