# Three runs of the NoC microbenchmark. With --out, each cycles tensor holds what the kernel measured.
tensors:
  dram: {shape: [1024, 1024], dtype: u32}
  read_cycles: &result {shape: [1, 1], dtype: u32, layout: row_major, memory: l1_height_sharded, fill: 0}
  dram_cycles: *result
  multicast_cycles: *result
steps:
  - name: 16 reads of 2 KiB from a neighbour
    kernels:
      - &kernel
        kernel_source: noc_calls.cpp
        config: {type: reader}
        core_ranges: [0, 0]
        defines: {CALL: READ}
        runtime_args: [{core: [0, 0], args: [{address: read_cycles}, 0, 2048, 16, 1, {noc_x: [1, 1]}, {noc_y: [1, 1]}]}]
    cbs: &cbs
      - total_size: 8192
        core_ranges: [0, 0, 4, 4]
        format_descriptors: [{buffer_index: 0, data_format: u32, page_size: 8192}]
  - name: 64 reads of 4 KiB round the DRAM banks
    kernels:
      - <<: *kernel
        defines: {CALL: READ, BANKS: 1}
        runtime_args: [{core: [0, 0], args: [{address: dram_cycles}, {address: dram}, 4096, 64, 1, 0, 1]}]
    cbs: *cbs
  - name: 16 linked multicasts of 1 KiB to 16 cores
    kernels:
      - <<: *kernel
        defines: {CALL: MULTICAST}
        runtime_args:
          - core: [0, 0]
            args: [{address: multicast_cycles}, 0, 1024, 16, 1,
                   {noc_x: [1, 1]}, {noc_y: [1, 1]}, {noc_x: [4, 4]}, {noc_y: [4, 4]}, 16, true, false]
    cbs: *cbs
