// The traps of the unpack processor.
#include <cmath>

#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

using abi::ComputeOp;
using abi::Trap;
using numerics::OperandRole;

constexpr std::size_t kSrcA = 0, kSrcB = 1;

Cycle whole_cycles(double cycles) { return static_cast<Cycle>(std::ceil(cycles)); }

bool init(Call call) {
  const UnpackConfig& costs = call.config().unpack;
  return call.took(call[1] != 0 ? costs.configure_cycles : costs.init_cycles);
}

// A full init names every buffer that a kernel may use, so one that this core lacks is a fault only when it is read.
bool latch_format(Call call) {
  const UnpackConfig& costs = call.config().unpack;
  Latched& latched = call.core().compute.unpack_formats[call[0] != 0] = {};
  if (call.has_cb(1)) {
    latched.format = ComputeUnits::format_of(call.hart, call[1]);
    latched.bytes = abi::tile_bytes(latched.format);
    latched.cycles =
        whole_cycles(std::max(latched.bytes / costs.bytes_per_cycle, abi::kTileValues / costs.values_per_cycle));
  }
  return call.took(costs.call_cycles);
}

const Latched& latched(Call call, std::size_t src) {
  const Latched& format = call.core().compute.unpack_formats[src];
  if (format.format == DataFormat::Invalid) {
    fault("missing-init",
          "unpacks into Src{} before any init has given it a format; start the kernel with a full init "
          "that names its input buffers",
          src == kSrcA ? 'A' : 'B');
  }
  return format;
}

std::uint32_t page_address(Call call, std::uint32_t cb, std::uint32_t page) {
  const abi::CbInterface& own = call.hart.firmware().cbs[cb];
  return (own.fifo_rd_ptr + page * own.fifo_page_size) * abi::kL1Alignment;
}

void unpack_tile(Call call, const Latched& format, std::uint32_t cb, std::uint32_t page,
                 OperandRole role = OperandRole::Source, bool transposed = false) {
  ComputeUnits& units = call.core().compute;
  const std::byte* source = call.hart.l1_range({Accessor::Unpacker, false, page_address(call, cb, page), format.bytes});
  if (units.moves_data)
    units.datapath.submit(numerics::Unpack{source, 0, format.format, role, transposed, format.row_values});
}

bool await_src(Call call) {
  ComputeUnits& units = call.core().compute;
  const Cycle room = units.src.time_of_room();
  if (room == kNever) return call.hart.block({.cause = Stall::Src});
  units.unpacker.hold_until(room);
  return true;
}

// `first_cycles` of the `cycles` pass before math has enough to start on.
bool hand_over(Call call, Operands operands, Cycle first_cycles, Cycle cycles) {
  const UnpackConfig& costs = call.config().unpack;
  ComputeUnits& units = call.core().compute;
  call.hart.time += costs.call_cycles;
  const Cycle start = units.work(call.hart, units.unpacker, Unit::Unpack, cycles) + costs.latency_cycles;
  operands.cycles = cycles;
  operands.first_ready = start + first_cycles;
  operands.last_ready = start + cycles;
  units.src.fill(operands);
  call.core().wake_if(Processor::Math, Stall::Src);
  return true;
}

// All but a matmul pass their operands on a face at a time.
bool hand_over_by_faces(Call call, const Operands& operands, Cycle cycles) {
  return hand_over(call, operands, cycles / 4, cycles);
}

Cycle both_unpackers(Call call, const Latched& a, std::uint32_t a_tiles, const Latched& b, std::uint32_t b_tiles) {
  const double bytes = a.bytes * a_tiles + b.bytes * b_tiles;
  return std::max(
      {a.cycles * a_tiles, b.cycles * b_tiles, whole_cycles(bytes / call.config().unpack.shared_bytes_per_cycle)});
}

OperandRole role_in_copy(Call call, const Latched& format, std::uint32_t cb) {
  const bool is_integer_word =
      abi::value_bits(format.format) == 32 && format.format != DataFormat::Float32 && format.format != DataFormat::Tf32;
  return is_integer_word || call.core().compute.config.unpack_to_dest >> cb & 1 ? OperandRole::StraightToDst
                                                                                : OperandRole::Source;
}

bool unpack_copy(Call call) {
  if (!await_src(call)) return false;
  const std::uint32_t cb = call.cb(0), flags = call[2];
  const Latched& format = latched(call, flags & abi::kCopyThroughSrcB ? kSrcB : kSrcA);
  const OperandRole role = role_in_copy(call, format, cb);
  unpack_tile(call, format, cb, call[1], role, flags & abi::kCopyTransposed);
  return hand_over_by_faces(call, {.op = ComputeOp::Copy, .straight_to_dst = role == OperandRole::StraightToDst},
                            format.cycles);
}

bool unpack_tilize(Call call) {
  if (!await_src(call)) return false;
  const std::uint32_t cb = call.cb(0);
  const Latched& format = latched(call, kSrcA);
  if (abi::is_block_float(format.format))
    fault("bad-format", "tilizes CB {}, but block floats have no row-major form", cb);
  const std::uint32_t tile_row = format.bytes / abi::kTileSide, row_bytes = call[3] * tile_row;
  if (row_bytes == 0) fault("bad-argument", "tilizes a block of no tiles");
  const std::uint32_t address = page_address(call, cb, call[1]) + call[2] * tile_row;
  const std::byte* source =
      call.hart.l1_range({Accessor::Unpacker, false, address, tile_row, abi::kTileSide, row_bytes});
  ComputeUnits& units = call.core().compute;
  if (units.moves_data)
    units.datapath.submit(numerics::Unpack{source, row_bytes, format.format, role_in_copy(call, format, cb)});
  return hand_over_by_faces(call, {.op = ComputeOp::Copy}, std::max(format.cycles, call.config().unpack.tilize_cycles));
}

