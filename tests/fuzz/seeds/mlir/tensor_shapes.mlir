!a = tensor<4x6xf32>
!d = tensor<?x?xf32>
!v = tensor<?xf32>
!n = tensor<2xi32>
!i = index
!s = f32
func.func @tensor_shapes(%a: !a, %s: !s) -> (!d, !d) {
  %i1 = arith.constant 3 : !i
  %i2 = arith.constant 8 : !i
  %n = arith.constant dense<[2, 12]> : !n
  %d1 = tensor.cast %a : !a to !d
  %v = tensor.collapse_shape %d1 [[0, 1]] : !d into !v
  %d2 = tensor.expand_shape %v [[0, 1]] output_shape [%i1, %i2] : !v into !d
  %d3 = tensor.splat %s[%i1, %i2] : !d
  %d4 = tensor.empty(%i1, %i2) : !d
  %d5 = tensor.concat dim(1) %d2, %d3, %d4 : (!d, !d, !d) -> !d
  %d6 = tensor.reshape %d1(%n) : (!d, !n) -> !d
  return %d5, %d6 : !d, !d
}
