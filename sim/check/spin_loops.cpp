#include "sim/check/spin_loops.hpp"

#include <array>
#include <vector>

#include "kernels/abi/memory_map.h"
#include "kernels/abi/traps.h"

namespace tilesim {
namespace {

using abi::Trap;

enum Opcode : std::uint32_t {
  kLoad = 0x03,
  kAddToPc = 0x17,
  kOperate = 0x33,
  kLoadUpper = 0x37,
  kStore = 0x23,
  kBranch = 0x63,
  kJumpToRegister = 0x67,
  kJump = 0x6f
};

constexpr std::uint32_t kStackPointer = 2;
// The offset, the width and the opcode.
constexpr std::uint32_t kLoadShape = 0xfff0707f;

constexpr std::uint32_t field(std::uint32_t word, int low, int bits) { return word >> low & ((1U << bits) - 1); }
constexpr std::uint32_t sign_of(std::uint32_t word, int position) { return word >> 31 ? ~0U << position : 0; }

// In instructions.
constexpr std::int32_t distance_of(std::uint32_t word) {
  const std::uint32_t bytes =
      field(word, 0, 7) == kBranch
          ? sign_of(word, 12) | field(word, 7, 1) << 11 | field(word, 25, 6) << 5 | field(word, 8, 4) << 1
          : sign_of(word, 20) | field(word, 12, 8) << 12 | field(word, 20, 1) << 11 | field(word, 21, 10) << 1;
  return static_cast<std::int32_t>(bytes) / 4;
}

constexpr bool is_trap(std::uint32_t word, Trap trap) {
  return field(word, 0, 7) == abi::kTrapOpcode && static_cast<Trap>(word >> 20) == trap;
}

// What a loop may do and still be only waiting.
enum class Idle : std::uint8_t { Locally, OverNoc };

// Where control may go from an instruction, unless that has an effect.
std::vector<std::size_t> idle_successors(std::uint32_t word, std::size_t index, Idle idle) {
  const std::uint32_t written = field(word, 7, 5);
  switch (field(word, 0, 7)) {
    case kBranch:
      return {index + 1, index + distance_of(word)};
    case kJump:
      return written == 0 ? std::vector{index + distance_of(word)} : std::vector<std::size_t>{};
    case kJumpToRegister:
      return {};
    case kStore:
      return field(word, 15, 5) == kStackPointer ? std::vector{index + 1} : std::vector<std::size_t>{};
    case abi::kTrapOpcode: {
      const auto trap = static_cast<Trap>(word >> 20);
      const bool only_looks = trap == Trap::Clock || trap == Trap::Print || trap == Trap::CbHasPages ||
                              trap == Trap::CbHasRoom || trap == Trap::NocDone;
      const bool fetches = trap == Trap::NocRead || trap == Trap::NocWait || trap == Trap::PageAddress;
      return only_looks || (fetches && idle == Idle::OverNoc) ? std::vector{index + abi::kTrapWords}
                                                              : std::vector<std::size_t>{};
    }
    default:
      return {index + 1};
  }
}

// One way on from a load, with sets of registers as bits.
struct Path {
  std::size_t index = 0;
  std::uint32_t written = 0;
  bool has_loaded = false;
  std::array<std::uint32_t, 32>
      inputs{};  // of each register that has been written: those at the start that it depends on

  std::uint32_t inputs_of(std::uint32_t source) const { return written >> source & 1 ? inputs[source] : 1U << source; }

  // Of the first four operands of the trap that is next.
  std::uint32_t inputs_of_trap(std::span<const std::uint32_t> code) const {
    std::uint32_t all = 0;
    for (const int low : {7, 15, 20, 27}) all |= inputs_of(field(code[index + 1], low, 5));
    return all;
  }

