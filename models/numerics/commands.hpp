// The work of a core's unpacker, matrix unit, vector unit and packer, a tile at a time. Commands are plain data,
// checked by whoever issues them: addresses lie in L1, Dst indices in Dst, and math finds the operands it takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "kernels/abi/formats.h"
#include "kernels/abi/sfpu.h"
#include "kernels/abi/traps.h"

namespace tilesim::numerics {

struct DatapathMode {
  int fidelity_phases = 4;
  bool dst_32bit = false;
  bool multiplies_f32_as_f16 = false;  // as when Dst is 16 bits wide and every buffer f32
  bool bfp8_pack_precise = false;
  bool renormalises_minus_one_wrongly = false;  // Wormhole's fault
  int dst_tiles = 16;                           // both halves
};

enum class OperandRole : std::uint8_t { Source, StraightToDst, MatmulLeft, MatmulRight };

// Appends a tile to the queue of operands.
struct Unpack {
  const std::byte* source = nullptr;
  std::uint32_t row_bytes = 0;  // not zero: the source is row-major with rows this far apart
  abi::DataFormat format{};
  OperandRole role = OperandRole::Source;
  bool transposed = false;
  std::uint8_t row_values = 0;  // not zero: the source is an N:M tile with room for this many in a row
};

// Takes one operand.
struct MathCopy {
  std::uint16_t dst = 0;
  abi::Broadcast broadcast = abi::Broadcast::None;
};

enum class DstReuse : std::uint8_t { None, AsA, AsB };

// Takes a then b, or with `reuse` only the other one.
struct MathBinary {
  std::uint16_t dst = 0;
  abi::BinaryOp op{};
  abi::Broadcast broadcast = abi::Broadcast::None;
  DstReuse reuse = DstReuse::None;
  bool accumulate = false;
};

// Takes `rows` left operands then `columns` right ones, and adds their products to a row-major block of Dst.
struct MathMatmul {
  std::uint16_t dst = 0;
  std::uint16_t columns = 1;
  std::uint16_t rows = 1;
};

// Takes the tile then the scaler.
struct MathReduce {
  std::uint16_t dst = 0;
  abi::ReduceOp op{};
  abi::ReduceDim dim{};
};

struct Sfpu {
  static constexpr std::uint16_t kScalar = 0xffff;  // an operand whose every word is parameters[0]
  abi::SfpuRoutine routine{};
  abi::SfpuFaces faces = abi::SfpuFaces::All;
  std::uint16_t dst = 0;
  std::array<std::uint16_t, 3> operands{};
  std::array<std::uint32_t, 3> parameters{};
};

struct Pack {
  std::byte* target = nullptr;
  std::uint32_t row_bytes = 0;  // not zero: writes the first `rows` and `columns` row-major, with rows this far apart
  std::uint8_t rows = abi::kTileSide;
  std::uint8_t columns = abi::kTileSide;
  std::uint16_t dst = 0;
  abi::DataFormat format{};
  abi::ReluMode relu = abi::ReluMode::None;
  std::uint16_t relu_threshold = 0;
  abi::ReduceDim keep = abi::ReduceDim::None;
  bool accumulate = false;
};

struct ClearDst {
  std::uint16_t first = 0;
  std::uint16_t count = 0;
};

using Command = std::variant<Unpack, MathCopy, MathBinary, MathMatmul, MathReduce, Sfpu, Pack, ClearDst>;

}  // namespace tilesim::numerics
