#include "sim/reference/verify.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "models/interface/error.hpp"
#include "sim/program/deferred_tiles.hpp"
#include "sim/program/seeded_data.hpp"
#include "sim/program/value_codecs.hpp"
#include "sim/reference/comparison.hpp"

namespace tilesim {
namespace {

using testing::HasSubstr;
using Floats = std::vector<float>;
using Integers = std::vector<std::int64_t>;

// A tensor in host memory, laid out as on a small chip.
struct Stored : DeviceTensor {
  std::vector<std::byte> memory;

  explicit Stored(const TensorSpec& wanted, const std::string& tensor_name = "x") {
    const ChipConfig chip{.compute_grid = {3, 2}, .dram = {.banks = 5, .read_alignment = 32}};
    name = tensor_name;
    spec = wanted;
    layout = lay_out(spec, chip);
    memory.resize(layout.banks * layout.bank_bytes());
    for (std::int64_t bank = 0; bank < layout.banks; ++bank) host.push_back(&memory[bank * layout.bank_bytes()]);
  }
};

template <class T>
std::vector<T> values_of(const DeviceTensor& tensor) {
  return Operand(tensor).all<T>();
}

std::int64_t count_wrong(DType dtype, const Floats& got, const Floats& wanted, const Tolerance& tolerance = {},
                         const Floats& slack = {}) {
  const Stored output({{std::ssize(got)}, dtype});
  write_tensor(output, got);
  return Comparison(output, tolerance, true).compare({0, 1, 0, std::ssize(got)}, {wanted, slack}).wrong;
}

TEST(HostTensor, TilesAreFacesWithPoisonedPadding) {
  const Stored tensor({{2, 17}, DType::F32});
  Floats values(34);
  for (int i = 0; i < 34; ++i) values[i] = static_cast<float>(i);
  write_tensor(tensor, values);
  const auto* tile = reinterpret_cast<const float*>(tensor.page(0));
  EXPECT_EQ(tile[15], 15);
  EXPECT_EQ(tile[16], 17);
  EXPECT_EQ(tile[256], 16);
  EXPECT_TRUE(std::isnan(tile[257]));
  EXPECT_TRUE(std::isnan(tile[32]));
}

TEST(HostTensor, SixteenBitFloatsKeepEveryPattern) {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    ASSERT_EQ(F16Codec::encode(F16Codec::decode(bits)), bits);
    ASSERT_EQ(Bf16Codec::encode(Bf16Codec::decode(bits)), bits);
  }
}

TEST(HostTensor, DoublesAndIntegersAreRoundedOnce) {
  EXPECT_EQ(stored_bits(1 + 0x1p-8, DType::Bf16), 0x3f80);
  EXPECT_EQ(stored_bits(1 + 0x1p-8 + 0x1p-40, DType::Bf16), 0x3f81);
  EXPECT_EQ(stored_bits((1L << 60) + (1L << 52) + 1, DType::Bf16), 0x5d81);
  EXPECT_EQ(stored_bits(std::int64_t{-2}, DType::I16), 0xfffe);
  EXPECT_THROW(stored_bits(std::int64_t{256}, DType::U8), Error);
  EXPECT_THROW(stored_bits(0.5, DType::I32), Error);
}

TEST(HostTensor, BlockFloatsRoundToEvenUnderTheRealValuesExponent) {
  const Stored tensor({{4}, DType::Bfp4});
  write_tensor(tensor, Floats{7.9F, -2.5F, 1.5F, 0.4F});
  EXPECT_EQ(values_of<float>(tensor), (Floats{7, -2, 2, 0}));
}

TEST(SeededData, DependsOnNeitherLayoutNorMemory) {
  for (const DType dtype : {DType::Bf16, DType::F64, DType::I16}) {
    const Shape shape{3, 45, 301};
    const Stored tiles({shape, dtype});
    generate_tensor(tiles, {DataProfile::Kind::Wide}, 7);
    for (const TensorSpec& spec :
         {TensorSpec{shape, dtype, Layout::RowMajor}, TensorSpec{shape, dtype, Layout::RowMajor, Memory::BlockSharded},
          TensorSpec{shape, dtype, Layout::RowMajor, Memory::L1, {}, 1000},
          TensorSpec{shape, dtype, Layout::Tile, Memory::WidthSharded, {}, 0, true}}) {
      const Stored other(spec);
      generate_tensor(other, {DataProfile::Kind::Wide}, 7);
      EXPECT_EQ(values_of<double>(other), values_of<double>(tiles));
    }
  }
}

TEST(SeededData, DeferredTilesAreTheStoredOnes) {
  for (const DType dtype : {DType::Bf16, DType::Bfp8, DType::F64, DType::I8}) {
    const Stored stored({{3, 45, 70}, dtype}), empty(stored.spec);
    generate_tensor(stored, {DataProfile::Kind::Close}, 7);
    const auto tiles = deferred_tiles(empty, {DataProfile::Kind::Close}, 7);
    std::vector<std::byte> tile(stored.layout.page_bytes);
    for (std::int64_t page = 0; page < stored.layout.pages(); ++page) {
      const auto [bank, offset] = stored.layout.locate(page);
      ASSERT_TRUE(tiles->supply(bank, offset, tile));
      ASSERT_TRUE(std::equal(tile.begin(), tile.end(), stored.page(page))) << name_of(dtype) << " page " << page;
    }
    EXPECT_TRUE(tiles->lacks(0, 1));
    EXPECT_FALSE(tiles->supply(0, 0, std::span(tile).first(32)));
    EXPECT_FALSE(tiles->lacks(0, 1));
    EXPECT_EQ(empty.memory, stored.memory);
  }
}

TEST(SeededData, GivesComparesEveryAnswer) {
  for (const DType dtype : {DType::Bf16, DType::U32, DType::I8, DType::Bool}) {
    const Stored a({{100}, dtype}, "a"), b({{100}, dtype}, "b");
    generate_tensor(a, {DataProfile::Kind::Close}, 0);
    generate_tensor(b, {DataProfile::Kind::Close}, 0);
    const auto left = values_of<double>(a), right = values_of<double>(b);
    std::set<int> orders;
    for (int i = 0; i < 100; ++i) orders.insert((left[i] > right[i]) - (left[i] < right[i]));
    EXPECT_EQ(orders.size(), 3) << name_of(dtype);
  }
}

TEST(Operand, BroadcastsAsNumpyDoes) {
  const Stored tensor({{2, 1, 2, 1}, DType::I32});
  write_tensor(tensor, Integers{1, 2, 3, 4});
  Integers values;
  Operand(tensor).read_broadcast({2, 2, 2, 3}, {1, 5, 1, 2}, values);
  EXPECT_EQ(values, (Integers{2, 2, 1, 1, 2, 2, 3, 3, 4, 4}));
}

TEST(Comparison, IsExactUnlessToldOtherwise) {
  EXPECT_EQ(count_wrong(DType::Bf16, {1, NAN, 0, INFINITY}, {1.001F, -NAN, -0.0F, INFINITY}), 0);
  EXPECT_EQ(count_wrong(DType::Bf16, {1, 1, NAN, INFINITY, 0}, {1.01F, NAN, 1, NAN, 1e-39F}), 5);
  EXPECT_EQ(count_wrong(DType::F32, {0, NAN}, {-0.0F, -NAN}, {.specials = Tolerance::Specials::SameBits}), 2);
  EXPECT_EQ(count_wrong(DType::F32, {0, 0}, {1e-39F, 1e-37F}, {.flushes_denormals = true}), 1);
}

TEST(Comparison, AddsUpItsAllowances) {
  EXPECT_EQ(count_wrong(DType::F32, {10.9F, 11.1F, 5}, {10, 10, INFINITY}, {.absolute = 0.5, .relative = 0.05}), 2);
  EXPECT_EQ(count_wrong(DType::Bf16, {129, 130}, {128, 128}, {.output_ulps = 1}), 1);
  EXPECT_EQ(count_wrong(DType::F32, {2, 2, NAN}, {1, 1, 1}, {}, {1, 0.5, INFINITY}), 1);
  EXPECT_EQ(count_wrong(DType::Bfp8, {100, 1, 1}, {100, 1.9F, 2.1F}), 1);
}

TEST(Verify, NamesTheFirstWrongValueAndHonoursLimits) {
  const Stored output({{3, 40, 500}, DType::F32});
  generate_tensor(output, {}, 1);
  HostTensor expected = read_tensor(output);
  EXPECT_TRUE(verify_values(expected, output).exact);
  hold<float>(expected.values)[(2 * 40 + 33) * 500 + 499] += 0.25F;
  const Verdict verdict = verify_values(expected, output);
  EXPECT_THAT(verdict.mismatch, HasSubstr("1 of 60000 values are wrong; the first, at [2, 33, 499]"));
  EXPECT_NEAR(verdict.atol, 0.25, 1e-6);
  EXPECT_NEAR(verdict.pcc, 1 - 0.0625 / 2 / 20000, 1e-7);
  EXPECT_EQ(verify_values(expected, output, {.atol = 0.3}).mismatch, "");
  EXPECT_THAT(verify_values(expected, output, {.atol = 0.2}).mismatch, HasSubstr("atol"));
  EXPECT_EQ(verify_values(expected, output, {.pcc = 0.999}).mismatch, "");
  EXPECT_THAT(verify_values(expected, output, {.pcc = 0.9999999}).mismatch, HasSubstr("PCC"));
}

// Its windows are its own, and a value that none of them covered would go unverified.
TEST(Reference, ARunningSumCoversEveryValueAlongAnyDimension) {
  for (const Shape& shape : {Shape{2, 3, 40, 300}, Shape{700, 35, 17}, Shape{9000, 70}, Shape{7, 200000}}) {
    const TensorSpec spec{shape, DType::I32};
    const HostValues ones = Integers(element_count(shape), 1);
    for (std::int64_t dim = 0; dim < std::ssize(shape); ++dim) {
      const std::int64_t stride = strides_of(shape)[dim];
      Integers counts(element_count(shape));
      for (std::int64_t i = 0; i < std::ssize(counts); ++i) counts[i] = i / stride % shape[dim] + 1;
      const Op op{.name = "cumsum", .attributes = {{"dim", dim}}};
      EXPECT_TRUE(evaluate_op(op, {Operand(spec, ones)}, spec, 2) == HostValues(counts)) << to_string(shape) << dim;
    }
  }
}

}  // namespace
}  // namespace tilesim
