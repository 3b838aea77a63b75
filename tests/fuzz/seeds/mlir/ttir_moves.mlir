!a = tensor<2x3x4xbf16>
!b = tensor<4x3x2xbf16>
!c = tensor<2x3x2xbf16>
!d = tensor<2x3x8xbf16>
!e = tensor<1x3x1xbf16>
!n = tensor<1xi32>
func.func @ttir_moves(%a: !a, %e: !e) -> (!d, !b, !n) {
  %b1 = "ttir.permute"(%a) <{permutation = [2, 1, 0]}> : (!a) -> !b
  %a1 = "ttir.transpose"(%b1) <{dim0 = 0, dim1 = -1}> : (!b) -> !a
  %c1 = "ttir.index"(%a1) <{dim = 2, begin = 0, end = 4, step = 2}> : (!a) -> !c
  %a2 = "ttir.repeat_interleave"(%c1) <{dim = 2, repeats = 2}> : (!c) -> !a
  %a3 = "ttir.broadcast"(%e) <{broadcast_dimensions = [2, 1, 4]}> : (!e) -> !a
  %d1 = "ttir.concat"(%a2, %a3) <{dim = -1}> : (!a, !a) -> !d
  %d2 = "ttir.pad"(%a) <{padding = [0, 0, 0, 0, 1, 3], value = 1.0}> : (!a) -> !d
  %c2 = "ttir.slice_static"(%d2) <{begins = [0, 0, 1], ends = [2, 3, 3], step = [1, 1, 1]}> : (!d) -> !c
  %a4 = "ttir.repeat"(%c2) <{repeat_dimensions = [1, 1, 2]}> : (!c) -> !a
  %b2 = "ttir.reshape"(%a4) <{shape = [4, 3, 2]}> : (!a) -> !b
  %b3 = "ttir.reverse"(%b2) <{dimensions = [0, 2]}> : (!b) -> !b
  %n = "ttir.get_dimension_size"(%a) <{dimension = 1}> : (!a) -> !n
  return %d1, %b3, %n : !d, !b, !n
}
