// The interpreter against the RV32IM specification, and its cycles against hand counts.
#include "models/tensix/hart.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/chip/assembler.hpp"

namespace tilesim {
namespace {

using namespace assembler;

class BareHart final : public Hart {
 public:
  explicit BareHart(Code code) {
    code.push_back(i_type(0x67, 0, 0, 0, 0));  // returns
    decoded_ = decode(code);
    program = decoded_;
    upcoming = decoded_.data();
    costs = &kCosts;
    local_ram = ram_;
    l1 = l1_.data();
    direct_end = l1_.size();
  }

  // Of the code without its return.
  Cycle cycles() {
    EXPECT_EQ(run(kNever), Stop::Returned);
    return time;
  }

 private:
  bool load(std::uint32_t /*address*/, std::uint32_t /*bytes*/, void* /*value*/) override { return false; }
  bool store(std::uint32_t /*address*/, std::uint32_t /*bytes*/, const void* /*value*/) override { return false; }

  static constexpr RiscvConfig kCosts{.multiply_cycles = 2,
                                      .divide_cycles = 33,
                                      .mispredict_cycles = 2,
                                      .local_load_cycles = 2,
                                      .l1_load_cycles = 8,
                                      .l1_store_cycles = 5};
  std::vector<Instruction> decoded_;
  std::array<std::byte, 64> ram_{};
  std::array<std::byte, 2 * abi::kArgumentsBase> l1_{};
};

std::uint32_t result_of(std::uint32_t instruction, std::uint32_t a, std::uint32_t b) {
  BareHart hart({instruction});
  hart.registers[5] = a;
  hart.registers[6] = b;
  hart.cycles();
  return hart.registers[7];
}

// The specification's tables, in wide arithmetic.
std::uint32_t specified(std::uint32_t funct7, std::uint32_t funct3, std::uint32_t a, std::uint32_t b) {
  __extension__ using Wide = __int128;
  const Wide sa = static_cast<std::int32_t>(a), sb = static_cast<std::int32_t>(b), ua = a, ub = b;
  const std::array<Wide, 8> base{ua + ub, ua << (b & 31), sa<sb, ua<ub, ua ^ ub, ua>>(b & 31), ua | ub, ua & ub};
  const std::array<Wide, 8> multiply{ua * ub,          sa * sb >> 32,    sa * ub >> 32,    ua * ub >> 32,
                                     b ? sa / sb : -1, b ? ua / ub : -1, b ? sa % sb : sa, b ? ua % ub : ua};
  if (funct7 == 0x20) return static_cast<std::uint32_t>(funct3 == 0 ? ua - ub : sa >> (b & 31));
  return static_cast<std::uint32_t>(funct7 == 1 ? multiply[funct3] : base[funct3]);
}

std::vector<std::uint32_t> operands() {
  std::vector<std::uint32_t> values{0, 1, 2, 31, 32, 0x7ff, 0x7fffffff, 0x80000000, 0xfffff800, 0xffffffff};
  std::mt19937 random(1);
  for (int i = 0; i < 8; ++i) values.push_back(random());
  return values;
}

TEST(Hart, ArithmeticFollowsTheSpecification) {
  for (const std::uint32_t funct7 : {0x00, 0x01, 0x20}) {
    for (std::uint32_t funct3 = 0; funct3 < 8; ++funct3) {
      if (funct7 == 0x20 && funct3 != 0 && funct3 != 5) continue;
      for (const std::uint32_t a : operands()) {
        for (const std::uint32_t b : operands()) {
          ASSERT_EQ(result_of(r_type(funct7, funct3, 7, 5, 6), a, b), specified(funct7, funct3, a, b))
              << funct7 << " " << funct3;
          if (funct7 == 1 || (funct7 == 0x20 && funct3 == 0)) continue;
          const bool shifts = funct3 % 4 == 1;
          const std::int32_t immediate =
              shifts ? static_cast<std::int32_t>(funct7 << 5 | (b & 31)) : static_cast<std::int32_t>(b << 20) >> 20;
          ASSERT_EQ(result_of(i_type(0x13, funct3, 7, 5, immediate), a, 0), specified(funct7, funct3, a, immediate))
              << funct3;
        }
      }
    }
  }
}

TEST(Hart, BranchesFollowTheSpecification) {
  for (const std::uint32_t a : operands()) {
    for (const std::uint32_t b : operands()) {
      const bool less = static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);
      const std::pair<std::uint32_t, bool> cases[] = {{0, a == b}, {1, a != b}, {4, less},
                                                      {5, !less},  {6, a < b},  {7, a >= b}};
      for (const auto& [funct3, taken] : cases) {
        BareHart hart({branch(funct3, 5, 6, 8), addi(7, 0, 1)});
        hart.registers[5] = a;
        hart.registers[6] = b;
        // A forward branch is predicted not taken.
        ASSERT_EQ(hart.cycles(), taken ? 3 : 2);
        ASSERT_EQ(hart.registers[7], taken ? 0U : 1U);
      }
    }
  }
}

TEST(Hart, LoadsExtendAndStoresTruncate) {
  for (const std::uint32_t base : {abi::kLocalBase, abi::kArgumentsBase}) {
    BareHart hart({store(2, 5, 6, -4), store(0, 5, 0, -4), load(0, 10, 5, -1), load(4, 11, 5, -1), load(1, 12, 5, -2),
                   load(5, 13, 5, -2), load(2, 14, 5, -4), store(1, 5, 6, -2), load(2, 15, 5, -4)});
    hart.registers[5] = base + 8;
    hart.registers[6] = 0x8182f3f4;
    hart.cycles();
    EXPECT_EQ(std::vector(&hart.registers[10], &hart.registers[16]),
              (std::vector<std::uint32_t>{0xffffff81, 0x81, 0xffff8182, 0x8182, 0x8182f300, 0xf3f4f300}));
  }
}

TEST(Hart, JumpsLinkAndRegisterZeroStaysZero) {
  constexpr std::uint32_t kAuipcX5 = 0x00000297, kJalX1Plus8 = 0x008000ef;
  BareHart hart(
      {kAuipcX5, kJalX1Plus8, addi(7, 0, 1), i_type(0x67, 0, 6, 5, 21), addi(7, 0, 2), addi(0, 0, 9), addi(8, 0, 0)});
  hart.cycles();
  EXPECT_EQ(hart.registers[1], abi::kCodeBase + 8);
  EXPECT_EQ(hart.registers[6], abi::kCodeBase + 16);
  EXPECT_EQ(hart.registers[7], 0U);
  EXPECT_EQ(hart.registers[8], 0U);
}

TEST(Hart, CountsCycles) {
  // One to set the counter, ten turns of two, and a mispredicted exit.
  EXPECT_EQ(BareHart({addi(5, 0, 10), addi(5, 5, -1), branch(1, 5, 0, -4)}).cycles(), 1 + 20 + 2);
  EXPECT_EQ(BareHart({r_type(1, 0, 7, 5, 6)}).cycles(), 2);
  EXPECT_EQ(BareHart({addi(5, 0, -1), addi(6, 0, 3), r_type(1, 5, 7, 5, 6)}).cycles(), 2 + 33);
  const std::uint32_t point_at_l1 = lui(5, abi::kArgumentsBase);
  EXPECT_EQ(BareHart({point_at_l1, load(2, 6, 5, 0), addi(6, 6, 1)}).cycles(), 1 + 8 + 1);
  // Other work hides some of a load's latency.
  EXPECT_EQ(BareHart({point_at_l1, load(2, 6, 5, 0), addi(7, 0, 1), addi(8, 0, 1), addi(6, 6, 1)}).cycles(), 1 + 8 + 1);
  EXPECT_EQ(BareHart({point_at_l1, store(2, 5, 0, 0)}).cycles(), 1 + 5);
}

TEST(Hart, StopsAtWhatItCannotRun) {
  EXPECT_THROW(BareHart({0xffffffff}).cycles(), KernelFault);
  EXPECT_THROW(BareHart({i_type(0x67, 0, 0, 0, 64)}).cycles(), KernelFault);
  EXPECT_THROW(BareHart({branch(0, 0, 0, 2000)}).cycles(), KernelFault);
  EXPECT_EQ(BareHart({branch(0, 0, 0, 0)}).run(1000), Hart::Stop::OutOfTime);
}

}  // namespace
}  // namespace tilesim
