// The traps of the math processor, which drives the matrix unit and the vector unit.
#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

using abi::ComputeOp;
using abi::Trap;

bool init(Call call) {
  const MathConfig& costs = call.config().math;
  return call.took(call[1] != 0 ? costs.configure_cycles : costs.init_cycles);
}

bool acquire_dst(Call call) {
  ComputeUnits& units = call.core().compute;
  return call.hart.await(units.dst.time_of_room(), {.cause = Stall::Dst}) && call.took(1);
}

bool commit_dst(Call call) {
  ComputeUnits& units = call.core().compute;
  units.dst.fill(std::max(call.hart.time, units.math.idle_time()) + call.config().math.handover_cycles);
  call.core().wake_if(Processor::Pack, Stall::Dst);
  return call.took(call.config().math.call_cycles);
}

std::uint16_t dst_tile(Call call, std::uint32_t index) {
  const ComputeUnits& units = call.core().compute;
  return units.dst_tile(units.dst.filling_slot(), index);
}

// Null, with the hart stopped, until the unpacker has delivered.
const Operands* await_operands(Call call, ComputeOp op) {
  const Operands* operands = call.core().compute.src.front();
  if (!operands) return call.hart.block({.cause = Stall::Src}), nullptr;
  if (operands->op != op) {
    fault("unpack-math-mismatch",
          "math finds operands that were unpacked for another operation; the unpack and math "
          "processors must make the same calls in the same order");
  }
  return operands;
}

// `last_cycles` of the `cycles` can only start once the last operand is there.
template <class Command>
bool compute(Call call, const Operands& operands, const Command& command, double cycles, double last_cycles) {
  ComputeUnits& units = call.core().compute;
  if (units.moves_data) units.datapath.submit(command);
  call.hart.time += call.config().math.call_cycles;
  units.math.hold_until(operands.first_ready);
  units.work(call.hart, units.math, Unit::Math, static_cast<Cycle>(cycles));
  units.math.hold_until(operands.last_ready + static_cast<Cycle>(last_cycles));
  units.src.free(units.math.idle_time());
  call.core().wake_if(Processor::Unpack, Stall::Src);
  return true;
}

double phases(Call call) { return static_cast<int>(call.core().compute.config.math_fidelity); }

bool copy(Call call) {
  const Operands* operands = await_operands(call, ComputeOp::Copy);
  if (!operands) return false;
  const numerics::MathCopy command{dst_tile(call, call[0]), call.choice(1, abi::Broadcast::Scalar)};
  const double cycles = call.config().math.elementwise_cycles;
  if (!operands->straight_to_dst) return compute(call, *operands, command, cycles, cycles / 4);
  // The unpacker writes Dst itself, so it starts only when math has come to the copy.
  Operands late = *operands;
  const Cycle start = std::max(call.hart.time, call.core().compute.math.idle_time());
  late.last_ready = std::max(late.last_ready, start + late.cycles + call.config().unpack.to_dest_cycles);
  return compute(call, late, command, 0, 0);
}

bool binary(Call call) {
  const Operands* operands = await_operands(call, ComputeOp::Binary);
  if (!operands) return false;
  const numerics::MathBinary command{dst_tile(call, call[0]), call.choice(1, abi::BinaryOp::Multiply),
                                     call.choice(2, abi::Broadcast::Scalar), operands->reuse, call[3] != 0};
  // An operand from Dst is first moved to Src.
  const double passes =
      (command.op == abi::BinaryOp::Multiply ? phases(call) : 1) + (command.reuse != numerics::DstReuse::None);
  const double cycles = passes * call.config().math.elementwise_cycles;
  return compute(call, *operands, command, cycles, cycles / 4);
}

bool matmul(Call call) {
  const Operands* operands = await_operands(call, ComputeOp::Matmul);
  if (!operands) return false;
  const numerics::MathMatmul command{dst_tile(call, call[0]), operands->columns, operands->rows};
  const std::uint32_t tiles = command.columns * command.rows;
  if (call[1] != command.columns || call[2] != command.rows) {
    fault("unpack-math-mismatch", "multiplies a {}x{} block, but a {}x{} one was unpacked", call[2], call[1],
          command.rows, command.columns);
  }
  if (command.dst + tiles > call.core().compute.dst_tiles) {
    fault("dst-index", "multiplies into Dst tiles {} to {}, but a kernel has {}; use a smaller block", call[0],
          call[0] + tiles - 1, call.core().compute.dst_capacity);
  }
  const double product = phases(call) * call.config().math.product_cycles * operands->work_share;
  Timeline& math = call.core().compute.math;
  math.hold_until(math.idle_time() + call.config().unpack.matmul_switch_cycles);
  return compute(call, *operands, command, tiles * product, product);
}

bool reduce(Call call) {
  const Operands* operands = await_operands(call, ComputeOp::Reduce);
  if (!operands) return false;
  const numerics::MathReduce command{dst_tile(call, call[0]), call.choice(1, abi::ReduceOp::Max),
                                     call.choice(2, abi::ReduceDim::Scalar)};
  const double cycles = (command.op == abi::ReduceOp::Sum ? phases(call) : 1) * call.config().math.reduce_cycles;
  return compute(call, *operands, command, cycles, cycles / 4);
}

numerics::Sfpu sfpu_command(Call call, abi::SfpuRoutine routine, abi::SfpuFaces faces) {
  numerics::Sfpu command{routine, faces, dst_tile(call, call[1]), {}, {call[5], call[6], call[7]}};
  for (std::size_t i = 0; i < abi::sfpu_operands(routine); ++i) {
    command.operands[i] = call[2 + i] == abi::kSfpuScalar ? numerics::Sfpu::kScalar : dst_tile(call, call[2 + i]);
  }
  return command;
}

bool sfpu(Call call) {
  constexpr std::array kShareOfTile{1.0, 0.5, 0.5, 0.25};  // by SfpuFaces
  constexpr double kLanesOfCosts = 32;
  const SfpuConfig& costs = call.config().sfpu;
  const std::uint32_t routine = call[0] & 0xff, faces = call[0] >> 9 & 3;
  if (routine >= SfpuConfig::kRoutines)
    fault("bad-argument", "asks for vector routine {}, which does not exist", routine);
  ComputeUnits& units = call.core().compute;
  if (units.moves_data)
    units.datapath.submit(
        sfpu_command(call, static_cast<abi::SfpuRoutine>(routine), static_cast<abi::SfpuFaces>(faces)));

  const bool approximate = call[0] >> 8 & 1 && costs.approx_cycles[routine] > 0;
  const double tile = (approximate ? costs.approx_cycles : costs.cycles)[routine];
  call.hart.time += costs.call_cycles;
  units.work(call.hart, units.math, Unit::Sfpu,
             static_cast<Cycle>(tile * kShareOfTile[faces] * kLanesOfCosts / static_cast<double>(costs.lanes)));
  // The processor issues every instruction of the routine itself.
  call.hart.wait_until(units.math.idle_time(), Stall::Unit);
  return true;
}

}  // namespace

void add_math_traps(TrapTable& table) {
  table[Trap::Init] = handler<init>;
  table[Trap::DstAcquire] = handler<acquire_dst>;
  table[Trap::DstCommit] = handler<commit_dst>;
  table[Trap::MathCopy] = handler<copy>;
  table[Trap::MathBinary] = handler<binary>;
  table[Trap::MathMatmul] = handler<matmul>;
  table[Trap::MathReduce] = handler<reduce>;
  table[Trap::Sfpu] = handler<sfpu>;
}

}  // namespace tilesim
