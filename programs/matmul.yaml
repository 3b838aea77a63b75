# A dense layer with a fused bias and ReLU. The blocking is chosen automatically.
tensors:
  x: {shape: [512, 1024], dtype: bf16}
  w: {shape: [1024, 1000], dtype: bfp8}
  bias: {shape: [1000], dtype: bf16}
steps:
  - op: matmul
    inputs: [x, w, bias]
    output: y
    activation: relu