  void execute(std::span<const std::uint32_t> code) {
    const std::uint32_t word = code[index], opcode = field(word, 0, 7), target = field(word, 7, 5);
    if (is_trap(word, Trap::PageAddress)) {
      inputs[target] = inputs[field(word, 15, 5)] = inputs_of_trap(code);
      written |= 1U << target | 1U << field(word, 15, 5);
      return;
    }
    has_loaded |= opcode == kLoad;
    if (opcode == kBranch || opcode == kStore || target == 0) return;
    const bool is_constant = opcode == kLoadUpper || opcode == kAddToPc;
    inputs[target] =
        is_constant ? 0 : inputs_of(field(word, 15, 5)) | (opcode == kOperate ? inputs_of(field(word, 20, 5)) : 0);
    written |= 1U << target;
  }
};

// Whether `is_goal` holds anywhere on the short paths without effects from `start`.
template <class Goal>
bool leads_to(std::span<const std::uint32_t> code, std::size_t start, const Goal& is_goal, Idle idle = Idle::Locally) {
  constexpr std::size_t kMostSteps = 128;
  std::vector<Path> paths{{start}};
  for (std::size_t next = 0; next < paths.size() && next < kMostSteps; ++next) {
    Path path = paths[next];
    if (path.index >= code.size()) continue;
    if (next != 0 && is_goal(path)) return true;
    if (next != 0 && path.index == start) continue;
    path.execute(code);
    for (const std::size_t successor : idle_successors(code[path.index], path.index, idle)) {
      path.index = successor;
      paths.push_back(path);
    }
  }
  return false;
}

// It comes round again, with an address that depends on nothing that the loop changes.
bool repeats_itself(std::span<const std::uint32_t> code, std::size_t load) {
  return leads_to(code, load, [&](const Path& path) {
    return path.index == load && (path.inputs_of(field(code[load], 15, 5)) & path.written) == 0;
  });
}

// Compilers copy a loop's first test ahead of it.
bool is_first_test(std::span<const std::uint32_t> code, std::size_t load) {
  const std::uint32_t loaded = field(code[load], 7, 5);
  const bool is_tested = leads_to(code, load, [&](const Path& path) {
    const std::uint32_t word = code[path.index];
    return path.index - load <= 4 && field(word, 0, 7) == kBranch &&
           (field(word, 15, 5) == loaded || field(word, 20, 5) == loaded);
  });
  return is_tested && leads_to(code, load, [&](const Path& path) {
           return ((code[path.index] ^ code[load]) & kLoadShape) == 0 && repeats_itself(code, path.index);
         });
}

// It fetches the same bytes again, and the loop looks at something in between.
bool fetches_again(std::span<const std::uint32_t> code, std::size_t read) {
  const auto is_back = [&](const Path& path) {
    return path.index == read && path.has_loaded && (path.inputs_of_trap(code) & path.written) == 0;
  };
  return is_trap(code[read], Trap::NocRead) && leads_to(code, read, is_back, Idle::OverNoc);
}

}  // namespace

bool is_polling_read(std::span<const std::uint32_t> code, std::uint32_t pc) {
  const std::size_t index = (pc - abi::kCodeBase) / sizeof(std::uint32_t);
  if (index >= code.size() || !is_trap(code[index], Trap::NocRead)) return false;
  // The first read may stand ahead of the loop.
  const auto polls = [&](const Path& path) { return path.has_loaded && fetches_again(code, path.index); };
  return leads_to(code, index, polls, Idle::OverNoc);
}

std::vector<std::uint32_t> tail_calls_to(std::span<const std::uint32_t> code, std::uint32_t pc,
                                         const std::function<bool(std::uint32_t)>& is_own) {
  const auto address_of = [](std::size_t index) -> std::uint32_t {
    return abi::kCodeBase + index * sizeof(std::uint32_t);
  };
  std::vector<std::uint32_t> jumps;
  std::uint32_t nearest = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    if (field(code[index], 0, 12) != kJump) continue;
    const std::uint32_t target = address_of(index + distance_of(code[index]));
    if (target > pc || target < nearest || is_own(target) || !is_own(address_of(index))) continue;
    if (target > nearest) jumps.clear();
    nearest = target;
    jumps.push_back(address_of(index));
  }
  return jumps;
}

bool is_spin_load(std::span<const std::uint32_t> code, std::uint32_t pc) {
  const std::size_t index = (pc - abi::kCodeBase) / sizeof(std::uint32_t);
  return index < code.size() && field(code[index], 0, 7) == kLoad &&
         (repeats_itself(code, index) || is_first_test(code, index));
}

}  // namespace tilesim
