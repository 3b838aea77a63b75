# A little of all that a chip does, so that every timing key has a step to show in.
tensors:
  x: {shape: [256, 256], dtype: bf16}
  near: {shape: [256, 256], dtype: bf16, memory: l1}
  here: {shape: [2048, 128], dtype: bf16, memory: l1_height_sharded}
  long_rows: {shape: [4, 32768], dtype: bf16, layout: row_major}
  image: {shape: [1, 8, 8, 32], dtype: bf16, layout: row_major}
  filters: {shape: [32, 3, 3, 32], dtype: bf16}
  tile: {shape: [32, 32], dtype: bf16}
  one: {shape: [32, 32], dtype: bfp8}
  narrow: {shape: [4096, 16], dtype: bf16, layout: row_major}
  copy: {layout: row_major, memory: l1}
  narrow_copy: {layout: row_major}
  sums: {memory: l1_height_sharded}
steps:
  - {op: exp, inputs: [x], output: powers}
  - {op: exp, inputs: [tile], output: one_power}
  - {op: add, inputs: [near, near], output: doubled}
  - {op: multiply, inputs: [here, here], output: sums, compute: {math_fidelity: LoFi, fp32_dest_acc_en: false}}
  - {op: matmul, inputs: [tile, one], output: small}
  - op: matmul
    inputs: [x, x]
    output: product
    compute: {math_fidelity: LoFi, fp32_dest_acc_en: false, packer_l1_acc: true}
    program_config: {in0_block_w: 1}
  - {op: conv2d, inputs: [image, filters], output: features}
  - {op: avg_pool2d, inputs: [image], output: pooled, kernel_size: [2, 2]}
  - {op: sum, inputs: [x], output: totals, dims: [-1]}
  - {op: to_layout, inputs: [long_rows], output: copy}
  - {op: to_layout, inputs: [narrow], output: narrow_copy}
  - kernels:
      - {kernel_source: scalar.cpp, config: {type: reader}, core_ranges: [[0, 0, 0, 0]]}
    cbs: &one_page
      - total_size: 2048
        core_ranges: [[0, 0, 0, 0]]
        format_descriptors: [{buffer_index: 0, data_format: bf16, page_size: 2048}]
  - kernels:
      - {kernel_source: reduce.cpp, config: {type: compute}, core_ranges: [[0, 0, 0, 0]]}
    cbs: *one_page
