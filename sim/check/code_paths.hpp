// Follows a kernel's machine code without running it. Instructions are named by their index in the code.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/abi/memory_map.h"
#include "kernels/abi/traps.h"

namespace tilesim {

using Code = std::span<const std::uint32_t>;

constexpr std::size_t index_in_code(std::uint32_t pc) { return (pc - abi::kCodeBase) / sizeof(std::uint32_t); }

// One word of RV32IM.
struct Encoded {
  std::uint32_t word;

  constexpr std::uint32_t field(int low, int bits) const { return word >> low & ((1U << bits) - 1); }
  std::uint32_t opcode() const { return field(0, 7); }
  std::uint32_t result() const { return field(7, 5); }
  std::uint32_t first() const { return field(15, 5); }
  std::uint32_t second() const { return field(20, 5); }

  bool is_load() const;
  bool is_branch() const;
  bool is(abi::Trap trap) const { return opcode() == abi::kTrapOpcode && static_cast<abi::Trap>(word >> 20) == trap; }
  // Of a branch or a jump, in instructions.
  std::int32_t distance() const;
};

// What values depend on: a bit for each register as it was at the start of a path, and these two.
using Inputs = std::uint64_t;
inline constexpr Inputs kFirstLoad = Inputs{1} << 32;  // the load that the path starts with
inline constexpr Inputs kAnyLoad = Inputs{1} << 33;    // but for those from the stack

// One way on from an instruction.
struct CodePath {
  // A branch, and the instruction that it led to.
  using Turn = std::pair<std::size_t, std::size_t>;

  std::size_t index = 0;  // of the next instruction
  Inputs written = 0;
  std::array<Inputs, 32> inputs{};  // of each register that has been written
  std::optional<Turn> test;         // the first branch on the first load's value
  Inputs tested = 0;                // by that branch
  Inputs otherwise_tested = 0;      // by those that do not look at that value

  Inputs inputs_of(std::uint32_t source) const { return written >> source & 1 ? inputs[source] : Inputs{1} << source; }
  // Of the first four operands of the trap that is next.
  Inputs inputs_of_trap(Code code) const;
};

// The paths that a search follows.
struct PathLimits {
  // Idle code only looks. Busy code may also store, call and use the NoC, and Blocking code may make any call.
  enum class Work : std::uint8_t { Idle, Busy, Blocking };

  Work work = Work::Idle;
  // Of the function that the paths start in; they may return there, and follow that call again.
  std::uint32_t return_address = 0;
  std::optional<CodePath::Turn> avoided;
};

// Whether `is_goal` holds anywhere on the shortest paths from `start`, which end when they come back to it.
bool leads_to(Code code, std::size_t start, const PathLimits& limits,
              const std::function<bool(const CodePath&)>& is_goal);

// Whether `to` follows shortly after `from`, with no choice in between.
bool runs_straight(Code code, std::uint32_t from_pc, std::uint32_t to_pc);

// The jumps from the kernel's own code to the library function that holds `pc`.
std::vector<std::uint32_t> tail_calls_to(Code code, std::uint32_t pc, const std::function<bool(std::uint32_t)>& is_own);

}  // namespace tilesim
