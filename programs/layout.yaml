# Layout ops: an NCHW batch becomes NHWC, is padded, pooled and cropped, and ends up sharded in L1.
tensors:
  images: {shape: [2, 48, 60, 60], dtype: bf16}
  features: {memory: l1_height_sharded}
steps:
  - {op: permute, inputs: [images], output: nhwc, permutation: [0, 2, 3, 1]}
  - {op: pad, inputs: [nhwc], output: padded, padding: [[0, 0], [1, 1], [1, 1], [0, 16]], value: 0}
  - {op: max_pool2d, inputs: [padded], output: pooled, kernel_size: [3, 3], stride: [2, 2]}
  - {op: slice, inputs: [pooled], output: centre, begins: [0, 3, 3, 0], ends: [2, 27, 27, 64]}
  - {op: reverse, inputs: [centre], output: mirrored, dims: [2]}
  - {op: concat, inputs: [centre, mirrored], output: both, dim: 0}
  - {op: reshape, inputs: [both], output: features, shape: [-1, 64]}
