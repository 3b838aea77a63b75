#include "sim/check/range_map.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tilesim {
namespace {

constexpr int kAbsent = -1;

std::vector<int> bytes_of(const RangeMap<int>& map, ByteRange range) {
  std::vector<int> bytes(range.size(), kAbsent);
  map.each(range, [&](ByteRange part, int value) {
    for (std::uint64_t address = part.begin; address < part.end; ++address) bytes.at(address - range.begin) = value;
  });
  return bytes;
}

// Mostly short ranges, so that it grows many leaves for the long ones to join.
TEST(RangeMap, AgreesWithAValueForEachByte) {
  constexpr std::uint64_t kSize = 1500;
  std::mt19937 random(1);
  RangeMap<int> map;
  std::vector<int> expected(kSize, kAbsent);
  for (int step = 0; step < 6000; ++step) {
    const std::uint64_t begin = random() % kSize, longest = step % 200 == 0 ? kSize : 6;
    const ByteRange range{begin, std::min(kSize, begin + 1 + random() % longest)};
    const std::span bytes = std::span(expected).subspan(range.begin, range.size());
    if (const auto choice = random() % 3; choice == 0) {
      map.assign(range, step);
      std::ranges::fill(bytes, step);
    } else if (choice == 1) {
      map.erase(range);
      std::ranges::fill(bytes, kAbsent);
    } else {
      map.edit(range, [](ByteRange, int& value) { ++value; });
      for (int& value : bytes) value = std::max(value, 0) + 1;
    }
    const ByteRange probed = ByteRange::of(random() % (kSize - 3), 3);
    const std::optional<ByteRange> gap = map.gap_around(probed);
    const ByteRange claimed = gap ? ByteRange{gap->begin, std::min(gap->end, kSize)} : probed;
    ASSERT_TRUE(claimed.covers(probed));
    ASSERT_EQ(gap.has_value(), std::all_of(expected.begin() + claimed.begin, expected.begin() + claimed.end,
                                           [](int value) { return value == kAbsent; }));
    const ByteRange shown{random() % (range.begin + 1), kSize - random() % (kSize - range.end + 1)};
    ASSERT_EQ(bytes_of(map, shown), std::vector(expected.begin() + shown.begin, expected.begin() + shown.end)) << step;
  }
}

}  // namespace
}  // namespace tilesim