bool unpack_pair(Call call, ComputeOp op) {
  if (!await_src(call)) return false;
  const bool reuses_a = op == ComputeOp::Binary && call[0] == abi::kFromDst;
  if (reuses_a || (op == ComputeOp::Binary && call[2] == abi::kFromDst)) {
    const Latched& format = latched(call, reuses_a ? kSrcB : kSrcA);
    unpack_tile(call, format, call.cb(reuses_a ? 2 : 0), call[reuses_a ? 3 : 1]);
    return hand_over_by_faces(call, {.op = op, .reuse = reuses_a ? numerics::DstReuse::AsA : numerics::DstReuse::AsB},
                              format.cycles);
  }
  const Latched &a = latched(call, kSrcA), &b = latched(call, kSrcB);
  unpack_tile(call, a, call.cb(0), call[1]);
  unpack_tile(call, b, call.cb(2), call[3]);
  return hand_over_by_faces(call, {.op = op}, both_unpackers(call, a, 1, b, 1));
}

bool unpack_binary(Call call) { return unpack_pair(call, ComputeOp::Binary); }
bool unpack_reduce(Call call) { return unpack_pair(call, ComputeOp::Reduce); }

bool mark_structured(Call call) {
  const std::uint32_t n = call[1], m = call[2];
  if (call.config().math.structured_sparsity != "on") {
    fault("bad-argument", "asks for N:M tiles, which this matrix unit lacks; try --set math.structured_sparsity=on");
  }
  if (n == 0 || n > m || abi::kTileSide % m != 0)
    fault("bad-argument", "asks for {}:{} tiles; N must be from 1 to M, and M divide 32", n, m);
  call.core().compute.structured_cb = call.cb(0);
  call.core().compute.structured_row_values = abi::kTileSide / m * n;
  return call.took(call.config().unpack.init_cycles);
}

// An N:M tile is smaller, and passes through the unpacker as much faster.
Latched matmul_operand(Call call, std::size_t src, std::uint32_t cb) {
  const ComputeUnits& units = call.core().compute;
  const Latched& whole = latched(call, src);
  if (units.structured_row_values == 0 || cb != units.structured_cb) return whole;
  if (abi::is_block_float(whole.format))
    fault("bad-format", "takes CB {} as N:M tiles, but block floats have no such form", cb);
  const std::uint32_t bytes = abi::structured_tile_bytes(whole.format, units.structured_row_values);
  return {whole.format, bytes, ceil_div(whole.cycles * bytes, whole.bytes), units.structured_row_values};
}

bool unpack_matmul(Call call) {
  if (!await_src(call)) return false;
  const std::uint32_t left_cb = call.cb(0), right_cb = call.cb(2), columns = call[4], rows = call[5];
  const std::uint64_t tiles = std::uint64_t{columns} * rows;
  if (tiles == 0 || tiles > call.core().compute.dst_tiles) {
    fault("dst-index", "multiplies into a block of {}x{} tiles, but Dst has room for {}; use a smaller block", rows,
          columns, call.core().compute.dst_capacity);
  }
  const Latched left = matmul_operand(call, kSrcB, left_cb), right = matmul_operand(call, kSrcA, right_cb);
  const int kept = std::max(left.row_values, right.row_values);
  for (std::uint32_t row = 0; row < rows; ++row)
    unpack_tile(call, left, left_cb, call[1] + row * call[6], OperandRole::MatmulLeft);
  for (std::uint32_t column = 0; column < columns; ++column) {
    unpack_tile(call, right, right_cb, call[3] + column, OperandRole::MatmulRight, call[7] != 0);
  }
  const Operands operands{.op = ComputeOp::Matmul,
                          .columns = static_cast<std::uint16_t>(columns),
                          .rows = static_cast<std::uint16_t>(rows),
                          .work_share = kept == 0 ? 1 : static_cast<float>(kept) / abi::kTileSide};
  const double rate = call.config().unpack.matmul_bytes_per_cycle;
  const auto cycles_of = [&](const Latched& format) {
    return std::max(format.cycles, whole_cycles(format.bytes / rate));
  };
  const Cycle first = std::max(cycles_of(left), cycles_of(right));
  return hand_over(call, operands, first, std::max(rows * cycles_of(left), columns * cycles_of(right)));
}

}  // namespace

void add_unpack_traps(TrapTable& table) {
  table[Trap::Init] = handler<init>;
  table[Trap::UnpackFormat] = handler<latch_format>;
  table[Trap::UnpackCopy] = handler<unpack_copy>;
  table[Trap::UnpackTilize] = handler<unpack_tilize>;
  table[Trap::UnpackBinary] = handler<unpack_binary>;
  table[Trap::UnpackReduce] = handler<unpack_reduce>;
  table[Trap::UnpackMatmul] = handler<unpack_matmul>;
  table[Trap::UnpackStructured] = handler<mark_structured>;
}

}  // namespace tilesim
