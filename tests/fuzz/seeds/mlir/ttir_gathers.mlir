!t = tensor<5x4xbf16>
!n = tensor<3x1xi32>
!m = tensor<2x4xi32>
!r = tensor<3x4xbf16>
!s = tensor<2x4xbf16>
!e = tensor<2x4x4xbf16>
func.func @ttir_gathers(%t: !t, %n: !n, %m: !m) -> (!r, !s, !e) {
  %r = "ttir.gather"(%t, %n) <{offset_dims = [1], slice_sizes = [1, 4], start_index_map = [0]}> : (!t, !n) -> !r
  %s = "ttir.gather"(%t, %m) <{dim = 0}> : (!t, !m) -> !s
  %e = "ttir.embedding"(%m, %t) : (!m, !t) -> !e
  return %r, %s, %e : !r, !s, !e
}
