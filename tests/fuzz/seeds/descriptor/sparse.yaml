tensors:
  a:
    shape: [8, 16]
    dtype: bf16
    density: 0.25
    encoding: "#sparse_tensor.encoding<{map = (i, j) -> (i floordiv 2 : dense, j floordiv 4 : compressed, i mod 2 : dense, j mod 4 : dense), posWidth = 32}>"
  w: {shape: [16, 16], dtype: bf16, encoding: "2:4"}
steps:
  - {op: to_dense, inputs: [a], output: x}
  - {op: matmul, inputs: [x, w], output: y}
