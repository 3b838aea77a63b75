!a = tensor<1x5x5x2xf32>
!w = tensor<2x2x2x2xf32>
!o = tensor<1x2x2x2xf32>
!k = tensor<2x2xf32>
!d = tensor<?x?x?x?xf32>
func.func @linalg_windows(%a: !a, %w: !w, %o: !o, %k: !k) -> (!d, !d, !d) {
  %i1 = arith.constant 1 : index
  %i2 = arith.constant 2 : index
  %d1 = tensor.cast %a : !a to !d
  %d2 = tensor.cast %w : !w to !d
  %d3 = tensor.cast %o : !o to !d
  %d4 = linalg.conv_2d_nhwc_fhwc {strides = dense<2> : tensor<2xi64>} ins(%d1, %d2 : !d, !d) outs(%d3 : !d) -> !d
  %d8 = tensor.extract_slice %d3[0, 0, 0, 0] [%i1, %i2, %i1, %i1] [1, 1, 1, 1] : !d to !d
  %d5 = linalg.conv_2d_nchw_fchw ins(%d4, %d2 : !d, !d) outs(%d8 : !d) -> !d
  %d6 = linalg.pooling_nhwc_max {dilations = dense<[1, 2]> : tensor<2xi64>} ins(%d1, %k : !d, !k) outs(%d3 : !d) -> !d
  %d7 = linalg.pooling_nhwc_sum ins(%d1, %k : !d, !k) outs(%d3 : !d) -> !d
  return %d5, %d6, %d7 : !d, !d, !d
}
