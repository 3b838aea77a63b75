!a = tensor<4x6xf32>
!d = tensor<?x?xf32>
!v = tensor<?xf32>
!i = index
!s = f32
func.func @tensor_slices(%a: !a) -> (!d, !a, !v) {
  %i1 = arith.constant 1 : !i
  %i2 = tensor.dim %a, %i1 : !a
  %i3 = arith.subi %i2, %i1 : !i
  %i4 = arith.constant 2 : !i
  %d1 = tensor.extract_slice %a[%i1, 0] [%i4, %i4] [1, %i4] : !a to !d
  %s = tensor.extract %a[%i1, %i3] : !a
  %d2 = tensor.pad %d1 low[%i1, 0] high[1, %i4] {
  ^bb0(%i5: !i, %i6: !i):
    tensor.yield %s : !s
  } : !d to !d
  %a1 = tensor.insert_slice %d1 into %a[%i1, %i4] [%i4, %i4] [1, 1] : !d into !a
  %v = tensor.extract_slice %a[2, %i1] [1, %i3] [1, 1] : !a to !v
  return %d2, %a1, %v : !d, !a, !v
}
