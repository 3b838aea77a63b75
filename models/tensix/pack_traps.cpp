// The traps of the pack processor.
#include <cmath>

#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

using abi::Trap;

bool init(Call call) {
  const PackConfig& costs = call.config().pack;
  return call.took(call[1] != 0 ? costs.configure_cycles : costs.init_cycles);
}

bool wait_for_dst(Call call) {
  const Cycle* committed = call.core().compute.dst.front();
  return call.hart.await(committed ? *committed : kNever, {.cause = Stall::Dst}) && call.took(1);
}

bool release_dst(Call call) {
  ComputeUnits& units = call.core().compute;
  if (!units.dst.front()) {
    fault("dst-handshake",
          "releases Dst that math has not committed; call tile_regs_wait() before packing and releasing");
  }
  if (units.moves_data) {
    units.datapath.submit(
        numerics::ClearDst{units.dst_tile(units.dst.front_slot(), 0), static_cast<std::uint16_t>(units.dst_capacity)});
  }
  units.dst.free(std::max(call.hart.time, units.packer.idle_time()) + call.config().math.handover_cycles);
  call.core().wake_if(Processor::Math, Stall::Dst);
  return call.took(call.config().pack.call_cycles);
}

bool reconfigured(Call call) {
  const PackConfig& costs = call.config().pack;
  ComputeUnits& units = call.core().compute;
  const double rate = units.pack_mode.accumulate ? costs.accumulate_bytes_per_cycle : costs.bytes_per_cycle;
  units.pack_format.cycles = static_cast<Cycle>(
      std::ceil(std::max(units.pack_format.bytes / rate, abi::kTileValues / costs.values_per_cycle)));
  return call.took(costs.call_cycles);
}

bool latch_format(Call call) {
  Latched& latched = call.core().compute.pack_format = {};
  if (call.has_cb(0)) {
    latched.format = ComputeUnits::format_of(call.hart, call[0]);
    latched.bytes = abi::tile_bytes(latched.format);
  }
  return reconfigured(call);
}

bool set_relu(Call call) {
  numerics::Pack& mode = call.core().compute.pack_mode;
  mode.relu = call.choice(0, abi::ReluMode::MaxThreshold);
  mode.relu_threshold = static_cast<std::uint16_t>(call[1]);
  return reconfigured(call);
}

bool set_accumulate(Call call) {
  call.core().compute.pack_mode.accumulate = call[0] != 0;
  return reconfigured(call);
}

bool set_reduce_mask(Call call) {
  call.core().compute.pack_mode.keep = call.choice(0, abi::ReduceDim::None);
  return reconfigured(call);
}

const Latched& latched(Call call) {
  const Latched& format = call.core().compute.pack_format;
  if (format.format == DataFormat::Invalid) {
    fault("missing-init",
          "packs before any init has given the packer a format; start the kernel with a full init that "
          "names its output buffer");
  }
  return format;
}

bool pack_to(Call call, const L1Access& access, std::uint32_t columns = abi::kTileSide) {
  const PackConfig& costs = call.config().pack;
  ComputeUnits& units = call.core().compute;
  std::byte* target = call.hart.l1_range(access);
  if (units.moves_data) {
    numerics::Pack command = units.pack_mode;
    command.target = target;
    command.dst = units.dst_tile(units.dst.front_slot(), call[0]);
    command.format = units.pack_format.format;
    command.row_bytes = access.row_bytes;
    if (access.row_bytes != 0) command.rows = access.rows;
    command.columns = columns;
    units.datapath.submit(command);
  }
  call.hart.time += costs.call_cycles;
  units.work(call.hart, units.packer, Unit::Pack, units.pack_format.cycles);
  units.packed = units.packer.idle_time() + costs.latency_cycles;
  return true;
}

bool pack(Call call) {
  abi::CbInterface& own = call.hart.firmware().cbs[call.cb(1)];
  const std::uint32_t offset = call[2] == abi::kNextPage ? own.fifo_wr_tile_ptr : call[2] * own.fifo_page_size;
  if (call[2] == abi::kNextPage) own.fifo_wr_tile_ptr += own.fifo_page_size;
  return pack_to(call, {Accessor::Packer, true, (own.fifo_wr_ptr + offset) * abi::kL1Alignment, latched(call).bytes});
}

bool pack_untilize(Call call) {
  const std::uint32_t cb = call.cb(1), row_bytes = call[3], rows = call[4], columns = call[5];
  const DataFormat format = latched(call).format;
  if (abi::is_block_float(format))
    fault("bad-format", "untilizes into CB {}, but block floats have no row-major form", cb);
  if (row_bytes == 0 || rows - 1 >= abi::kTileSide || columns - 1 >= abi::kTileSide) {
    fault("bad-argument", "untilizes {} rows of {} values, {} bytes apart; a tile has 32 of each", rows, columns,
          row_bytes);
  }
  const std::uint32_t address = call.hart.firmware().cbs[cb].fifo_wr_ptr * abi::kL1Alignment + call[2];
  return pack_to(call, {Accessor::Packer, true, address, columns * abi::value_bits(format) / 8, rows, row_bytes},
                 columns);
}

}  // namespace

void add_pack_traps(TrapTable& table) {
  table[Trap::Init] = handler<init>;
  table[Trap::DstWait] = handler<wait_for_dst>;
  table[Trap::DstRelease] = handler<release_dst>;
  table[Trap::PackFormat] = handler<latch_format>;
  table[Trap::PackRelu] = handler<set_relu>;
  table[Trap::PackAccumulate] = handler<set_accumulate>;
  table[Trap::PackReduceMask] = handler<set_reduce_mask>;
  table[Trap::Pack] = handler<pack>;
  table[Trap::PackUntilize] = handler<pack_untilize>;
}

}  // namespace tilesim
