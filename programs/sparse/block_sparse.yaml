# A matrix with a tenth of its 32x32 blocks filled, and then the same product with all of them.
tensors:
  blocks:
    shape: [2048, 2048]
    dtype: bf16
    density: 0.1
    encoding: |
      #sparse_tensor.encoding<{
        map = (i, j) -> (i floordiv 32 : dense, j floordiv 32 : compressed, i mod 32 : dense, j mod 32 : dense)
      }>
  full: {shape: [2048, 2048], dtype: bf16}
  x: {shape: [2048, 1024], dtype: bf16}
steps:
  - {op: matmul, inputs: [blocks, x], output: sparse_product}
  - {op: matmul, inputs: [full, x], output: dense_product}
