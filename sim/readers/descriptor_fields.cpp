#include "sim/readers/descriptor_fields.hpp"

#include <filesystem>

namespace tilesim {
namespace {

Coord coord_at(const Field& list, std::size_t first) {
  constexpr std::int64_t kLargest = 255;
  return {static_cast<int>(list.items()[first].integer(0, kLargest)),
          static_cast<int>(list.items()[first + 1].integer(0, kLargest))};
}

CoreRange read_core_range(const Field& field) {
  const std::size_t size = field.is_list() ? field.items().size() : 0;
  if (size != 2 && size != 4) throw field.mismatch("ranges of cores, each [x0, y0, x1, y1]");
  const CoreRange range{coord_at(field, 0), coord_at(field, size - 2)};
  if (range.first.x > range.last.x || range.first.y > range.last.y) {
    throw field.error("the range [{}, {}, {}, {}] of '{}' ends before it starts; give it as [x0, y0, x1, y1]",
                      range.first.x, range.first.y, range.last.x, range.last.y, field.key());
  }
  return range;
}

}  // namespace

Coord read_core(const Field& field) {
  if (!field.is_list() || field.items().size() != 2) throw field.mismatch("a core, [x, y]");
  return coord_at(field, 0);
}

CoreRanges read_core_ranges(const Field& field) {
  constexpr std::size_t kMostRanges = 4096;
  if (field.items().empty() || field.items().size() > kMostRanges)
    throw field.mismatch(fmt::format("1 to {} ranges of cores", kMostRanges));
  if (field.items()[0].is_scalar()) return {read_core_range(field)};
  CoreRanges ranges;
  for (const Field& item : field.items()) ranges.push_back(read_core_range(item));
  return ranges;
}

DType read_dtype(const Field& field) try { return parse_dtype(field.text()); } catch (const Error& error) {
  throw error.at(field.where());
}

Fidelity read_fidelity(const Field& field) {
  return static_cast<Fidelity>(1 + field.choice({kFidelityNames.begin(), kFidelityNames.end()}));
}

std::string read_path(const Field& field) {
  if (field.text().empty()) throw field.mismatch("a path");
  return (std::filesystem::path(field.where().file).parent_path() / field.text()).lexically_normal();
}

}  // namespace tilesim
