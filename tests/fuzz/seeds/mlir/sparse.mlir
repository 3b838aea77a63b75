#rows = #sparse_tensor.encoding<{map = (d0, d1) -> (d0 : dense, d1 : compressed), posWidth = 32, crdWidth = 8}>
#blocks = #sparse_tensor.encoding<{
  map = (d0, d1) -> (d0 floordiv 2 : dense, d1 floordiv 4 : compressed, d0 mod 2 : dense, d1 mod 4 : dense)}>
#window = #sparse_tensor.encoding<{
  map = (d0 : #sparse_tensor<slice(1, 2, 1)>, d1 : #sparse_tensor<slice(0, 4, 2)>) -> (d0 : dense, d1 : compressed),
  posWidth = 32, crdWidth = 8}>
!a = tensor<4x8xf32>
!s = tensor<4x8xf32, #blocks>
!t = tensor<4x8xf32, #rows>
!w = tensor<2x4xf32, #window>
!e = tensor<2x4xf32>
!v = tensor<8xf32>
!y = tensor<4xf32>
func.func @sparse(%t: !t, %v: !v, %y: !y) -> (!y, !e) {
  %a = arith.constant sparse<[[0, 1], [3, 6]], [2.0, 0.5]> : !a
  %s = sparse_tensor.convert %a : !a to !s
  %y1 = linalg.matvec ins(%s, %v : !s, !v) outs(%y : !y) -> !y
  %w = tensor.extract_slice %t[1, 0] [2, 4] [1, 2] : !t to !w
  %e = sparse_tensor.convert %w : !w to !e
  return %y1, %e : !y, !e
}
