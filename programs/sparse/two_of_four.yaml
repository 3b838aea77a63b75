# 2:4 weights. Compare a run with --set math.structured_sparsity=on, which gives the matrix unit support for them.
tensors:
  x: {shape: [1024, 2048], dtype: bf16}
  weights: {shape: [2048, 2048], dtype: bf16, encoding: "2:4"}
steps:
  - {op: matmul, inputs: [x, weights], output: y, transpose_b: true}
