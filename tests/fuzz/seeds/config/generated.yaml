grid: 2x2
clock_mhz: 1000
l1: {bytes: 1499136, reserved_bytes: 131072, noc_cycles: 4}
dram: {banks: 3, bank_bytes: 1048576, bank_gbps: 24, efficiency: 1, burst_bytes: 64, write_buffer_bytes: 4096}
noc: {topology: mesh, flit_bytes: 32, max_packet_bytes: 8192, channel_buffer_flits: 8, hop_cycles: 9, queued_responses: 2}
math: {dst_tiles: 16, product_cycles: 16}
sfpu: {lanes: 32, cycles: {exp: 100}}
