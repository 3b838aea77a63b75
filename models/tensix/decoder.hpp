// RV32IM, decoded once into the form that the interpreter runs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tilesim {

// clang-format off
enum class Opcode : std::uint8_t {
  Illegal, Trap, Constant, Jal, Jalr, Beq, Bne, Blt, Bge, Bltu, Bgeu, Lb, Lh, Lw, Lbu, Lhu, Sb, Sh, Sw,
  Addi, Slti, Sltiu, Xori, Ori, Andi, Slli, Srli, Srai, Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
  Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
  MoveStack,  // sp = rs1 + rs2 + immediate, watched for overflow
};
// clang-format on

// Writes to x0 go to this register, which nothing reads.
inline constexpr std::uint8_t kDiscardRegister = 32;
inline constexpr std::uint8_t kStackPointer = 2;

struct Instruction {
  Opcode opcode = Opcode::Illegal;
  std::uint8_t rd = kDiscardRegister;
  std::uint8_t rs1 = 0;                     // a trap's second result
  std::uint8_t rs2 = 0;                     // of a load: how many instructions later its value is first needed
  std::int32_t immediate = 0;               // of a branch or jump: the distance in instructions; of a trap: its number
  std::array<std::uint8_t, 8> arguments{};  // a trap's registers
};

// One instruction for each word, then an illegal one. No branch or jump leads outside them.
std::vector<Instruction> decode(std::span<const std::uint32_t> code);

}  // namespace tilesim
