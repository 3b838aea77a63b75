!a = tensor<2x3x4xf32>
!p = tensor<3x2xi32>
!u = tensor<*xf32>
!v = tensor<1xf32>
!s = !tosa.shape<3>
func.func @tosa_moves(%a: !a, %v: !v) -> (!u) {
  %p = tosa.const {values = dense<[[0, 1], [2, 0], [1, 1]]> : !p} : () -> !p
  %s = tosa.const_shape {values = dense<[1, 2, 1]> : tensor<3xindex>} : () -> !s
  %u1 = tosa.pad %a, %p, %v : (!a, !p, !v) -> !u
  %u2 = tosa.slice %u1 {start = [0, 1, 2], size = [2, -1, 3]} : (!u) -> !u
  %u3 = tosa.tile %u2, %s : (!u, !s) -> !u
  %u4 = tosa.transpose %u3 {perms = [2, 0, 1]} : (!u) -> !u
  %u5 = tosa.reverse %u4 {axis = 1} : (!u) -> !u
  %u6 = tosa.concat %u4, %u5 {axis = 2} : (!u, !u) -> !u
  %u7 = tosa.reshape %u6 {new_shape = [6, -1]} : (!u) -> !u
  %u8 = tosa.identity %u7 : (!u) -> !u
  return %u8 : !u
}
