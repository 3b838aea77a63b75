#left = affine_map<(d0, d1, d2) -> (d0, d2)>
#right = affine_map<(d0, d1, d2) -> (d2, d1)>
#sum = affine_map<(d0, d1, d2) -> (d0, d1)>
!a = tensor<3x3xf32>
!v = tensor<3xf32>
!d = tensor<?x?xf32>
!e = tensor<?xf32>
func.func @linalg_bodies(%a: !a, %v: !v) -> (!e) {
  %d = tensor.cast %a : !a to !d
  %e = tensor.cast %v : !v to !e
  %d1 = linalg.generic {indexing_maps = [#left, #right, #sum], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%d, %d : !d, !d) outs(%d : !d) {
  ^bb0(%x: f32, %y: f32, %z: f32):
    %p = arith.mulf %x, %y : f32
    %q = arith.addf %z, %p : f32
    linalg.yield %q : f32
  } -> !d
  %d2 = linalg.map {math.tanh} ins(%d1 : !d) outs(%d : !d)
  %e1 = linalg.reduce {arith.maximumf} ins(%d2 : !d) outs(%e : !e) dimensions = [1]
  return %e1 : !e
}
