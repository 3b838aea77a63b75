#left = affine_map<(d0, d1, d2) -> (d0, d2)>
#right = affine_map<(d0, d1, d2) -> (d1, d2)>
#sum = affine_map<(d0, d1, d2) -> (d0, d1)>
!a = tensor<3x4xf32>
!b = tensor<4x3xf32>
!c = tensor<3x3xf32>
!v = tensor<4xf32>
!w = tensor<3xf32>
!d = tensor<?x?xf32>
!s = f32
func.func @linalg_products(%a: !a, %b: !b, %c: !c, %v: !v, %w: !w, %s: !s) -> (!d, !a) {
  %d1 = tensor.cast %a : !a to !d
  %d2 = tensor.cast %b : !b to !d
  %d3 = tensor.cast %c : !c to !d
  %d4 = linalg.fill ins(%s : !s) outs(%d3 : !d) -> !d
  %d5 = linalg.matmul ins(%d1, %d2 : !d, !d) outs(%d4 : !d) -> !d
  %d6 = linalg.transpose ins(%d2 : !d) outs(%d1 : !d) permutation = [1, 0]
  %d7 = linalg.contract indexing_maps = [#left, #right, #sum] ins(%d6, %d1 : !d, !d) outs(%d5 : !d) -> !d
  %w1 = linalg.matvec ins(%d1, %v : !d, !v) outs(%w : !w) -> !w
  %a1 = linalg.broadcast ins(%w1 : !w) outs(%a : !a) dimensions = [1]
  %a2 = linalg.softmax dimension(1) ins(%a1 : !a) outs(%a : !a) -> !a
  return %d7, %a2 : !d, !a
}
