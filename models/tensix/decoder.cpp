#include "models/tensix/decoder.hpp"

#include <algorithm>

#include "kernels/abi/memory_map.h"
#include "kernels/abi/traps.h"

namespace tilesim {
namespace {

using enum Opcode;

// Beyond this distance a load's latency is taken to be hidden.
constexpr std::size_t kFarthestUse = 16;

class Word {
 public:
  explicit Word(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t field(int lowest, int width) const { return bits_ >> lowest & ((1U << width) - 1); }
  std::uint32_t major() const { return field(0, 7); }
  std::uint32_t funct3() const { return field(12, 3); }
  std::uint32_t funct7() const { return field(25, 7); }
  std::uint8_t reg(int lowest) const { return static_cast<std::uint8_t>(field(lowest, 5)); }
  std::uint8_t written(int lowest) const { return reg(lowest) == 0 ? kDiscardRegister : reg(lowest); }
  std::uint8_t rd() const { return written(7); }
  std::uint8_t rs1() const { return reg(15); }
  std::uint8_t rs2() const { return reg(20); }

  std::int32_t i_immediate() const { return top(20); }
  std::int32_t s_immediate() const { return top(25) * 32 + low(field(7, 5)); }
  std::int32_t u_immediate() const { return top(12) * 4096; }
  std::int32_t b_immediate() const {
    return top(31) * 4096 + low(field(7, 1) << 11 | field(25, 6) << 5 | field(8, 4) << 1);
  }
  std::int32_t j_immediate() const {
    return top(31) * (1 << 20) + low(field(12, 8) << 12 | field(20, 1) << 11 | field(21, 10) << 1);
  }

 private:
  std::int32_t top(int lowest) const { return static_cast<std::int32_t>(bits_) >> lowest; }
  static std::int32_t low(std::uint32_t value) { return static_cast<std::int32_t>(value); }

  std::uint32_t bits_;
};

using ByFunct3 = std::array<Opcode, 8>;

Instruction decode_immediate_arithmetic(Word word) {
  constexpr ByFunct3 kOpcodes{Addi, Slli, Slti, Sltiu, Xori, Srli, Ori, Andi};
  const Opcode opcode = kOpcodes[word.funct3()];
  if (opcode == Addi && word.rd() == kStackPointer) return {MoveStack, word.rd(), word.rs1(), 0, word.i_immediate()};
  if (opcode != Slli && opcode != Srli) return {opcode, word.rd(), word.rs1(), 0, word.i_immediate()};
  if (opcode == Srli && word.funct7() == 0x20) return {Srai, word.rd(), word.rs1(), 0, word.rs2()};
  return {word.funct7() == 0 ? opcode : Illegal, word.rd(), word.rs1(), 0, word.rs2()};
}

Instruction decode_register_arithmetic(Word word) {
  constexpr ByFunct3 kBase{Add, Sll, Slt, Sltu, Xor, Srl, Or, And};
  constexpr ByFunct3 kAlternate{Sub, Illegal, Illegal, Illegal, Illegal, Sra, Illegal, Illegal};
  constexpr ByFunct3 kMultiply{Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu};
  constexpr ByFunct3 kNone{};
  const ByFunct3& group = word.funct7() == 0      ? kBase
                          : word.funct7() == 0x20 ? kAlternate
                          : word.funct7() == 1    ? kMultiply
                                                  : kNone;
  const Opcode opcode = group[word.funct3()];
  return {opcode == Add && word.rd() == kStackPointer ? MoveStack : opcode, word.rd(), word.rs1(), word.rs2()};
}

Instruction decode_trap(std::span<const std::uint32_t> words) {
  const Word first(words[0]);
  if (words.size() < abi::kTrapWords || first.field(20, 12) >= static_cast<std::uint32_t>(abi::Trap::Count)) return {};
  Instruction trap{Trap, first.rd(), first.written(15), 0, first.i_immediate()};
  for (std::size_t i = 0; i + 1 < abi::kTrapWords; ++i) {
    const Word operands(words[i + 1]);
    if (operands.major() != abi::kTrapOperandsOpcode) return {};
    std::ranges::copy(std::array{operands.reg(7), operands.rs1(), operands.rs2(), operands.reg(27)},
                      &trap.arguments[4 * i]);
  }
  return trap;
}

Instruction decode_one(std::span<const std::uint32_t> code, std::size_t index) {
  constexpr ByFunct3 kBranches{Beq, Bne, Illegal, Illegal, Blt, Bge, Bltu, Bgeu};
  constexpr ByFunct3 kLoads{Lb, Lh, Lw, Illegal, Lbu, Lhu};
  constexpr ByFunct3 kStores{Sb, Sh, Sw};
  const Word word(code[index]);
  const auto distance = [&](std::int32_t bytes) {
    const bool inside = bytes % 4 == 0 && index + bytes / 4 < code.size();
    return inside ? bytes / 4 : static_cast<std::int32_t>(code.size() - index);
  };
  switch (word.major()) {
    case 0x37:
      return {Constant, word.rd(), 0, 0, word.u_immediate()};
    case 0x17:
      return {Constant, word.rd(), 0, 0, static_cast<std::int32_t>(abi::kCodeBase + 4 * index + word.u_immediate())};
    case 0x6f:
      return {Jal, word.rd(), 0, 0, distance(word.j_immediate())};
    case 0x67:
      return {word.funct3() == 0 ? Jalr : Illegal, word.rd(), word.rs1(), 0, word.i_immediate()};
    case 0x63:
      return {kBranches[word.funct3()], kDiscardRegister, word.rs1(), word.rs2(), distance(word.b_immediate())};
    case 0x03:
      return {kLoads[word.funct3()], word.rd(), word.rs1(), 0, word.i_immediate()};
    case 0x23:
      return {kStores[word.funct3()], kDiscardRegister, word.rs1(), word.rs2(), word.s_immediate()};
    case 0x13:
      return decode_immediate_arithmetic(word);
    case 0x33:
      return decode_register_arithmetic(word);
    case 0x0f:  // a fence: accesses are already in order
      return {Constant};
    case abi::kTrapOpcode:
      return decode_trap(code.subspan(index));
    default:
      return {};
  }
}

bool is_load(const Instruction& instruction) { return instruction.opcode >= Lb && instruction.opcode <= Lhu; }

// Loads overlap, so of several in a row only the last one's latency shows, unless an earlier one is needed sooner.
std::uint8_t distance_to_use(std::span<const Instruction> from_load) {
  const std::uint8_t loaded = from_load[0].rd;
  for (std::size_t ahead = 1; ahead < std::min(kFarthestUse, from_load.size()); ++ahead) {
    const Instruction& later = from_load[ahead];
    const bool leaves = later.opcode == Trap || (later.opcode >= Jal && later.opcode <= Bgeu);
    if (leaves || later.rs1 == loaded || (!is_load(later) && later.rs2 == loaded)) return ahead;
    if (is_load(later)) break;
  }
  return kFarthestUse;
}

}  // namespace

std::vector<Instruction> decode(std::span<const std::uint32_t> code) {
  std::vector<Instruction> program(code.size() + 1);
  for (std::size_t i = 0; i < code.size(); ++i) program[i] = decode_one(code, i);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (is_load(program[i])) program[i].rs2 = distance_to_use(std::span(program).subspan(i));
  }
  return program;
}

}  // namespace tilesim
