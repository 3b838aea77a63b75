// Cores on a chip, running bare traps, against hand-computed cycles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "models/chip/chip.hpp"
#include "models/config/load_config.hpp"
#include "tests/chip/assembler.hpp"

namespace tilesim {
namespace {

using abi::Trap;
using enum Processor;

constexpr std::uint32_t kBuffer = 0x20000, kTile = 2048;

struct Call {
  Trap trap;
  std::vector<std::uint32_t> arguments;
};
using Calls = std::vector<Call>;

Calls repeated(int times, const Calls& calls, Calls before = {}) {
  for (int i = 0; i < times; ++i) before.insert(before.end(), calls.begin(), calls.end());
  return before;
}

// Round figures, so that the sums below are easy to follow. Setting an argument takes 2 cycles.
class Cores : public testing::Test {
 protected:
  void add(Coord core, Processor processor, const Calls& calls) {
    HartImage image;
    for (const Call& call : calls) assembler::append_trap(image.code, call.trap, call.arguments);
    assembler::append_trap(image.code, Trap::Exit);
    auto own = std::ranges::find(launch.cores, core, &CoreLaunch::core);
    if (own == launch.cores.end()) {
      own = launch.cores.insert(
          own, {core, {}, {{0, kBuffer, 2 * kTile, kTile}, {1, 2 * kBuffer, 2 * kTile, kTile}}, {{0, 0}}});
    }
    own->kernels.push_back({launch.kernels.size()});
    KernelLaunch& kernel = launch.kernels.emplace_back();
    kernel.images[static_cast<std::size_t>(processor)] = std::make_shared<HartImage>(std::move(image));
    kernel.compute = compute;
  }

  // The cycles that each further repeat adds, once the pipeline is full.
  template <class Build>
  Cycle period(const Build& build) {
    const auto cycles = [&](int repeats) {
      launch = {};
      build(repeats);
      return chip.run(launch).cycles;
    };
    return (cycles(30) - cycles(20)) / 10;
  }

  Chip chip{load_config(kDefaultPreset, {{"launch.go_hop_cycles", "0"},
                                         {"launch.riscv0_start_cycles", "0"},
                                         {"launch.riscv1_start_cycles", "0"},
                                         {"riscv.cb_call_cycles", "10"},
                                         {"noc.link_efficiency", "1"},
                                         {"noc.read_issue_cycles", "20"},
                                         {"noc.write_issue_cycles", "20"},
                                         {"noc.command_cycles", "0"},
                                         {"noc.barrier_cycles", "10"},
                                         {"l1.noc_cycles", "10"},
                                         {"l1.noc_read_bytes_per_cycle", "64"},
                                         {"math.call_cycles", "10"},
                                         {"math.handover_cycles", "0"},
                                         {"sfpu.call_cycles", "10"},
                                         {"sfpu.cycles.exp", "1000"},
                                         {"pack.call_cycles", "10"},
                                         {"math.product_cycles", "16"},
                                         {"unpack.matmul_switch_cycles", "0"},
                                         {"unpack.matmul_bytes_per_cycle", "64"},
                                         {"pack.bytes_per_cycle", "4"}})};
  Launch launch;
  ComputeConfig compute;
};

TEST_F(Cores, AReadGoesRoundTheRingAndBringsItsBytes) {
  chip.l1({1, 0})[kBuffer + 5] = std::byte{42};
  add({0, 0}, Riscv1, {{Trap::NocRead, {abi::noc_node(2, 1), kBuffer, kBuffer, kTile, 0}}, {Trap::NocWait, {0, 0}}});
  // Issue; the request's one hop; nine back for 65 flits; into L1; the barrier.
  EXPECT_EQ(chip.run(launch).cycles, (10 + 20) + (10 + 9) + (10 + 81 + 65) + 10 + 10);
  EXPECT_EQ(chip.l1({0, 0})[kBuffer + 5], std::byte{42});
}

TEST_F(Cores, ASemaphoreWakesItsWaiterWhenTheIncrementLands) {
  add({0, 0}, Riscv1, {{Trap::NocIncrement, {abi::noc_node(3, 1), abi::kSemaphoreBase, 7, 0, abi::kNocPosted}}});
  add({2, 0}, Riscv0, {{Trap::SemaphoreWait, {abi::kSemaphoreBase, 7, 0}}});
  EXPECT_EQ(chip.run(launch).cycles, (10 + 20) + (10 + 18 + 1) + 10 + 10);
}

TEST_F(Cores, ABufferPassesPagesAtTheirTimes) {
  add({0, 0}, Riscv1, repeated(3, {{Trap::CbReserve, {0, 2}}, {Trap::CbPush, {0, 2}}}));
  add({0, 0}, Riscv0, repeated(3, {{Trap::CbWait, {0, 2}}, {Trap::CbPop, {0, 2}}}));
  // The two take turns: each call takes 10, and all arguments but the first reserve's and each push's and pop's are
  // set while waiting.
  EXPECT_EQ(chip.run(launch).cycles, 4 + 6 * (10 + 4 + 10));
}

TEST_F(Cores, HalvesOfDstLetMathAndPackOverlap) {
  const auto build = [&](int tiles) {
    add({0, 0}, Math,
        repeated(tiles,
                 {{Trap::DstAcquire}, {Trap::Sfpu, {abi::sfpu_call(abi::SfpuRoutine::exp)}}, {Trap::DstCommit}}));
    add({0, 0}, Pack,
        repeated(tiles, {{Trap::DstWait}, {Trap::Pack, {0, 1, 0}}, {Trap::DstRelease}}, {{Trap::PackFormat, {1}}}));
  };
  EXPECT_EQ(period(build), 1 + 2 + 10 + 1000 + 10);
  compute.dst_full_sync_en = true;
  EXPECT_EQ(period(build), (1 + 2 + 10 + 1000) + (1 + 6 + 10 + kTile / 4));
}

TEST_F(Cores, TheUnpackerKeepsTheMatrixUnitBusy) {
  const auto build = [&](int blocks) {
    add({0, 0}, Unpack,
        repeated(blocks, {{Trap::UnpackMatmul, {0, 0, 1, 0, 2, 2, 1, 0}}},
                 {{Trap::UnpackFormat, {0, 1}}, {Trap::UnpackFormat, {1, 0}}}));
    add({0, 0}, Math, repeated(blocks, {{Trap::MathMatmul, {0, 2, 2}}}));
  };
  // Four products of four phases.
  EXPECT_EQ(period(build), 4 * 4 * 16);
}

TEST_F(Cores, ADeadlockSaysWhoWaitsForWhatAndLeavesTheChipUsable) {
  add({3, 2}, Riscv1, {{Trap::CbPush, {0, 1}}});
  add({3, 2}, Unpack, {{Trap::CbWait, {0, 2}}});
  const LaunchOutcome outcome = chip.run(launch);
  ASSERT_EQ(outcome.ending, Ending::Deadlocked);
  ASSERT_EQ(outcome.waiters.size(), 1U);
  EXPECT_EQ(outcome.waiters[0].site.processor, Unpack);
  EXPECT_THAT(outcome.waiters[0].description, testing::HasSubstr("2 pages in CB 0, which holds 1"));
  launch = {};
  add({3, 2}, Riscv1, {{Trap::CbPush, {0, 1}}});
  EXPECT_EQ(chip.run(launch).ending, Ending::Finished);
}

}  // namespace
}  // namespace tilesim
