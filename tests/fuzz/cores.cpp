// The interpreter and its traps, on programs drawn from the fuzzer's bytes: mostly valid words, with operands that
// mostly name something, since the first fault ends a launch.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstring>

#include "kernels/abi/sfpu.h"
#include "tests/chip/assembler.hpp"
#include "tests/fuzz/targets.hpp"

namespace tilesim::fuzz {
namespace {

using namespace assembler;
using abi::Trap;

constexpr Word kBuffers = 0x20000, kBufferSpacing = 0x8000, kCbs = 4;
constexpr Word kBaseRegister = 7;
constexpr Cycle kMostCycles = 20'000;

// Each trap's operands: a small count, a buffer, an L1 address, a node, a rectangle, a size, flags, a routine of the
// vector unit, or any word.
std::string_view operands_of(Trap trap) {
  using enum Trap;
  switch (trap) {
    case NotModelled:
    case AssertFail:
    case Zone:
    case SemaphoreWait:
    case SemaphoreSet:
      return "acc";
    case Print:
      return "caw";
    case PageAddress:
      return "csac";
    case NocRead:
    case NocWrite:
      return "naasf";
    case NocMulticast:
      return "raasfc";
    case NocWriteWord:
    case NocIncrement:
      return "nawcf";
    case NocWait:
    case NocDone:
      return "cf";
    case Sfpu:
      return "vccccwww";
    case PackRelu:
      return "cw";
    case PackUntilize:
      return "cbsscc";
    case Pack:
      return "cbc";
    case UnpackBinary:
    case UnpackMatmul:
    case UnpackReduce:
      return "bcbccccc";
    default:
      return "cccc";
  }
}

class LaunchDrawer {
 public:
  explicit LaunchDrawer(std::string_view bytes)
      : bytes_(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()) {}

  Launch draw() {
    Launch launch{.move_data = below(8) != 1, .may_poll_l1 = true, .max_cycles = kMostCycles};
    KernelLaunch& kernel = launch.kernels.emplace_back();
    kernel.compute = {static_cast<Fidelity>(1 + below(4)), flag(), flag(), flag(), flag(), below(1 << kCbs)};
    CoreLaunch core{.kernels = {{0, {1, 2, 3}}}, .semaphores = {{0, 0}, {1, 1}}};
    for (Word cb = 0; cb < kCbs; ++cb) core.cbs.push_back(draw_buffer(cb));
    for (const Coord place : {Coord{0, 0}, Coord{1, 1}}) launch.cores.emplace_back(core).core = place;

    open_compute();
    while (bytes_.remaining_bytes() > 0) below(2) == 0 ? add_trap() : add_instruction(code_[below(abi::kProcessors)]);
    for (Word hart = 0; hart < abi::kProcessors; ++hart) {
      append_trap(code_[hart], Trap::Exit);
      kernel.images[hart] = std::make_shared<HartImage>(HartImage{code_[hart]});
    }
    return launch;
  }

 private:
  Word below(Word end) { return bytes_.ConsumeIntegralInRange<Word>(0, end - 1); }
  Word word() { return bytes_.ConsumeIntegral<Word>(); }
  bool flag() { return bytes_.ConsumeBool(); }
  Word node() { return abi::noc_node(below(4), below(4)); }
  Code& code_of(Processor processor) { return code_[static_cast<std::size_t>(processor)]; }

  CbLaunch draw_buffer(Word index) {
    const DataFormat format = kDataFormatNames[below(std::size(kDataFormatNames))].second;
    const Word page_bytes = bytes_.PickValueInArray({4096U, 2048U, 1088U, 1024U, 576U, 16U, 4U});
    return {index, kBuffers + index * kBufferSpacing, (8 - below(8)) * page_bytes, page_bytes, format};
  }

  Word address() {
    const auto l1_end = static_cast<Word>(small_chip().config().l1.bytes);
    const Word base = bytes_.PickValueInArray(
        {kBuffers, abi::kSemaphoreBase, l1_end - 256, abi::kLocalBase, abi::kLocalDataBase, 0U});
    return base + 4 * below(256);
  }

  Word operand(char kind) {
    if (below(32) == 31) return word();
    switch (kind) {
      case 'c':
        return below(4);
      case 'b':
        return below(kCbs);
      case 'a':
        return address();
      case 'n':
        return node();
      case 'r':
        return node() | node() << 16;
      case 's':
        return below(1 << 14);
      case 'f':
        return below(1 << 16);
      case 'v':
        return abi::sfpu_call(static_cast<abi::SfpuRoutine>(below(256)));
      default:
        return word();
    }
  }

  // Without these, hardly any compute trap would get past its first check.
  void open_compute() {
    for (const Word source : {0, 1}) append_trap(code_of(Processor::Unpack), Trap::UnpackFormat, {source, source});
    append_trap(code_of(Processor::Math), Trap::DstAcquire);
    append_trap(code_of(Processor::Pack), Trap::PackFormat, {2});
  }

  Code& code_for(Trap trap) {
    if (trap < Trap::PageAddress || trap == Trap::Init || below(32) == 31) return code_[below(abi::kProcessors)];
    if (trap < Trap::Init) return code_[below(2)];
    if (trap < Trap::DstAcquire || trap == Trap::UnpackStructured) return code_of(Processor::Unpack);
    return code_of(trap < Trap::DstWait ? Processor::Math : Processor::Pack);
  }

  void add_trap() {
    const auto trap = static_cast<Trap>(below(static_cast<Word>(Trap::Count) + 1));
    std::vector<Word> operands;
    for (const char kind : operands_of(trap)) operands.push_back(operand(kind));
    append_trap(code_for(trap), trap, operands);
  }

  void add_instruction(Code& code) {
    const Word kind = below(6), funct3 = below(8), first = below(32), second = below(32);
    if (kind == 0) code.push_back(r_type(bytes_.PickValueInArray({0U, 1U, 0x20U}), funct3, below(32), first, second));
    if (kind == 1) code.push_back(i_type(0x13, funct3, first, second, below(1 << 12)));
    if (kind == 2) code.push_back(branch(funct3, first, second, 4 * (below(64) - 32)));
    if (kind == 3) code.push_back(word());
    if (kind < 4) return;
    const Word target = operand('a');
    append_constant(code, kBaseRegister, target);
    code.push_back(kind == 4 ? load(funct3, first, kBaseRegister, second)
                             : store(funct3, kBaseRegister, first, second));
  }

  FuzzedDataProvider bytes_;
  std::array<Code, abi::kProcessors> code_;
};

}  // namespace

void cores(std::string_view bytes) {
  const Launch launch = LaunchDrawer(bytes).draw();
  // The same bytes are the data, so that an input does the same whatever ran before it.
  for (const CoreLaunch& core : launch.cores) {
    for (const CbLaunch& cb : core.cbs) {
      const std::span<std::byte> buffer = small_chip().l1(core.core).subspan(cb.address, cb.bytes);
      std::memset(buffer.data(), 0, buffer.size());
      bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    }
  }
  small_chip().run(launch);
}

}  // namespace tilesim::fuzz
