# c = a b on 4x4 cores, each with a 2x2 block of c's tiles. The first core of each row reads a and multicasts it along
# the row; the first core of each column does the same with b.
tensors:
  a: {shape: [256, 512], dtype: bf16}
  b: {shape: [512, 256], dtype: bf16}
  c: {shape: [256, 256], dtype: bf16, expect: {op: matmul, inputs: [a, b]}}
steps:
  - kernels:
      - kernel_source: reader.cpp
        config: {type: reader}
        core_ranges: &grid [[0, 0, 3, 3]]
        named_compile_time_args: &sizes {cores: 4, block: 2, block_depth: 4, depth: 16}  # the last three in tiles
        compile_time_args: [{accessor: a}]
        common_runtime_args: [{noc_x: [0, 0]}, {noc_x: [3, 0]}, {address: a}]
      - kernel_source: writer.cpp
        config: {type: writer}
        core_ranges: *grid
        named_compile_time_args: *sizes
        compile_time_args: [{accessor: b}, {accessor: c}]
        common_runtime_args: [{noc_y: [0, 0]}, {noc_y: [0, 3]}, {address: b}, {address: c}]
      - kernel_source: compute.cpp
        config: {type: compute, fp32_dest_acc_en: true}
        core_ranges: *grid
        named_compile_time_args: *sizes
    cbs:  # two blocks of each operand, and one of the result
      - {total_size: 32768, core_ranges: *grid, format_descriptors: [{buffer_index: 0, data_format: bf16, page_size: 2048}]}
      - {total_size: 32768, core_ranges: *grid, format_descriptors: [{buffer_index: 1, data_format: bf16, page_size: 2048}]}
      - {total_size: 8192, core_ranges: *grid, format_descriptors: [{buffer_index: 16, data_format: bf16, page_size: 2048}]}
    semaphores:  # "ready" and "arrived", for a and then for b
      - {id: 0, core_ranges: *grid, initial_value: 0}
      - {id: 1, core_ranges: *grid, initial_value: 0}
      - {id: 2, core_ranges: *grid, initial_value: 0}
      - {id: 3, core_ranges: *grid, initial_value: 0}
