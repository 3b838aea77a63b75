# A 3x3 and a 1x1 convolution from each of ResNet-50's four stages, at batch 16, run as such models are on the chip:
# activations sharded in L1, bfp8 weights in DRAM, LoFi.
tensors:
  x56: {shape: [16, 56, 56, 64], dtype: bf16, layout: row_major, memory: l1_height_sharded}
  x28: {shape: [16, 28, 28, 128], dtype: bf16, layout: row_major, memory: l1_height_sharded}
  x14: {shape: [16, 14, 14, 256], dtype: bf16, layout: row_major, memory: l1_block_sharded}
  x7: {shape: [16, 7, 7, 512], dtype: bf16, layout: row_major, memory: l1_block_sharded}
  w56: {shape: [64, 3, 3, 64], dtype: bfp8}
  w28: {shape: [128, 3, 3, 128], dtype: bfp8}
  w14: {shape: [256, 3, 3, 256], dtype: bfp8}
  w7: {shape: [512, 3, 3, 512], dtype: bfp8}
  e56: {shape: [256, 1, 1, 64], dtype: bfp8}
  e28: {shape: [512, 1, 1, 128], dtype: bfp8}
  e14: {shape: [1024, 1, 1, 256], dtype: bfp8}
  e7: {shape: [2048, 1, 1, 512], dtype: bfp8}
  y56: &rows {dtype: bfp8, memory: l1_height_sharded, collapsed: true}
  z56: *rows
  y28: *rows
  z28: *rows
  y14: &blocks {dtype: bfp8, memory: l1_block_sharded, collapsed: true}
  z14: *blocks
  y7: *blocks
  z7: *blocks
steps:
  - op: conv2d
    inputs: [x56, w56]
    output: y56
    padding: [1, 1, 1, 1]
    compute: &fast {math_fidelity: LoFi, fp32_dest_acc_en: false, packer_l1_acc: true}
  - {op: conv2d, inputs: [y56, e56], output: z56, compute: *fast}
  - {op: conv2d, inputs: [x28, w28], output: y28, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y28, e28], output: z28, compute: *fast}
  - {op: conv2d, inputs: [x14, w14], output: y14, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y14, e14], output: z14, compute: *fast}
  - {op: conv2d, inputs: [x7, w7], output: y7, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y7, e7], output: z7, compute: *fast}
