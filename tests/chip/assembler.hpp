// Just enough of an RV32IM assembler for tests to write programs without a compiler.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/abi/traps.h"

namespace tilesim::assembler {

using Word = std::uint32_t;
using Code = std::vector<Word>;

inline Word r_type(Word funct7, Word funct3, Word rd, Word rs1, Word rs2) {
  return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | 0x33;
}
inline Word i_type(Word opcode, Word funct3, Word rd, Word rs1, Word immediate) {
  return immediate << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}
inline Word lui(Word rd, Word value) { return (value & 0xfffff000) | rd << 7 | 0x37; }
inline Word addi(Word rd, Word rs1, Word immediate) { return i_type(0x13, 0, rd, rs1, immediate); }
inline Word load(Word funct3, Word rd, Word base, Word offset) { return i_type(0x03, funct3, rd, base, offset); }
inline Word store(Word funct3, Word base, Word value, Word offset) {
  return offset >> 5 << 25 | value << 20 | base << 15 | funct3 << 12 | (offset & 31) << 7 | 0x23;
}
inline Word branch(Word funct3, Word rs1, Word rs2, Word offset) {
  return (offset >> 12 & 1) << 31 | (offset >> 5 & 63) << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 |
         (offset >> 1 & 15) << 8 | (offset >> 11 & 1) << 7 | 0x63;
}

inline void append_constant(Code& code, Word rd, Word value) {
  code.insert(code.end(), {lui(rd, value + 0x800), addi(rd, rd, value & 0xfff)});
}

// A trap, after two instructions for each argument, which put it in x10 and up.
inline void append_trap(Code& code, abi::Trap trap, const std::vector<Word>& arguments = {}) {
  for (Word i = 0; i < arguments.size(); ++i) append_constant(code, 10 + i, arguments[i]);
  const auto reg = [&](Word i) { return i < arguments.size() ? 10 + i : 0; };
  code.push_back(i_type(abi::kTrapOpcode, 0, 5, 6, static_cast<Word>(trap)));
  for (const Word first : {0, 4}) {
    code.push_back(reg(first + 3) << 27 | reg(first + 2) << 20 | reg(first + 1) << 15 | reg(first) << 7 |
                   abi::kTrapOperandsOpcode);
  }
}

}  // namespace tilesim::assembler
