# A 3x3 convolution that keeps a tenth of its blocks of 32 filters by 32 channels.
tensors:
  x: {shape: [1, 28, 28, 256], dtype: bf16}
  weights:
    shape: [256, 3, 3, 256]
    dtype: bf16
    density: 0.1
    encoding: |
      #sparse_tensor.encoding<{
        map = (f, h, w, c) -> (f floordiv 32 : dense, h : dense, w : dense, c floordiv 32 : compressed,
                               f mod 32 : dense, c mod 32 : dense)
      }>
steps:
  - {op: conv2d, inputs: [x, weights], output: y, padding: [1, 1, 1, 1]}
