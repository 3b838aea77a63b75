# Tenstorrent Blackhole, as on a p150 card. What is not given here is taken to be as on Wormhole.
# The sources are those of wormhole_n150.yaml, in their Blackhole parts.
extends: wormhole_n150

arch: blackhole
clock_mhz: 1350                     # ISA
compute_grid: 13x10                 # SOC: one column runs dispatch

floorplan:                          # SOC
  routers: 17x12
  tensix_x: [1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16]
  tensix_y: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
  dram_banks: [[0, 11], [0, 3], [0, 8], [0, 6], [9, 11], [9, 3], [9, 8], [9, 6]]

l1:
  bytes: 1572864                    # SOC
  noc_read_bytes_per_cycle: 61.7    # NOC: one reader, one source

dram:
  bank_bytes: 4294967296            # ISA
  bank_gbps: 64                     # ISA: 512 GB/s in all
  efficiency: 0.99                  # CARD: 47 B a cycle sustained
  read_latency_ns: 90               # fit: NOC, one small read
  write_latency_ns: 24              # fit: NOC, one small write
  turnaround_ns: 7                  # fit: element-wise ops from DRAM to DRAM
  burst_bytes: 64                   # ISA: GDDR6, two channels side by side
  read_alignment: 64                # SOC

noc:
  flit_bytes: 64                    # SOC
  max_packet_bytes: 16384           # SOC
  link_efficiency: 0.975            # NOC: 62.1 B a cycle in long writes
  read_issue_cycles: 25             # NOC: 22 to 35 a call with the loop
  barrier_cycles: 24                # fit: NOC, one small transfer
  write_issue_cycles: 20            # NOC
  multicast_issue_cycles: 15        # NOC: linked multicasts

riscv:
  page_address_cycles: 4            # NOC: interleaved against one-bank calls
  multiply_cycles: 1                # ISA: pipelined
  mover_ram_bytes: 8192             # ISA
  compute_ram_bytes: 4096           # ISA

unpack:
  bytes_per_cycle: 128              # ISA
  shared_bytes_per_cycle: 160       # twice Wormhole's, as for one unpacker
  matmul_bytes_per_cycle: 82        # twice Wormhole's, as for one unpacker
  tilize_cycles: 25                 # tt-llk issue 130

math:
  product_cycles: 17                # CARD

launch:
  overhead_ns: 1260                 # profiler: 710 of firmware around the kernels, 550 between ops

sfpu:
  cycles:                           # ttnn's ops, less what the rest of a tile takes
    relu: 228
    exp: 1430
    reciprocal: 260
    compare_zero: 290
    cast_to_int: 1300
    atan: 1700
