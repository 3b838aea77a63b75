// The traps that each processor answers, and what their handlers share.
#pragma once

#include "models/tensix/core.hpp"

namespace tilesim {

// `watched` traps report to the observers and, without run-ahead, wait for their turn.
const TrapTable& trap_table(Processor processor, bool watched);

void add_common_traps(TrapTable& table);
void add_noc_traps(TrapTable& table);
void add_unpack_traps(TrapTable& table);
void add_math_traps(TrapTable& table);
void add_pack_traps(TrapTable& table);

// One execution of a trap.
struct Call {
  CoreHart& hart;
  const Instruction& instruction;

  std::uint32_t operator[](std::size_t index) const { return hart.registers[instruction.arguments[index]]; }
  void give(std::uint32_t first, std::uint32_t second = 0) const {
    hart.registers[instruction.rs1] = second;
    hart.registers[instruction.rd] = first;
  }
  Core& core() const { return hart.core; }
  const ChipConfig& config() const { return hart.launch.config; }

  template <class Enum>
  Enum choice(std::size_t index, Enum last) const {
    const std::uint32_t value = (*this)[index];
    if (value > static_cast<std::uint32_t>(last))
      fault("bad-argument", "operand {} of the call is {}, out of its range", index, value);
    return static_cast<Enum>(value);
  }
  bool has_cb(std::size_t index) const {
    return (*this)[index] < abi::kCircularBuffers && core().buffers[(*this)[index]].pages() != 0;
  }
  // The argument, checked to be a circular buffer of this core.
  std::uint32_t cb(std::size_t index) const {
    const std::uint32_t value = (*this)[index];
    if (!has_cb(index)) {
      fault("cb-not-configured", "uses CB {}, which this core does not have; add it to the step's cbs for this core",
            value);
    }
    return value;
  }
  // The last thing a trap does when it has finished.
  bool took(Cycle cycles) const {
    hart.time += cycles;
    return true;
  }
};

// Answers whether a condition holds yet, given when it starts to: kNever if that is not known.
bool poll(Call call, Cycle true_from, Cycle cycles);

template <bool (*Handler)(Call)>
bool handler(Hart& hart, const Instruction& instruction) {
  return Handler({static_cast<CoreHart&>(hart), instruction});
}

}  // namespace tilesim
