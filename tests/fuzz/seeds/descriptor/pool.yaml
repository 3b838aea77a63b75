tensors:
  x: {shape: [1, 6, 6, 8], dtype: f32}
steps:
  - {op: avg_pool2d, inputs: [x], output: y, kernel_size: [3, 2], stride: 2, padding: 1, dilation: 1, ceil_mode: true}
