// One core's queue of Src operands and its Dst, and what each command does to them.
#pragma once

#include <span>
#include <vector>

#include "models/numerics/commands.hpp"
#include "models/numerics/matrix_definition.hpp"
#include "models/numerics/unpacker.hpp"

namespace tilesim::numerics {

class Registers {
 public:
  void reset(const DatapathMode& mode);
  void execute(const Command& command);
  std::int64_t misnormalised() const { return misnormalised_; }

 private:
  void run(const Unpack& command);
  void run(const MathCopy& command);
  void run(const MathBinary& command);
  void run(const MathMatmul& command);
  void run(const MathReduce& command);
  void run(const Sfpu& command);
  void run(const Pack& command);
  void run(const ClearDst& command);

  std::span<Operand> next_operands(std::size_t count);
  void drop_operands(std::size_t count);
  Operand take_operand();
  Operand take_from_dst(std::size_t index, OperandKind kind);
  TileWords& dst(std::size_t index);
  // Refuses operands that the matrix unit cannot compute with, or not with each other.
  Arithmetic arithmetic_for(OperandKind a, OperandKind b) const;

  DatapathMode mode_;
  std::int64_t misnormalised_ = 0;
  std::vector<Operand> operands_;  // those before `first_operand_` are spent
  std::size_t first_operand_ = 0;
  std::vector<TileBuffer> dst_;  // null while a tile is cleared
};

}  // namespace tilesim::numerics
