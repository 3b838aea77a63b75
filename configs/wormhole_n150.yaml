# Tenstorrent Wormhole B0, as on an n150 card. `tilesim config` explains each key.
#
# Sources:
#   ISA   tenstorrent/tt-isa-documentation, WormholeB0
#   SOC   tt-metal 0.59: SoC and core descriptors, noc_parameters.h, dev_mem_map.h
#   NOC   tt-metal's measured NoC latencies (noc_latencies.yaml)
#   CARD  mesham/tt-sim's measurements on an n300
#   fit   fitted to the measurements named; docs/accuracy.md gives the method
extends: sfpu_costs.yaml

arch: wormhole
clock_mhz: 1000                     # ISA
compute_grid: 8x8                   # SOC: one row runs dispatch

floorplan:                          # SOC
  routers: 10x12
  tensix_x: [1, 2, 3, 4, 6, 7, 8, 9]
  tensix_y: [1, 2, 3, 4, 5, 7, 8, 9, 10, 11]
  fused_y: [11]                     # differs from chip to chip
  dram_banks: [[0, 11], [0, 1], [0, 5], [0, 7], [5, 1], [5, 11], [5, 2], [5, 9], [5, 8], [5, 3], [5, 5], [5, 7]]

l1:
  bytes: 1499136                    # SOC
  reserved_bytes: 99136             # SOC
  noc_read_bytes_per_cycle: 28.6    # NOC: one reader, one source
  noc_cycles: 20                    # fit: NOC, one small transfer

dram:
  bank_bytes: 1073741824            # ISA
  bank_gbps: 24                     # ISA
  efficiency: 0.925                 # ISA: 22.2 GB/s sustained
  read_latency_ns: 100              # fit: NOC, one small read
  write_latency_ns: 150             # fit: NOC, one small write
  turnaround_ns: 0                  # fit: none shows in element-wise ops
  burst_bytes: 32                   # ISA: GDDR6, 16 transfers of 16 bits
  write_buffer_bytes: 3072          # fit: f32 exp into DRAM
  read_alignment: 32                # SOC

noc:
  topology: torus                   # ISA
  flit_bytes: 32                    # ISA
  max_packet_bytes: 8192            # ISA
  channel_buffer_flits: 16          # ISA: 512 B
  link_efficiency: 0.977            # NOC: 31.1 B a cycle in long writes
  hop_cycles: 9                     # ISA
  port_cycles: 5                    # ISA
  queued_responses: 1               # fit: tt-npe's traces
  read_issue_cycles: 19             # NOC: 21 to 25 a call with the loop
  write_issue_cycles: 19            # NOC: 22 a call with the loop
  multicast_issue_cycles: 19        # NOC: linked multicasts
  stateful_issue_cycles: 12         # ISA: three register writes and a poll
  command_cycles: 10                # fit: NOC, one small transfer
  barrier_cycles: 12                # ISA: a NoC register read and a branch
  trace_lookup_cycles: 44           # tt-npe's traces: calls to cores are 135 to 190 apart
  trace_call_cycles: 78             # tt-npe's traces: calls are 124 or more apart

riscv:
  multiply_cycles: 2                # CARD
  divide_cycles: 33                 # CARD
  mispredict_cycles: 2              # ISA
  local_load_cycles: 2              # CARD
  l1_load_cycles: 8                 # CARD
  l1_store_cycles: 5                # CARD
  cb_call_cycles: 14                # ISA: a register read, and the pointer update
  page_address_cycles: 11           # NOC: interleaved against one-bank calls
  mover_ram_bytes: 4096             # ISA
  compute_ram_bytes: 2048           # ISA

unpack:
  bytes_per_cycle: 64               # ISA
  shared_bytes_per_cycle: 80        # ISA
  values_per_cycle: 64              # ISA: four rows of Src a cycle
  to_dest_cycles: 120               # fit: f32 against bf16 exp
  matmul_bytes_per_cycle: 41        # fit: tt-metal's GEMM report, bf16 and bfp8 alike
  matmul_switch_cycles: 8           # fit: the GEMM report
  tilize_cycles: 52                 # tt-llk issue 130
  call_cycles: 20                   # fit
  latency_cycles: 20                # fit
  init_cycles: 40                   # fit
  configure_cycles: 200             # fit

math:
  dst_tiles: 16                     # ISA
  product_cycles: 18.6              # fit: the GEMM report, all cores at work; ISA: 16; CARD: 17 on one core
  structured_sparsity: "off"        # ISA: no chip has it
  elementwise_cycles: 8             # ISA: 128 values an instruction
  reduce_cycles: 16                 # ISA: a pooling instruction, and a transpose, for each face
  call_cycles: 12                   # fit
  handover_cycles: 10               # fit
  init_cycles: 40                   # fit
  configure_cycles: 100             # fit

pack:
  bytes_per_cycle: 64               # ISA: four packers of 16
  accumulate_bytes_per_cycle: 32    # ISA
  values_per_cycle: 64              # ISA
  call_cycles: 20                   # fit
  latency_cycles: 20                # fit
  init_cycles: 40                   # fit
  configure_cycles: 200             # fit

sfpu:
  lanes: 32                         # ISA
  call_cycles: 20                   # fit

launch:
  overhead_ns: 1270                 # profiler: 650 of firmware around the kernels, 620 between ops
  go_hop_cycles: 9                  # ISA: the go signal is a multicast
  riscv0_start_cycles: 60           # fit: tt-npe's traces, first call
  riscv1_start_cycles: 190          # tt-npe's traces
  compute_start_cycles: 200         # fit
