#include "sim/runtime/allocator.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tilesim {
namespace {

TEST(Allocator, FillsFromItsEndAndReusesGaps) {
  Allocator top(100, 1000, 64, Allocator::From::Top);
  EXPECT_EQ(top.allocate(1), 896);
  EXPECT_EQ(top.allocate(100), 768);
  top.free(896, 1);
  EXPECT_EQ(top.lowest_used(), 768);
  EXPECT_EQ(top.allocate(64), 896);
  EXPECT_EQ(top.allocate(641), std::nullopt);
  EXPECT_EQ(top.allocate(640), 128);
}

TEST(Allocator, NeverOverlapsAndMergesAllAgain) {
  Allocator allocator(0, 1 << 16, 16, Allocator::From::Bottom);
  std::vector<std::pair<std::int64_t, std::int64_t>> live;
  std::mt19937 random(5);
  for (int turn = 0; turn < 2000; ++turn) {
    const std::int64_t bytes = 1 + static_cast<std::int64_t>(random() % 3000);
    if (const auto address = allocator.allocate(bytes)) {
      for (const auto& [other, size] : live) ASSERT_TRUE(*address + bytes <= other || other + size <= *address);
      live.emplace_back(*address, bytes);
    } else {
      std::swap(live[random() % live.size()], live.back());
      allocator.free(live.back().first, live.back().second);
      live.pop_back();
    }
  }
  for (const auto& [address, bytes] : live) allocator.free(address, bytes);
  EXPECT_EQ(allocator.largest_free(), 1 << 16);
}

}  // namespace
}  // namespace tilesim
