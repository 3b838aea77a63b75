#include "models/config/schema.hpp"

#include "kernels/abi/memory_map.h"

namespace tilesim {
namespace {

constexpr double kMostCycles = 100000;
constexpr double kMostRouters = 128;

class KeyList {
 public:
  void add(const char* name, ConfigKey::Target target, const char* unit, double lowest, double highest,
           const char* meaning) {
    keys.push_back({name, target, unit, lowest, highest, meaning, {}});
  }
  void cycles(const char* name, Cycle& target, const char* meaning, double lowest = 0) {
    add(name, &target, "cycles", lowest, kMostCycles, meaning);
  }
  void rate(const char* name, double& target, const char* unit, const char* meaning) {
    add(name, &target, unit, 0.25, 65536, meaning);
  }
  void choice(const char* name, std::string& target, std::vector<std::string> choices, const char* meaning) {
    keys.push_back({name, &target, "", 0, 0, meaning, std::move(choices)});
  }

  std::vector<ConfigKey> keys;
};

// clang-format off
void add_chip(KeyList& list, ChipConfig& chip) {
  Floorplan& plan = chip.floorplan;
  list.choice("arch", chip.arch, {"wormhole", "blackhole"}, "whose arithmetic and kernel macros the cores have");
  list.add("clock_mhz", &chip.clock_mhz, "MHz", 10, 20000, "clock of the cores and the NoC; DRAM keeps its own time");
  list.add("grid", &chip.grid, "columns x rows", 1, 64, "working Tensix cores; a new size generates a floorplan");
  list.add("compute_grid", &chip.compute_grid, "columns x rows", 1, 64, "the part of the grid that programs use");
  list.add("floorplan.routers", &plan.routers, "columns x rows", 1, kMostRouters, "size of the NoC");
  list.add("floorplan.tensix_x", &plan.tensix_x, "router columns", 0, kMostRouters - 1, "columns of Tensix cores");
  list.add("floorplan.tensix_y", &plan.tensix_y, "router rows", 0, kMostRouters - 1, "rows of Tensix cores");
  list.add("floorplan.fused_x", &plan.fused_x, "router columns", 0, kMostRouters - 1, "columns whose cores are fused off");
  list.add("floorplan.fused_y", &plan.fused_y, "router rows", 0, kMostRouters - 1, "rows whose cores are fused off");
  list.add("floorplan.dram_banks", &plan.dram_banks, "[x, y] of routers", 0, kMostRouters - 1, "where each DRAM bank answers");
}

void add_memories(KeyList& list, L1Config& l1, DramConfig& dram) {
  list.add("l1.bytes", &l1.bytes, "bytes", 2 * abi::kControlEnd, 1 << 28, "SRAM of each core");
  list.add("l1.reserved_bytes", &l1.reserved_bytes, "bytes", abi::kControlEnd, 1 << 28, "taken by firmware, kernel code and arguments");
  list.rate("l1.noc_read_bytes_per_cycle", l1.noc_read_bytes_per_cycle, "bytes a cycle", "at which a core sends or takes in the data of a NoC read");
  list.cycles("l1.noc_cycles", l1.noc_cycles, "from a packet's last flit to its being in L1");
  list.add("dram.banks", &dram.banks, "banks", 1, 1024, "a new count places the banks anew");
  list.add("dram.bank_bytes", &dram.bank_bytes, "bytes", 1 << 16, 0x1p32, "capacity of each bank");
  list.add("dram.bank_gbps", &dram.bank_gbps, "GB/s", 0.01, 100000, "peak rate of each bank");
  list.add("dram.efficiency", &dram.efficiency, "fraction", 0.01, 1, "of the peak rate that refresh leaves");
  list.add("dram.read_latency_ns", &dram.read_latency_ns, "ns", 0, kMostCycles, "from a request to its first data");
  list.add("dram.write_latency_ns", &dram.write_latency_ns, "ns", 0, kMostCycles, "from the last data to the acknowledgement");
  list.add("dram.turnaround_ns", &dram.turnaround_ns, "ns", 0, kMostCycles, "lost when a bank changes between reading and writing");
  list.add("dram.burst_bytes", &dram.burst_bytes, "bytes", 1, 65536, "a request takes a whole number of bursts");
  list.add("dram.write_buffer_bytes", &dram.write_buffer_bytes, "bytes", 0, 1 << 24, "that a bank takes in before it holds up the NoC");
  list.add("dram.read_alignment", &dram.read_alignment, "bytes", abi::kL1Alignment, 64, "of pages, and between the two ends of a read");
}

void add_noc(KeyList& list, NocConfig& noc) {
  list.choice("noc.topology", noc.topology, {"torus", "mesh"}, "two one-way tori, or two meshes with links both ways");
  list.add("noc.flit_bytes", &noc.flit_bytes, "bytes", 4, 4096, "width of a link");
  list.add("noc.max_packet_bytes", &noc.max_packet_bytes, "bytes", 64, 1 << 20, "longer transfers are cut into packets");
  list.add("noc.channel_buffer_flits", &noc.channel_buffer_flits, "flits", 1, 8192, "that a virtual channel buffers at each hop");
  list.add("noc.link_efficiency", &noc.link_efficiency, "fraction", 0.01, 1, "of cycles in which a stream moves a flit");
  list.cycles("noc.hop_cycles", noc.hop_cycles, "from one router to the next", 1);
  list.cycles("noc.port_cycles", noc.port_cycles, "between a router and its node, each way", 1);
  list.add("noc.queued_responses", &noc.queued_responses, "full packets", 1, 4096, "that a node may owe before read requests back up into the NoC");
  list.cycles("noc.read_issue_cycles", noc.read_issue_cycles, "for a processor to fill in a read command", 1);
  list.cycles("noc.write_issue_cycles", noc.write_issue_cycles, "to fill in a write or an atomic", 1);
  list.cycles("noc.multicast_issue_cycles", noc.multicast_issue_cycles, "to fill in a multicast", 1);
  list.cycles("noc.stateful_issue_cycles", noc.stateful_issue_cycles, "to fill in a command whose other registers are set", 1);
  list.cycles("noc.command_cycles", noc.command_cycles, "from a command to its first flit");
  list.cycles("noc.barrier_cycles", noc.barrier_cycles, "for a barrier to see that the counters match");
  list.cycles("noc.trace_call_cycles", noc.trace_call_cycles, "that the profiler adds to each call of a NoC trace");
  list.cycles("noc.trace_lookup_cycles", noc.trace_lookup_cycles, "that a traced kernel takes to find a target core in its arguments");
}

void add_riscv(KeyList& list, RiscvConfig& riscv) {
  list.cycles("riscv.multiply_cycles", riscv.multiply_cycles, "a multiply", 1);
  list.cycles("riscv.divide_cycles", riscv.divide_cycles, "a divide with a 32-bit dividend; shorter ones take less", 1);
  list.cycles("riscv.mispredict_cycles", riscv.mispredict_cycles, "added by a mispredicted branch");
  list.cycles("riscv.local_load_cycles", riscv.local_load_cycles, "from a load of private RAM to its use", 1);
  list.cycles("riscv.l1_load_cycles", riscv.l1_load_cycles, "from a load of L1 to its use", 1);
  list.cycles("riscv.l1_store_cycles", riscv.l1_store_cycles, "between stores to L1", 1);
  list.cycles("riscv.cb_call_cycles", riscv.cb_call_cycles, "a circular-buffer or semaphore call that need not wait", 1);
  list.cycles("riscv.page_address_cycles", riscv.page_address_cycles, "to find an interleaved page's bank and offset", 1);
  list.add("riscv.mover_ram_bytes", &riscv.mover_ram_bytes, "bytes", 4096, 1 << 19, "private RAM of a data-movement processor");
  list.add("riscv.compute_ram_bytes", &riscv.compute_ram_bytes, "bytes", 2048, 1 << 19, "private RAM of a compute processor");
}

void add_unpack(KeyList& list, UnpackConfig& unpack) {
  list.rate("unpack.bytes_per_cycle", unpack.bytes_per_cycle, "bytes a cycle", "that one unpacker reads from L1");
  list.rate("unpack.shared_bytes_per_cycle", unpack.shared_bytes_per_cycle, "bytes a cycle", "that the two read together");
  list.rate("unpack.values_per_cycle", unpack.values_per_cycle, "values a cycle", "that one unpacker writes to Src");
  list.rate("unpack.matmul_bytes_per_cycle", unpack.matmul_bytes_per_cycle, "bytes a cycle", "that one unpacker sustains while it feeds a matmul");
  list.cycles("unpack.matmul_switch_cycles", unpack.matmul_switch_cycles, "for the Src banks to change hands between two matmul calls");
  list.cycles("unpack.tilize_cycles", unpack.tilize_cycles, "to gather a tile from row-major rows");
  list.cycles("unpack.to_dest_cycles", unpack.to_dest_cycles, "to take over Dst from math, and give it back, when unpacking straight to Dst");
  list.cycles("unpack.call_cycles", unpack.call_cycles, "for the processor to issue a call", 1);
  list.cycles("unpack.latency_cycles", unpack.latency_cycles, "from L1 to a valid Src bank");
  list.cycles("unpack.init_cycles", unpack.init_cycles, "a short init or a change of format");
  list.cycles("unpack.configure_cycles", unpack.configure_cycles, "a full init");
}

void add_math(KeyList& list, MathConfig& math) {
  list.add("math.dst_tiles", &math.dst_tiles, "16-bit tiles", 16, 128, "size of Dst, both halves");
  list.rate("math.product_cycles", math.product_cycles, "cycles", "a 32x32x32 product, for each fidelity phase");
  list.choice("math.structured_sparsity", math.structured_sparsity, {"off", "on"}, "what if the matrix unit took N:M sparse tiles, in N/M of the cycles");
  list.rate("math.elementwise_cycles", math.elementwise_cycles, "cycles", "a tile's copy, sum, or phase of a multiply");
  list.rate("math.reduce_cycles", math.reduce_cycles, "cycles", "a tile's reduction, for each fidelity phase");
  list.cycles("math.call_cycles", math.call_cycles, "for the processor to issue a call", 1);
  list.cycles("math.handover_cycles", math.handover_cycles, "to pass half of Dst between math and pack");
  list.cycles("math.init_cycles", math.init_cycles, "a short init");
  list.cycles("math.configure_cycles", math.configure_cycles, "a full init");
}

void add_pack(KeyList& list, PackConfig& pack) {
  list.rate("pack.bytes_per_cycle", pack.bytes_per_cycle, "bytes a cycle", "that the packers write to L1");
  list.rate("pack.accumulate_bytes_per_cycle", pack.accumulate_bytes_per_cycle, "bytes a cycle", "that they add to L1");
  list.rate("pack.values_per_cycle", pack.values_per_cycle, "values a cycle", "that they read from Dst");
  list.cycles("pack.call_cycles", pack.call_cycles, "for the processor to issue a call", 1);
  list.cycles("pack.latency_cycles", pack.latency_cycles, "from the last value to a visible push");
  list.cycles("pack.init_cycles", pack.init_cycles, "a short init or a change of format");
  list.cycles("pack.configure_cycles", pack.configure_cycles, "a full init");
}

void add_launch(KeyList& list, LaunchConfig& launch) {
  list.add("launch.overhead_ns", &launch.overhead_ns, "ns", 0, 1e9, "of firmware and dispatch around each launch");
  list.cycles("launch.go_hop_cycles", launch.go_hop_cycles, "by which the go signal reaches each further router later");
  list.cycles("launch.riscv0_start_cycles", launch.riscv0_start_cycles, "from a core's start to RISCV_0's first kernel instruction");
  list.cycles("launch.riscv1_start_cycles", launch.riscv1_start_cycles, "to RISCV_1's");
  list.cycles("launch.compute_start_cycles", launch.compute_start_cycles, "to the compute processors'");
}
// clang-format on

void add_sfpu(KeyList& list, SfpuConfig& sfpu) {
  list.add("sfpu.lanes", &sfpu.lanes, "lanes", 1, 1024, "width of the vector unit; the costs below are for 32");
  list.cycles("sfpu.call_cycles", sfpu.call_cycles, "to set up and wind down a routine");
#define TILESIM_NAME(name, operands) #name,
  constexpr std::array kNames{TILESIM_SFPU_ROUTINES(TILESIM_NAME)};
#undef TILESIM_NAME
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    list.add(fmt::format("sfpu.cycles.{}", kNames[i]).c_str(), &sfpu.cycles[i], "cycles", 1, 1e7, "a tile");
  }
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    list.add(fmt::format("sfpu.approx_cycles.{}", kNames[i]).c_str(), &sfpu.approx_cycles[i], "cycles", 0, 1e7,
             "a tile with math_approx_mode; 0 for no faster form");
  }
}

}  // namespace

std::vector<ConfigKey> config_keys(ChipConfig& config) {
  KeyList list;
  add_chip(list, config);
  add_memories(list, config.l1, config.dram);
  add_noc(list, config.noc);
  add_riscv(list, config.riscv);
  add_unpack(list, config.unpack);
  add_math(list, config.math);
  add_pack(list, config.pack);
  add_launch(list, config.launch);
  add_sfpu(list, config.sfpu);
  return std::move(list.keys);
}

}  // namespace tilesim
