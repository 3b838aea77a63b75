#include "models/numerics/registers.hpp"

#include "models/interface/error.hpp"
#include "models/numerics/fast_matrix_unit.hpp"
#include "models/numerics/matrix_unit.hpp"
#include "models/numerics/packer.hpp"
#include "models/numerics/sfpu.hpp"

namespace tilesim::numerics {
namespace {

constexpr TileWords kZeros{};

constexpr bool has_wide_exponent(OperandKind kind) { return kind == OperandKind::Bf16 || kind == OperandKind::Tf32; }

}  // namespace

void Registers::reset(const DatapathMode& mode) {
  mode_ = mode;
  operands_.clear();
  first_operand_ = 0;
  misnormalised_ = 0;
  dst_.clear();
  dst_.resize(mode.dst_tiles);
}

void Registers::execute(const Command& command) {
  std::visit([this](const auto& alternative) { run(alternative); }, command);
}

void Registers::run(const Unpack& command) { operands_.push_back(unpack(command, mode_)); }

void Registers::run(const MathCopy& command) {
  Operand operand = take_operand();
  if (mode_.dst_32bit && has_wide_exponent(operand.kind)) saturate_nans(*operand.words);
  broadcast(command.broadcast, *operand.words);
  dst_[command.dst] = std::move(operand.words);
}

void Registers::run(const MathBinary& command) {
  Operand a = take_operand();
  Operand b = command.reuse == DstReuse::None ? take_operand() : take_from_dst(command.dst, a.kind);
  if (command.reuse == DstReuse::AsA) std::swap(a, b);
  const Arithmetic arithmetic = arithmetic_for(a.kind, b.kind);
  broadcast(command.broadcast, *b.words);
  if (!command.accumulate && command.op != abi::BinaryOp::Multiply) dst_[command.dst].reset();
  if (a.kind == OperandKind::Integer) {
    combine_integer_tiles(command.op, *a.words, *b.words, arithmetic.phases, dst(command.dst));
  } else {
    misnormalised_ += combine_tiles(command.op, *a.words, *b.words, arithmetic, dst(command.dst));
  }
}

void Registers::run(const MathMatmul& command) {
  const std::span<Operand> operands = next_operands(command.rows + command.columns);
  const std::span<const Operand> left = operands.first(command.rows);
  const std::span<const Operand> right = operands.last(command.columns);
  const Arithmetic arithmetic = arithmetic_for(right[0].kind, left[0].kind);
  const std::span<const TileBuffer> sums(&dst_[command.dst], left.size() * right.size());
  for (std::size_t i = 0; i < sums.size(); ++i) dst(command.dst + i);
  if (left[0].kind != OperandKind::Integer) {
    misnormalised_ += multiply_block(left, right, arithmetic, sums);
  } else {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      multiply_integer_tiles(*left[i / right.size()].words, *right[i % right.size()].words, arithmetic.phases,
                             *sums[i]);
    }
  }
  drop_operands(operands.size());
}

void Registers::run(const MathReduce& command) {
  const Operand tile = take_operand();
  const Operand scaler = take_operand();
  const Arithmetic arithmetic = arithmetic_for(tile.kind, scaler.kind);
  if (tile.kind == OperandKind::Integer) throw not_modelled("reduce_tile on integers is not modelled");
  const bool cleared = dst_[command.dst] == nullptr;
  misnormalised_ += reduce_tile(command, *tile.words, *scaler.words, arithmetic, cleared, dst(command.dst));
}

void Registers::run(const Sfpu& command) {
  std::array<const std::uint32_t*, 3> operands{};
  for (std::uint32_t i = 0; i < abi::sfpu_operands(command.routine); ++i) {
    if (command.operands[i] != Sfpu::kScalar) operands[i] = dst(command.operands[i]).data();
  }
  run_sfpu(command, operands, dst(command.dst).data(), mode_.dst_32bit);
}

void Registers::run(const Pack& command) { pack(command, dst_[command.dst] ? *dst_[command.dst] : kZeros, mode_); }

void Registers::run(const ClearDst& command) {
  for (TileBuffer& tile : std::span(dst_).subspan(command.first, command.count)) tile.reset();
}

std::span<Operand> Registers::next_operands(std::size_t count) {
  return std::span(operands_).subspan(first_operand_, count);
}

void Registers::drop_operands(std::size_t count) {
  for (Operand& operand : next_operands(count)) operand.words.reset();
  first_operand_ += count;
  if (2 * first_operand_ < operands_.size()) return;
  operands_.erase(operands_.begin(), operands_.begin() + static_cast<std::ptrdiff_t>(first_operand_));
  first_operand_ = 0;
}

Operand Registers::take_operand() {
  Operand operand = std::move(operands_[first_operand_]);
  drop_operands(1);
  return operand;
}

// The tile moves into Src in the other operand's format, and Dst is left cleared.
Operand Registers::take_from_dst(std::size_t index, OperandKind kind) {
  if (kind == OperandKind::Integer) throw not_modelled("reusing Dst as an integer operand is not modelled");
  const int bits = kind == OperandKind::Bf16 ? word::kBf16MantissaBits : word::kTf32MantissaBits;
  for (std::uint32_t& value : dst(index)) value = word::flushed(word::truncated(value, bits));
  return {std::move(dst_[index]), kind};
}

TileWords& Registers::dst(std::size_t index) {
  TileBuffer& tile = dst_[index];
  if (!tile) {
    tile = take_tile();
    tile->fill(0);
  }
  return *tile;
}

Arithmetic Registers::arithmetic_for(OperandKind a, OperandKind b) const {
  if (a == OperandKind::Raw || b == OperandKind::Raw) {
    throw not_modelled(
        "the matrix unit cannot compute with 16- or 32-bit integers, or with a buffer that is unpacked "
        "straight to Dst; use copy_tile and the vector unit");
  }
  if (a != b && !(has_wide_exponent(a) && has_wide_exponent(b))) {
    throw not_modelled(
        "the matrix unit takes f16 only with f16 and 8-bit integers only with each other; typecast one operand");
  }
  Arithmetic arithmetic{.phases = mode_.fidelity_phases,
                        .renormalises_minus_one_wrongly = mode_.renormalises_minus_one_wrongly};
  if (mode_.dst_32bit) {
    // f16 operands whose exponent fields are zero, rebiased for a 32-bit Dst.
    if (a == OperandKind::Half) arithmetic.zero_exponent = 2 * word::kHalfRebias - word::kBias;
  } else if (a == OperandKind::Half) {
    arithmetic.mantissa_bits = word::kTf32MantissaBits;
    arithmetic.underflow = word::kHalfRebias;
    arithmetic.overflow = word::exponent(word::kLargestHalf) + 1;
    arithmetic.largest = word::kLargestHalf;
  } else {
    arithmetic.mantissa_bits = word::kBf16MantissaBits;
  }
  return arithmetic;
}

}  // namespace tilesim::numerics
