tensors:
  x: {shape: [2, 3, 40], dtype: f32}
  n: {shape: [3, 3], dtype: i64}
steps:
  - {op: sum, inputs: [x], output: s, dims: [0, 2], keep_dim: true}
  - {op: softmax, inputs: [x], output: p, dim: 1}
  - {op: layer_norm, inputs: [x], output: l, epsilon: 1e-5}
  - {op: matmul, inputs: [n, n], output: m}
