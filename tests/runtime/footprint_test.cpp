#include "sim/runtime/footprint.hpp"

#include <gtest/gtest.h>

#include "models/config/load_config.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kTensorBytes = std::int64_t{2048} * 2048 * 2;

std::int64_t peak_of_three_negations(Layout first_layout) {
  Program program;
  program.tensors.push_back({.name = "t0", .spec = {{2048, 2048}, DType::Bf16, first_layout}});
  for (int i = 0; i < 3; ++i) {
    program.steps.push_back(
        {Op{.name = "neg", .inputs = {fmt::format("t{}", i)}, .output = fmt::format("t{}", i + 1)}});
  }
  return peak_bytes(program, plan_program(program), load_config(kDefaultPreset));
}

TEST(Footprint, TensorsCountUntilTheirLastUse) { EXPECT_EQ(peak_of_three_negations(Layout::Tile), 2 * kTensorBytes); }

TEST(Footprint, ATiledCopyOfARowMajorInputCounts) {
  EXPECT_EQ(peak_of_three_negations(Layout::RowMajor), 3 * kTensorBytes);
}

}  // namespace
}  // namespace tilesim
