// One convolution in three element types: on the matrix unit, and exactly on the RISC-V cores.
//   tilesim run programs/conv2d_linalg.mlir
//   tilesim run programs/conv2d_linalg.mlir --function conv_bf16 --out results

func.func @conv_bf16(%image: tensor<1x30x30x32xbf16>, %filter: tensor<64x3x3x32xbf16>) -> tensor<1x28x28x64xbf16> {
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : tensor<1x28x28x64xbf16>
  %init = linalg.fill ins(%zero : bf16) outs(%empty : tensor<1x28x28x64xbf16>) -> tensor<1x28x28x64xbf16>
  %sums = linalg.conv_2d_nhwc_fhwc
      ins(%image, %filter : tensor<1x30x30x32xbf16>, tensor<64x3x3x32xbf16>)
      outs(%init : tensor<1x28x28x64xbf16>) -> tensor<1x28x28x64xbf16>
  return %sums : tensor<1x28x28x64xbf16>
}

// Zero points are subtracted first, and the sums are wider than the operands.
func.func @conv_quantized(%image: tensor<1x15x15x16xi8>, %filter: tensor<3x3x16x32xi8>,
                          %init: tensor<1x7x7x32xi32>) -> tensor<1x7x7x32xi32> {
  %image_zero = arith.constant -128 : i32
  %filter_zero = arith.constant 3 : i32
  %sums = linalg.conv_2d_nhwc_hwcf_q {strides = dense<2> : tensor<2xi64>}
      ins(%image, %filter, %image_zero, %filter_zero : tensor<1x15x15x16xi8>, tensor<3x3x16x32xi8>, i32, i32)
      outs(%init : tensor<1x7x7x32xi32>) -> tensor<1x7x7x32xi32>
  return %sums : tensor<1x7x7x32xi32>
}

// The argument that it writes is its result.
func.func @conv_f64(%image: memref<1x4x12x12xf64>, %filter: memref<8x4x3x3xf64>, %sums: memref<1x8x8x8xf64>) {
  linalg.conv_2d_nchw_fchw {dilations = dense<2> : tensor<2xi64>}
      ins(%image, %filter : memref<1x4x12x12xf64>, memref<8x4x3x3xf64>) outs(%sums : memref<1x8x8x8xf64>)
  return
}
