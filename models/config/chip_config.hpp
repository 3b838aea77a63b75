// A chip as the models read it. schema.cpp gives each field's key, unit, range and meaning; configs/ its value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/abi/sfpu.h"
#include "models/interface/units.hpp"

namespace tilesim {

// Where things sit on the NoC, in NoC 0's coordinates, with everything that a config leaves open filled in.
struct Floorplan {
  Coord routers;              // columns and rows
  std::vector<int> tensix_x;  // of the working columns, in logical order
  std::vector<int> tensix_y;  // of the working rows
  std::vector<int> fused_x;
  std::vector<int> fused_y;
  std::vector<Coord> dram_banks;

  Coord router_of(Coord core) const { return {tensix_x[core.x], tensix_y[core.y]}; }
};

struct L1Config {
  std::int64_t bytes = 0;
  std::int64_t reserved_bytes = 0;
  double noc_read_bytes_per_cycle = 0;
  Cycle noc_cycles = 0;
};

struct DramConfig {
  std::int64_t banks = 0;
  std::int64_t bank_bytes = 0;
  std::int64_t read_alignment = 0;
  double bank_gbps = 0;
  double efficiency = 0;
  double read_latency_ns = 0;
  double write_latency_ns = 0;
  double turnaround_ns = 0;
  std::int64_t burst_bytes = 0;
  std::int64_t write_buffer_bytes = 0;
};

struct NocConfig {
  std::string topology;  // "torus" or "mesh"
  std::int64_t flit_bytes = 0;
  std::int64_t max_packet_bytes = 0;
  std::int64_t channel_buffer_flits = 0;
  double link_efficiency = 0;
  Cycle hop_cycles = 0;
  Cycle port_cycles = 0;
  std::int64_t queued_responses = 0;
  Cycle read_issue_cycles = 0;
  Cycle write_issue_cycles = 0;
  Cycle multicast_issue_cycles = 0;
  Cycle stateful_issue_cycles = 0;
  Cycle command_cycles = 0;
  Cycle barrier_cycles = 0;
  Cycle trace_call_cycles = 0;
  Cycle trace_lookup_cycles = 0;
};

struct RiscvConfig {
  Cycle multiply_cycles = 0;
  Cycle divide_cycles = 0;
  Cycle mispredict_cycles = 0;
  Cycle local_load_cycles = 0;
  Cycle l1_load_cycles = 0;
  Cycle l1_store_cycles = 0;
  Cycle cb_call_cycles = 0;
  Cycle page_address_cycles = 0;
  std::int64_t mover_ram_bytes = 0;
  std::int64_t compute_ram_bytes = 0;
};

struct UnpackConfig {
  double bytes_per_cycle = 0;
  double shared_bytes_per_cycle = 0;
  double values_per_cycle = 0;
  double matmul_bytes_per_cycle = 0;
  Cycle matmul_switch_cycles = 0;
  Cycle tilize_cycles = 0;
  Cycle to_dest_cycles = 0;
  Cycle call_cycles = 0;
  Cycle latency_cycles = 0;
  Cycle init_cycles = 0;
  Cycle configure_cycles = 0;
};

struct MathConfig {
  std::int64_t dst_tiles = 0;       // of 16-bit values, both halves
  double product_cycles = 0;        // per fidelity phase
  std::string structured_sparsity;  // "off" or "on"
  double elementwise_cycles = 0;
  double reduce_cycles = 0;
  Cycle call_cycles = 0;
  Cycle handover_cycles = 0;
  Cycle init_cycles = 0;
  Cycle configure_cycles = 0;
};

struct SfpuConfig {
  static constexpr auto kRoutines = static_cast<std::size_t>(abi::SfpuRoutine::Count);
  std::int64_t lanes = 0;
  Cycle call_cycles = 0;
  std::array<double, kRoutines> cycles{};         // a tile, on 32 lanes
  std::array<double, kRoutines> approx_cycles{};  // zero where there is no approximate form
};

struct PackConfig {
  double bytes_per_cycle = 0;
  double accumulate_bytes_per_cycle = 0;
  double values_per_cycle = 0;
  Cycle call_cycles = 0;
  Cycle latency_cycles = 0;
  Cycle init_cycles = 0;
  Cycle configure_cycles = 0;
};

struct LaunchConfig {
  double overhead_ns = 0;
  Cycle go_hop_cycles = 0;
  Cycle riscv0_start_cycles = 0;
  Cycle riscv1_start_cycles = 0;
  Cycle compute_start_cycles = 0;
};

struct ChipConfig {
  std::string name;
  std::string arch;  // "wormhole" or "blackhole"
  double clock_mhz = 0;
  Coord grid;          // columns and rows of working Tensix cores
  Coord compute_grid;  // those that programs may use
  Floorplan floorplan;
  L1Config l1;
  DramConfig dram;
  NocConfig noc;
  RiscvConfig riscv;
  UnpackConfig unpack;
  MathConfig math;
  SfpuConfig sfpu;
  PackConfig pack;
  LaunchConfig launch;

  int cores() const { return compute_grid.x * compute_grid.y; }
  double to_ns(Cycle cycles) const { return static_cast<double>(cycles) * 1000 / clock_mhz; }
  double to_cycles(double ns) const { return ns * clock_mhz / 1000; }
  // Tiles that a kernel may use between acquire and release.
  int dst_capacity(bool fp32_dest, bool full_sync = false) const {
    return static_cast<int>(math.dst_tiles) / (fp32_dest ? 2 : 1) / (full_sync ? 1 : 2);
  }
};

}  // namespace tilesim
