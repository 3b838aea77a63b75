# A 3x3 convolution whose input and output are sharded by height, then a depthwise one with a stride.
tensors:
  x: {shape: [1, 56, 56, 64], dtype: bf16, layout: row_major, memory: l1_height_sharded}
  w: {shape: [64, 3, 3, 64], dtype: bfp8}
  bias: {shape: [64], dtype: bf16}
  y: {dtype: bf16, memory: l1_height_sharded}
  depthwise: {shape: [64, 3, 3, 1], dtype: bf16}
steps:
  - op: conv2d
    inputs: [x, w, bias]
    output: y
    padding: [1, 1, 1, 1]
    activation: relu
    compute: {math_fidelity: HiFi2, fp32_dest_acc_en: false}
  - op: conv2d
    inputs: [y, depthwise]
    output: z
    groups: 64
    stride: [2, 2]
    padding: [1, 1, 1, 1]
