// Whole commands, with results worked out by hand.
#include "models/numerics/datapath.hpp"

#include <gtest/gtest.h>

#include <bit>

#include "models/interface/error.hpp"

namespace tilesim::numerics {
namespace {

using enum abi::DataFormat;
using abi::kTileSide;
using abi::tile_index;

template <class T>
using Tile = std::array<T, abi::kTileValues>;

template <class T>
std::byte* bytes_of(Tile<T>& tile) {
  return reinterpret_cast<std::byte*>(tile.data());
}

Tile<float> filled(float value) {
  Tile<float> tile;
  tile.fill(value);
  return tile;
}

class DatapathTest : public testing::Test {
 protected:
  // Each value of the ramp is its row times 32 plus its column.
  DatapathTest() {
    datapath.start({.dst_32bit = true}, nullptr);
    for (std::uint32_t i = 0; i < abi::kTileValues; ++i)
      ramp[tile_index(i / kTileSide, i % kTileSide)] = static_cast<float>(i);
  }

  void unpack(Tile<float> tile, bool transposed = false) {
    datapath.submit(Unpack{bytes_of(tile), 0, Float32, OperandRole::Source, transposed});
  }

  template <class T = float>
  Tile<T> pack(Pack command = {}, Tile<T> held = {}) {
    command.target = bytes_of(held);
    datapath.submit(command);
    return held;
  }

  Tile<float> reduced(abi::ReduceOp op, abi::ReduceDim dim, Tile<float> tile, float scaler) {
    datapath.submit(ClearDst{0, 1});
    unpack(tile);
    unpack(filled(scaler));
    datapath.submit(MathReduce{0, op, dim});
    return pack({.keep = dim});
  }

  Datapath datapath;
  Tile<float> ramp;
};

TEST_F(DatapathTest, TilizesTransposesAndUntilizes) {
  Tile<std::uint16_t> rows;
  for (std::uint32_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<std::uint16_t>(0xf000 + i);
  datapath.submit(Unpack{bytes_of(rows), 2 * kTileSide, UInt16, OperandRole::Source, true});
  datapath.submit(MathCopy{});
  EXPECT_EQ(pack<std::uint16_t>({.format = UInt16})[tile_index(20, 3)], rows[3 * kTileSide + 20]);
  const auto part = pack<std::uint16_t>({.row_bytes = 2 * kTileSide, .rows = 2, .columns = 17, .format = UInt16});
  EXPECT_EQ(part[kTileSide + 16], rows[16 * kTileSide + 1]);
  EXPECT_EQ(part[kTileSide + 17], 0);
  EXPECT_EQ(part[2 * kTileSide], 0);
}

TEST_F(DatapathTest, BroadcastsTheSecondOperand) {
  using enum abi::Broadcast;
  for (const auto& [broadcast, expected] : {std::pair{None, 661}, {Row, 21}, {Column, 640}, {Scalar, 0}}) {
    unpack(filled(1));
    unpack(ramp);
    datapath.submit(MathBinary{0, abi::BinaryOp::Subtract, broadcast});
    EXPECT_EQ(pack()[tile_index(20, 21)], 1 - expected);
  }
}

TEST_F(DatapathTest, ReusesDstAsEitherOperand) {
  unpack(filled(5));
  datapath.submit(MathCopy{});
  unpack(filled(2));
  datapath.submit(MathBinary{.op = abi::BinaryOp::Subtract, .reuse = DstReuse::AsB});
  unpack(filled(4));
  datapath.submit(MathBinary{.op = abi::BinaryOp::Multiply, .reuse = DstReuse::AsA});
  EXPECT_EQ(pack(), filled(-12));
}

TEST_F(DatapathTest, Reduces) {
  using enum abi::ReduceDim;
  const Tile<float> rows = reduced(abi::ReduceOp::Sum, Row, ramp, 0.5f);
  EXPECT_EQ(rows[tile_index(17, 0)], (17 * 32 * 32 + 496) / 2);
  EXPECT_EQ(rows[tile_index(17, 1)], 0);
  EXPECT_EQ(reduced(abi::ReduceOp::Max, Column, ramp, 1)[tile_index(0, 19)], 31 * 32 + 19);
  EXPECT_EQ(reduced(abi::ReduceOp::Max, Scalar, filled(-3), 1)[0], -3);
  EXPECT_EQ(reduced(abi::ReduceOp::Sum, Scalar, filled(3), 0.5f)[0], 3 * 1024 / 4);
}

TEST_F(DatapathTest, PackerRoundsAwayButAccumulatesToEven) {
  unpack(filled(1 + 0x1p-8f));
  datapath.submit(MathCopy{});
  EXPECT_EQ(pack<std::uint16_t>({.format = Float16_b})[0], 0x3f81);
  EXPECT_EQ(pack<std::uint16_t>({.format = Float16})[0], 0x3c04);
  EXPECT_EQ(pack<std::uint16_t>({.format = Float16_b, .accumulate = true}, {0x3f80})[0], 0x4000);
}

TEST_F(DatapathTest, PackerRectifiesAtItsThreshold) {
  constexpr std::uint16_t kSix = 0x40c0;
  unpack(ramp);
  datapath.submit(MathCopy{});
  const Tile<float> floored = pack({.relu = abi::ReluMode::MinThreshold, .relu_threshold = kSix});
  const Tile<float> capped = pack({.relu = abi::ReluMode::MaxThreshold, .relu_threshold = kSix});
  EXPECT_EQ(std::pair(floored[6], floored[7]), std::pair(0.0f, 7.0f));
  EXPECT_EQ(std::pair(capped[5], capped[7]), std::pair(5.0f, 6.0f));
}

TEST_F(DatapathTest, FinishingARangeWaitsForTheCommandsThatUseIt) {
  DatapathWorkers workers(1);
  datapath.start({.dst_32bit = true}, &workers);
  Tile<float> operand;
  Tile<float> sums{};
  for (int i = 1; i <= 40; ++i) {
    datapath.finish(bytes_of(operand), sizeof(operand));
    operand.fill(static_cast<float>(i % 2));
    for (int side = 0; side < 2; ++side) datapath.submit(Unpack{bytes_of(operand), 0, Float32});
    datapath.submit(MathMatmul{});
  }
  datapath.submit(Pack{.target = bytes_of(sums)});
  datapath.finish(bytes_of(sums) + sizeof(sums) - 1, 1);
  EXPECT_EQ(sums, filled(20 * 32));
  datapath.finish();
}

TEST_F(DatapathTest, AWorkersFailureComesOutOfFinish) {
  DatapathWorkers workers(1);
  datapath.start({}, &workers);
  for (int i = 0; i < 8; ++i) datapath.submit(Unpack{bytes_of(ramp), 0, UInt16});
  datapath.submit(MathMatmul{0, 4, 4});
  for (int i = 0; i < 100; ++i) datapath.submit(ClearDst{0, 1});
  EXPECT_THROW(datapath.finish(), Error);
}

}  // namespace
}  // namespace tilesim::numerics
